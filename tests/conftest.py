import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from support import SMALL_PARAMS, blank_reports, free_port, lungsig, serving

from lungsig import telemetry

telemetry.switch_off()
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")

# Prefect reads its settings once, so the server's address is fixed before any test imports it.
PREFECT_PORT, PREFECT_HOME = free_port(), tempfile.mkdtemp(prefix="lungsig-prefect-")
os.environ.update(PREFECT_API_URL=f"http://127.0.0.1:{PREFECT_PORT}/api", PREFECT_HOME=PREFECT_HOME)
os.environ.pop("MLFLOW_TRACKING_URI", None)

QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


def pytest_unconfigure():
    shutil.rmtree(PREFECT_HOME, ignore_errors=True)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real cohorts and source files, which are not part of the project."""
    folder = Path(os.environ.get("LUNGSIG_REAL_DATA", "")).resolve()
    if not (folder / "cohorts").is_dir():
        pytest.skip("LUNGSIG_REAL_DATA names no folder of real cohorts")
    return folder


@pytest.fixture(scope="session")
def prefect_server():
    """One real Prefect server for all tests, since each start takes many seconds."""
    command = [sys.executable, "-m", "prefect", "server", "start", "--no-ui", "--no-services"]
    command += ["--host", "127.0.0.1", "--port", str(PREFECT_PORT)]
    with serving(command, f"{os.environ['PREFECT_API_URL']}/health", stdout=subprocess.DEVNULL):
        yield os.environ["PREFECT_API_URL"]


@pytest.fixture
def empty_workspace(tmp_path):
    root = tmp_path / "empty"
    assert lungsig("init", root).status == 0
    return root


@pytest.fixture(scope="session")
def trained(tmp_path_factory, prefect_server):
    """A workspace after one prognosis run on the demo cohorts. Tests that write use `workspace`."""
    root = tmp_path_factory.mktemp("trained") / "lung étude"
    assert lungsig("init", root).status == 0
    (root / "params.yaml").write_text(SMALL_PARAMS)
    outcome = lungsig("-C", root, "run")
    assert outcome.status == 0, outcome
    return root


@pytest.fixture
def workspace(trained, tmp_path):
    return Path(shutil.copytree(trained, tmp_path / "copy"))


@pytest.fixture
def unread_report():
    """Behind `support.ignores_the_report`. A workspace that other tests share is built before this takes effect."""
    with blank_reports():
        yield


@pytest.fixture(scope="module")
def browser():
    """Chromium. Playwright runs an event loop for as long as it is open, so run no flow in a file that uses it."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET.split(), chromium_sandbox=not is_root)
        yield browser
        browser.close()
