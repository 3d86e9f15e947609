"""Reviews beside the real pipeline, which alone knows the raw log."""

from tests.review.logs import FIRST_DAY, mine_log
from turnmine.candidates.reviewed import read_candidates
from turnmine.core.policy import Policy

CUSTOMER = {"2026-03-05 10:00:00": "SELECT SUM(total) FROM orders WHERE customer_name = 'quiet meadow garden'"}


def test_a_right_guess_is_withheld_only_outside_the_app_and_a_new_policy_reaches_edits(
    workspace, api, tmp_path, capsys
):
    mine_log(workspace, tmp_path, FIRST_DAY | CUSTOMER)
    (session_id,) = api.queue()
    turns = api.view(session_id)["candidate"]["turns"]

    def shown_after(guess):
        view = api.edit(session_id, "utterance", turn_id=turns[0]["turn_id"], text=f"revenue near the {guess}")
        seen = [view["candidate"], view["review_status"], api.get("/api/overview").json(), api.get("/api/queue").json()]
        return str(seen).replace(guess, "GUESS")

    assert shown_after("noisy river bank") == shown_after("quiet meadow garden")
    assert session_id not in [one.session_id for one in read_candidates(workspace)]
    assert "Withheld 1 of default's sessions" in capsys.readouterr().err
    api.edit(session_id, "undo")

    api.edit(session_id, "utterance", turn_id=turns[1]["turn_id"], text="now for web orders")
    api.edit(session_id, "accept")
    mine_log(workspace, tmp_path, FIRST_DAY | CUSTOMER, privacy=Policy(replace_columns=("channel",)))
    (reviewed,) = (one for one in read_candidates(workspace) if one.session_id == session_id)
    assert reviewed.review_status == "stale"
    assert reviewed.turns[0].utterance == "revenue near the noisy river bank"
    assert "web" not in repr(reviewed) + str(api.view(session_id))
