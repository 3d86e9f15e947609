"""The `turnmine` command."""

import pkgutil
import sys

import click

from turnmine.core.errors import StageError, UserError

# Each command's module, in the order of the help page.
COMMANDS = {
    "demo": "demo",
    "run": "run",
    "candidates": "candidates",
    "ledger": "ledger",
    "init": "setup",
    "check": "setup",
    "ui": "ui",
    "trace": "audit",
    "forget": "audit",
    "review": "review",
    "label-studio": "review",
    "release": "release",
    "verify": "release",
    "score": "score",
    "evaluate": "evaluate",
    "expand": "expand",
    "rephrase": "evaluate",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = pkgutil.resolve_name(f"turnmine.cli.{COMMANDS[cmd_name]}:{cmd_name.replace('-', '_')}")
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="turnmine")
def turnmine() -> None:
    """Mine query history into de-identified, labelled, multi-turn text-to-SQL sessions."""


def main() -> None:
    try:
        turnmine()
    except (UserError, StageError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, UserError) else 1)
