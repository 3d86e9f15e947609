"""Who is behind a statement, and whether it is a machine."""

import json
import random
from itertools import accumulate

import pytest

from tests.ingest.logs import DAY, START, outcomes, row

QUERY = "SELECT quay FROM cranes"


def comment(before="", **keys):
    return f"{QUERY}\n-- {before}{json.dumps(keys, ensure_ascii=False)}"


def tableau(**keys):
    return {"tableau-query-origins": {"user-luid": "u1", "query-category": "Data", "dashboard-luid": "", **keys}}


MODE = {"user": "@ona", "email": "Ona@harbour.example", "url": "https://modeanalytics.com/h/reports/r/runs/x"}
REDASH = "/* Username: ona@harbour.example, query_id: 9, Query Hash: h1, Scheduled: {} */ " + QUERY
DBT = '{"profile_name": "a*b/c", "app": "dbt"}'
# The text and the tag, on a shared account, and who or what that shows.
SIGNED = [
    ("""-- Looker Query Context '{"user_id":41,"history_slug":"9c"}'\n""" + QUERY, None, "looker:41"),
    (QUERY + """;\n-- Looker Query Context '{"history_id":7,"user_id":42}'""", None, "looker:42"),
    ('/* {"partner": "x"} */ -- Metabase:: userID: 12 queryType: MBQL queryHash: 5e\n' + QUERY, None, "metabase:12"),
    ("-- Metabase:: queryType: native\n" + QUERY, None, "unattributed"),
    (comment(client="Metabase", context="ad-hoc", userId=3, dashboardId=None), None, "metabase:3"),
    (comment(client="Metabase", context="dashboard", userId=3, dashboardId=8), None, "automated"),
    (comment(client="Metabase", context="embedded-question", userId=3), None, "automated"),
    (comment(**MODE, scheduled=False), None, "ona@harbour.example"),
    (comment(**MODE, scheduled=True), None, "automated"),
    (comment("Sigma Σ ", kind="adhoc", email="ona@harbour.example"), None, "ona@harbour.example"),
    (QUERY, 'Sigma Σ {"kind":"adhoc","user-id":"Zx9"}', "sigma:zx9"),
    (
        comment("Hex query metadata: ", user_email="ona@harbour.example", context="LOGIC_VIEW"),
        None,
        "ona@harbour.example",
    ),
    (comment("Hex query metadata: ", user_email="ona@harbour.example", context="SCHEDULED_RUN"), None, "automated"),
    (QUERY, f"team=port {json.dumps(tableau())} end", "tableau:u1"),
    (f"{QUERY} /* {json.dumps(tableau(**{'dashboard-luid': 'd1'}))} */", None, "automated"),
    (QUERY, json.dumps(tableau(**{"user-luid": ""})), "unattributed"),
    (QUERY, '{"PowerQuery":true,"HostContext":"PowerBIPremium-DirectQuery"}', "unattributed"),
    (QUERY, '{"PowerQuery":true,"HostContext":"PowerBIPremium-Import"}', "automated"),
    (REDASH.format(False), None, "ona@harbour.example"),
    (REDASH.format(True), None, "automated"),
    ("-- [SQL LAB] ona 2026-05-04T10:00:00\n" + QUERY, None, "ona"),
    (f"/* {DBT} */ {QUERY}", None, "automated"),
    (f"{QUERY} /* nightly */ /* {DBT} */ /* {DBT} */;", None, "automated"),
    (f'{QUERY} /* {{\n  "app" : "dbt"\n}} */', None, "automated"),
    (f"{QUERY} WHERE a = 'it\\'s' /* {DBT} */", None, "automated"),
    (f"{QUERY} // don't round\n/* {DBT} */", None, "automated"),
    (QUERY, '{"dag_id": "nightly"}', "automated"),
    (f"SELECT '/* {DBT} */' AS note", None, "unattributed"),
    (f"SELECT $$ -- {DBT}\n$$", None, "unattributed"),
    (f"SELECT 'it\\'s /* {DBT} */'", None, "unattributed"),
    (f'{QUERY} /* {{"app": "ledger", "replaces": "dbt"}} */', None, "unattributed"),
    (f'{QUERY} /* {{"app": "dbt" */', None, "unattributed"),
]


def apart(number):
    """Times that keep no beat."""
    return 47 * number + number**2


def test_markers(read):
    log = [row(apart(n), sql, "pool", tag=tag) for n, (sql, tag, _) in enumerate(SIGNED)]
    found = read(log)
    shown = found["outcome"].fill_null(found["person"])
    assert [(sql, tag, who) for (sql, tag, _), who in zip(SIGNED, shown, strict=True)] == SIGNED


def test_a_backslash_ends_no_string_in_postgres(read):
    assert outcomes(read([row(0, f"SELECT 'C:\\' /* {DBT} */, 'x'", dialect="postgres")])) == ["automated"]


def test_a_pasted_marker_changes_nothing(read):
    log = [row(0), row(70, "SELECT 2"), row(200, comment(**MODE, scheduled=True))]
    assert read(log).select("person", "outcome").unique().rows() == [("ines", None)]


def test_a_few_colleagues_markers_do_not_make_a_busy_persons_account_shared(read):
    log = [row(apart(n), f"SELECT {'a' * n} FROM cranes") for n in range(1, 30)]
    log += [row(n, SIGNED[n][0]) for n in (0, 1)]
    assert read(log)["person"].unique().to_list() == ["ines"]


def test_an_account_is_shared_on_every_day_once_its_markers_name_two_people(read):
    log = [row(0, SIGNED[0][0], "pool"), row(90, QUERY, "pool"), row(9 * DAY, SIGNED[1][0], "POOL")]
    assert read(log[:2])["person"].to_list() == ["pool", "pool"]
    assert read(log)["person"].to_list() == ["looker:41", None, "looker:42"]


def test_accounts_by_setting_and_by_name(read):
    users = ["Pool", "cron", "LOOKER_PROD", "svc-reports", "PC_FIVETRAN_USER", "j.looker@harbour.example", "onlooker"]
    found = read(
        [row(0, user=user) for user in users], supplier={"shared_accounts": ("pool",), "automated_accounts": ("CRON",)}
    )
    assert outcomes(found) == ["unattributed", "automated", "unattributed", "unattributed", "automated", "open", "open"]


def test_an_account_that_calls_itself_shared_is_not_chained_as_one_person(read):
    found = read([row(0, user=user) for user in ("BI_SERVICE", "finance.shared", "etl_user", "metler")])
    assert outcomes(found) == ["unattributed", "unattributed", "automated", "open"]


def test_power_bi_needs_an_address_to_have_a_person(read):
    tag = '{"PowerQuery":true,"HostContext":"PowerBIPremium-DirectQuery"}'
    assert outcomes(read([row(0, user=user, tag=tag) for user in ("gateway", "ona@harbour.example")])) == [
        "unattributed",
        "open",
    ]


def test_running_dbt_leaves_a_person_their_own_queries(read):
    log = [row(n, f"{QUERY} /* {DBT} */") for n in range(9)] + [row(70), row(200, comment(**MODE, scheduled=True))]
    assert outcomes(read(log)) == ["automated"] * 9 + ["open"] * 2


def test_a_question_is_a_turn_whatever_else_is_true(read):
    log = [
        row(n * 3600, f"{QUERY} /* {DBT} */", "svc_chat", utterance="which quay?", conversation_id=n % 2)
        for n in range(6)
    ]
    log += [row(0, f"SELECT {name}", utterance=name) for name in "abc"] + [
        row(9, None, utterance="hello?"),
        row(19, "<REDACTED>", utterance="and?"),
    ]
    found = read(log)
    assert set(outcomes(found)) == {"open"}
    assert set(found["person"]) == {"chat:0", "chat:1", "ines"}


MIDNIGHT = DAY - START.hour * 3600 - START.minute * 60 - START.second


@pytest.mark.parametrize(
    ("fired", "burst"),
    [
        ({0: "a", 0.5: "b", 2: "c", 9: "d"}, "+++-"),
        ({0: "a", 0.1: "b", 0.2: "a", 0.3: "c", 0.4: "c"}, "+++++"),
        ({MIDNIGHT - 1: "a", MIDNIGHT - 0.5: "b", MIDNIGHT + 0.5: "c"}, "+++"),
        ({0: "a", 10: "a", 10.5: "b", 11: "c"}, "-+++"),
        ({0: "a", 1: "b", 2.1: "c"}, "---"),
        ({0: "a", 0.1: "b", 0.2: "a", 0.3: "b"}, "----"),
    ],
)
def test_bursts(read, fired, burst):
    found = read([row(seconds, f"SELECT {column} FROM cranes") for seconds, column in fired.items()])
    assert outcomes(found) == ["automated" if sign == "+" else "open" for sign in burst]


def test_what_is_no_burst(read):
    people = [row(0, f"SELECT {name}", name) for name in "abc"]
    script = [row(60, sql) for sql in ("SET n = 1", "CREATE TEMP TABLE t AS SELECT $n", "SELECT * FROM t")]
    minutes = [row(0, f"SELECT {name}") | {"started_at": "2026-05-04 12:00"} for name in "abc"]
    assert set(outcomes(read(people + script + minutes))) == {"open"}


def test_schedules_and_what_only_resembles_them(read):
    chance = random.Random(3)
    machines = {
        "hourly_and_late": [n * 3600 + chance.uniform(0, 50) for n in range(12)],
        "odd_period": [n * 2183 for n in range(8)],
        "often_missed": [n * 2183 for n in (0, 1, 4, 9, 11, 18, 22)],
        "weekdays": [n * DAY for n in (0, 1, 2, 3, 4, 7)],
        "two_jobs": [n * 7000 + offset for n in range(6) for offset in (0, 777)],
        "five_jobs": [n * 2183 + offset for n in range(90) for offset in (0, 41, 333, 1010, 1777)],
        "every_minute": [n * 60 for n in range(200)],
    }
    people = {
        "polls_by_hand": [n * 30 for n in range(20)],
        "all_afternoon": list(accumulate(chance.uniform(20, 600) for _ in range(60))),
        "most_mornings": [n * DAY + chance.uniform(0, 3000) for n in range(8)],
        "only_thrice": [n * 3600 for n in range(3)],
    }
    log = [
        row(seconds, f"SELECT * FROM lifts WHERE shift IN ('{n}'{', 2' * (n % 3)}) -- {n}", user)
        for user, times in (machines | people).items()
        for n, seconds in enumerate(times)
    ]
    log += [row(n * 3600, user=f"colleague{n}") for n in range(8)] + [row(500, "SELECT 2", "weekdays")]
    found = read(log)
    automated = found.filter(outcome="automated")["account"].value_counts()
    assert dict(automated.rows()) == {user: len(times) for user, times in machines.items()}


def test_a_morning_habit_is_seldom_taken_for_a_schedule(read):
    chance = random.Random(5)
    log = [row(day * DAY + chance.uniform(0, 1800), user=f"early{n}") for n in range(200) for day in range(5)]
    assert read(log).filter(outcome="automated")["account"].n_unique() <= 6


def test_round_times_in_a_log_written_by_hand_are_no_schedule(read):
    nine = -START.minute * 60 - START.second - 3600
    mornings = [
        row(nine + day * DAY + later, sql, "each_morning")
        for day in range(6)
        for later, sql in ((0, QUERY), (300, f"{QUERY} WHERE lifts > {day}"))
    ]
    quays = [row(nine + n * 1800, f"{QUERY} WHERE quay = '{quay}'", "in_turn") for n, quay in enumerate("abcdef")]
    job = [row(nine + hour * 3600, f"{QUERY} WHERE hour = {hour}", "with_a_job") for hour in range(6)]
    found = read([*mornings, *quays, *job, row(nine + 300, "SELECT 2", "with_a_job")])
    assert outcomes(found) == ["open"] * 18 + ["automated"] * 6 + ["open"]


def test_a_person_keeps_their_own_runs_of_a_shape_that_they_scheduled(read):
    nightly = [row(day * DAY) for day in range(1, 21)]
    trying_it = [row(20_000, "SELECT 2"), row(20_131), row(20_200)]
    near_the_job = [row(5 * DAY + 70, "SELECT 3")]
    late_job = [row(21 * DAY + 1111)]
    found = read(nightly + late_job + trying_it + near_the_job)
    assert outcomes(found) == ["automated"] * 21 + ["open"] * 4


KINDS = {
    "/* check */ (select 1 from cranes)": "open",
    "SELCT 1": "open",
    "show tables": "open",
    "SET n = 3": "open",
    "create or replace local temporary table t as select 1": "open",
    "DROP TABLE IF EXISTS #t; SELECT 1": "open",
    "updated_rows": "open",
    " -- why\n INSERT INTO t SELECT 1": "not_a_query",
    "create table t as select 1": "not_a_query",
    "USE ROLE analyst;": "not_a_query",
    "-- only a note": "not_a_query",
    "SELECT n.nspname FROM pg_catalog.pg_namespace n": "automated",
}


def test_kinds_of_statement(read):
    found = read([row(0, sql, f"user{n}") for n, sql in enumerate(KINDS)])
    assert dict(zip(KINDS, outcomes(found), strict=True)) == KINDS


def test_writes_go_on_where_they_could_change_a_temporary_table(read):
    assert outcomes(read([row(0, "CREATE TEMP TABLE t AS SELECT 1"), row(DAY, "DELETE FROM t")])) == ["open", "open"]
