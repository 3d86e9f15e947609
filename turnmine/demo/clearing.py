"""The demo gives way when its workspace is put to real use."""

import shutil
from importlib.resources import files

from turnmine.core.workspace import Workspace

SUPPLIER = "demo"


def clear_demo(workspace: Workspace) -> bool:
    """Remove the demo's sessions and its invented terms, unless its settings were edited. Says whether it did."""
    settings = workspace.settings_file
    if not settings.is_file() or settings.read_bytes() != files("turnmine.demo").joinpath(settings.name).read_bytes():
        return False
    with workspace.locked():
        for folder in (workspace.published_for(SUPPLIER), workspace.private_to(SUPPLIER)):
            shutil.rmtree(folder, ignore_errors=True)
        settings.unlink(missing_ok=True)  # last, so that a killed command does it all again
    return True
