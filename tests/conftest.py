import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real cohorts and source files, which are not part of the project."""
    folder = Path(os.environ.get("LUNGSIG_REAL_DATA", "")).resolve()
    if not (folder / "cohorts").is_dir():
        pytest.skip("LUNGSIG_REAL_DATA names no folder of real cohorts")
    return folder
