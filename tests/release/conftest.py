import shutil

import pytest

from tests.release import shop
from turnmine.release.writing import write_folder


@pytest.fixture(scope="session")
def contents():
    return shop.contents()


@pytest.fixture(scope="session")
def release(tmp_path_factory, contents):
    folder = tmp_path_factory.mktemp("shop") / "release"
    write_folder(folder, contents)
    return folder


@pytest.fixture
def copy(release, tmp_path):
    """A release that the test may damage."""
    return shutil.copytree(release, tmp_path / "copy")
