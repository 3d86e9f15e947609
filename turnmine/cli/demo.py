"""`turnmine demo`."""

import shlex
from pathlib import Path

import click

from turnmine.cli.options import workspace_option

# The session to show is the one with most of these: a narrowing, a change of view, and "the top one".
SHOWN_TYPES = {"refinement", "pivot", "coreference"}

NEXT_STEPS = {
    "candidates --pretty --turn-type correction": "read more sessions",
    "review": "accept or mend them in a browser",
    "ui": "see the pipeline in Dagster",
    "release demo-release --unreviewed": "write a dataset that a buyer can run",
}


@click.command()
@workspace_option
def demo(root: Path) -> None:
    """Make an invented supplier, mine its history and show the result."""
    from turnmine.candidates.published import read_published
    from turnmine.cli.funnel import print_funnel
    from turnmine.cli.views import print_sessions
    from turnmine.core.workspace import Workspace
    from turnmine.demo.supplier import SUPPLIER, write_demo
    from turnmine.pipelines.mining import mine

    workspace = Workspace.create(root)
    write_demo(workspace)
    _heading("Mining a month of Snowflake history from Fablewick Outfitters, an invented company")
    mine(workspace, SUPPLIER)
    print_funnel(workspace, SUPPLIER)

    sessions = read_published(workspace, SUPPLIER)
    shown = max(sessions, key=lambda session: len(SHOWN_TYPES & {t.turn_type for t in session.turns}), default=None)
    if shown:
        _heading("One of the sessions")
        click.echo("The log held only SQL. Labels and questions were derived; names and ids are pseudonyms.\n")
        print_sessions([shown])
        _print_next_steps(root, shown.turns[-1].turn_id)


def _print_next_steps(root: Path, turn_id: str) -> None:
    given = click.get_current_context().get_parameter_source("root") != click.core.ParameterSource.DEFAULT
    where = f" --workspace {shlex.quote(str(root))}" if given else ""
    steps = {command + where: purpose for command, purpose in NEXT_STEPS.items()}
    steps[f"trace {turn_id}{where}"] = "follow the last turn back to its log row"
    steps["run history.csv --workspace my-workspace"] = "mine a log of your own"
    _heading("Try next")
    for command, purpose in steps.items():
        click.echo(f"  turnmine {command:<{max(map(len, steps))}}  {click.style(f'# {purpose}', dim=True)}")


def _heading(text: str) -> None:
    click.secho(f"\n{text}\n", bold=True)
