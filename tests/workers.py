"""How the whole suite is spread over the cores, with pytest-xdist.

Each worker starts on a stretch of the tests, and one that runs out takes the end of another's. So the tests that share
a dear fixture stay together, and come first: whatever is taken at the end is short.
"""

import gc
import os
import sys

import pytest
from joblib import cpu_count

DEAREST_FIRST = ("reported", "prefect_server")
# Each takes about 2 GB, and builds the session's fixtures for itself.
MOST_WORKERS = 4

# Without bytecode, each of the many processes that the tests start would compile the same source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


@pytest.hookimpl(tryfirst=True)
def pytest_xdist_auto_num_workers(config):
    """Chosen tests run in this process, so that they start at once. `-n 2` overrides that."""
    are_chosen = config.args_source == pytest.Config.ArgsSource.ARGS or config.option.keyword
    cores = cpu_count()
    return 0 if are_chosen or cores == 1 else min(cores, MOST_WORKERS)


def pytest_xdist_setupnodes():
    # Every core has a worker, so a library's idle threads would spin in another's time.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.fixture(autouse=True)
def drawing_in_the_worker(worker_id):
    """With no core to spare, a process that helps to draw only costs its start. Shared workspaces still use one."""
    with pytest.MonkeyPatch.context() as patch:
        if worker_id != "master":
            patch.setattr("lungsig.report.studio.MOST_HELPERS", 0)
        yield


def pytest_collection_modifyitems(config, items):
    if not hasattr(config, "workerinput"):
        return
    users = [{item.path for item in items if fixture in item.fixturenames} for fixture in DEAREST_FIRST]
    items.sort(key=lambda item: [item.path not in files for files in users])


def pytest_collection_finish():
    # The imported libraries are millions of objects, which every full search for garbage would visit.
    gc.freeze()
