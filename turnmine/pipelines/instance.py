"""The Dagster instance that lives in a workspace."""

from pathlib import Path

import yaml

from turnmine.core.files import write_atomically
from turnmine.core.workspace import Workspace

SETTINGS = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # Captured output would be stored outside private/, and libraries print SQL when they crash.
    "compute_logs": {"module": "dagster._core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"},
}


def dagster_home(workspace: Workspace) -> Path:
    """The settings are written once, so that an operator can add to them."""
    home = workspace.root / "dagster"
    if not (home / "dagster.yaml").exists():
        write_atomically(home / "dagster.yaml", yaml.safe_dump(SETTINGS).encode())
    return home
