from itertools import count

import pytest

from tests.ingest.logs import statements, write
from turnmine.core.run import Run
from turnmine.core.settings import Supplier
from turnmine.core.workspace import Workspace


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read logs, given as paths or as content, into a workspace of their own, and give the statements."""
    root, numbers = tmp_path_factory.mktemp("read"), count()

    def read(*logs, supplier=None, **options):
        folder = root / str(next(numbers))
        workspace = Workspace.create(folder / "workspace")
        workspace.remember("default", Supplier(**supplier or {}))
        paths = [log if hasattr(log, "stem") else write(folder / f"{n}.csv", log) for n, log in enumerate(logs)]
        return statements(Run.start(workspace, "default"), *paths, **options)

    return read
