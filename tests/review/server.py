"""`turnmine review` as a process of its own, on a free loopback port."""

import re
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running(workspace):
    """Yields the address. The server is killed at the end, with no chance to save anything."""
    command = [sys.executable, "-m", "turnmine", "review", "--port", "0", "--reviewer", "ana"]
    with subprocess.Popen([*command, "--workspace", workspace.root], stderr=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://\S+", line) for line in server.stderr)
            yield next(filter(None, addresses))[0]
        finally:
            server.kill()
