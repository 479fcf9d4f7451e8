import pytest
from hypothesis import settings

from benchmarks.cohorts import DATA

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=20, database=None)
settings.load_profile("seeded")


def _folder_or_skip(folder):
    if not folder.is_dir():
        pytest.skip(f"needs the folder {folder.name!r}; HETEROGENE_DATA says where the data is")
    return folder


@pytest.fixture(scope="session")
def real_data():
    """The folder of labelled real cohorts."""
    return _folder_or_skip(DATA)


@pytest.fixture(scope="session")
def real_formats():
    """The folder of files as users download them."""
    return _folder_or_skip(DATA.parent / "formats")
