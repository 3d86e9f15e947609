"""Runs Dagster's web server and daemon on a workspace."""

import os
import signal
import socket
import subprocess
import sys

from turnmine.core.errors import UserError
from turnmine.core.workspace import Workspace
from turnmine.pipelines.instance import dagster_home

HOST = "127.0.0.1"


def serve(workspace: Workspace, port: int) -> None:
    """Returns when it is interrupted, once all of Dagster's processes have ended."""
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        raise UserError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Pass another --port.") from None
    home = dagster_home(workspace)
    environment = {"DAGSTER_HOME": str(home), "TURNMINE_WORKSPACE": str(workspace.root), "PYTHONWARNINGS": "ignore"}
    # `dagster dev` can ignore SIGTERM, but always heeds a word on this pipe.
    heard, told = os.pipe()
    command = [
        *(sys.executable, "-m", "dagster", "dev", "--module-name", "turnmine.pipelines.definitions"),
        *("--host", HOST, "--port", str(port), "--log-level", "warning", "--shutdown-pipe", str(heard)),
    ]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    print(f"Dagster is starting at http://{HOST}:{port}. Press Ctrl-C to stop it.", file=sys.stderr)
    with subprocess.Popen(command, cwd=home, env=os.environ | environment, pass_fds=[heard]) as dagster:
        try:
            dagster.wait()
        except KeyboardInterrupt:
            os.write(told, b"SHUTDOWN\n")
            dagster.wait()
        else:
            raise UserError("Dagster stopped by itself. Its messages above say why.")
