"""What all commands share."""

from pathlib import Path

import click

workspace_option = click.option(
    "--workspace",
    "root",
    type=click.Path(path_type=Path),
    default="turnmine-workspace",
    show_default=True,
    metavar="DIR",
    help="The folder that holds settings, raw logs and results.",
)
