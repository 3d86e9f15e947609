import pytest

from tests.fake_snowflake import fake_snowflake, snowflake_server
from tests.mining import mine_rows
from tests.pipelines.history import ROWS
from turnmine.core.run import Run
from turnmine.core.workspace import Workspace

__all__ = ["fake_snowflake", "snowflake_server"]


@pytest.fixture(scope="session")
def expected(tmp_path_factory):
    """The candidates of the whole history, mined at once."""
    workspace = Workspace.create(tmp_path_factory.mktemp("at-once") / "workspace")
    workspace.enrol("default")
    return mine_rows(Run.start(workspace, "default"), ROWS)
