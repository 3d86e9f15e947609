"""A turn's trace, laid out for a terminal."""

import click

from turnmine.audit.trace import Review, TurnTrace
from turnmine.core.printable import printable

LABEL_WIDTH = 13


def print_trace(turn: TurnTrace) -> None:
    place = (
        f"turn {turn.turn} of {turn.session_id}, {turn.turn_type}" if turn.session_id else f"withheld: {turn.reason}"
    )
    click.secho(f"{turn.turn_id}  {place}", bold=True)
    sections = {
        "Published": [turn.sql] if turn.sql else [],
        "Source": [f"{turn.file}, record {turn.position:,}", f"query {turn.query_id}, format {turn.format}"],
        "Dagster runs": [f"read by {turn.ingested_by_run}", f"published by {turn.published_by_run}"],
        "Versions": [f"supplier {turn.supplier}, policy {turn.policy}, {turn.settings_hash}, code {turn.code_version}"],
        "Privacy": [_decision(decision) for decision in turn.decisions],
        "Reviews": [_review(review) for review in turn.reviews],
        "Releases": turn.releases,
    }
    if raw := turn.raw:
        said = filter(None, (raw.utterance, raw.sql, raw.error))
        sections["Raw"] = [f"{raw.person} at {raw.started_at.isoformat()}", *said]
    for label, lines in sections.items():
        text = printable("\n".join(lines) or "none").replace("\n", "\n" + " " * (LABEL_WIDTH + 3))
        click.echo(f"  {click.style(label.ljust(LABEL_WIDTH), dim=True)} {text}")
    click.echo()


def _decision(decision: dict[str, str]) -> str:
    where = f"{decision['place']}, {decision['column']}" if decision["column"] else decision["place"]
    values = dict.fromkeys(repr(value) for value in (decision.get("raw"), decision["published"]) if value)
    arrow = "→ " if decision["action"] == "replaced" and "raw" not in decision else ""
    return f"{decision['action']:<8}  {where}: {arrow}{' → '.join(values)} ({decision['reason']})"


def _review(review: Review) -> str:
    line = f"{review.at:%Y-%m-%d %H:%M} {review.reviewer}: {review.action}"
    return line if review.in_force else f"{line} (not in force)"
