"""Mines a log, and is killed just before its Nth file would be put in place: killed_run WORKSPACE LOG N"""

import os
import signal
import sys
from itertools import count
from pathlib import Path

from tests.mining import run_stages
from turnmine.core.run import Run
from turnmine.core.sources import Source
from turnmine.core.workspace import Workspace

if __name__ == "__main__":
    root, log, fatal = sys.argv[1:]
    writes = count(1)
    os.fsync = lambda _: next(writes) == int(fatal) and os.kill(os.getpid(), signal.SIGKILL)
    workspace = Workspace.open(Path(root))
    with workspace.locked():
        run_stages(Run.start(workspace, "default"), [Source(log)])
