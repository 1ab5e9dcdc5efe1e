import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version

import httpx
import psutil
from support import simulated, wait_until

from lungsig.services.orchestration import TEMPORARY_BYTES, prefect_server
from lungsig.workspace.cohorts import store
from lungsig.workspace.paths import Workspace
from lungsig.workspace.validation import validate_cohort

HOLD_A_SERVER = """
import sys
from lungsig.services.orchestration import prefect_server
from lungsig.workspace.paths import Workspace
with prefect_server(Workspace.open(sys.argv[1])) as server:
    print(server.address, flush=True)
    input()
"""


def test_the_temporary_server_is_on_loopback_and_ends_with_a_killed_command(empty_workspace):
    command = [sys.executable, "-c", HOLD_A_SERVER, empty_workspace]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"PREFECT_API_URL": ""}, **pipes) as parent:
        parent.stdout.readline()
        (server,) = psutil.Process(parent.pid).children()
        assert {connection.laddr.ip for connection in server.net_connections()} == {"127.0.0.1"}
        parent.kill()
    wait_until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE, seconds=30)


def test_the_temporary_servers_database_starts_afresh_once_it_is_large(empty_workspace, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ | {"PREFECT_API_URL": ""})
    workspace = Workspace.open(empty_workspace)
    (home := workspace.state / "prefect").mkdir()
    for name in ("started", "password", "prefect.db", "prefect.db-wal", "earlier"):
        (home / name).touch()
    (home / "started").write_text(version("prefect"))
    for size, is_kept in ((TEMPORARY_BYTES, True), (TEMPORARY_BYTES + 1, False)):
        os.truncate(home / "prefect.db", size)
        with prefect_server(workspace):
            assert (home / "earlier").exists() == is_kept


def test_another_prefects_temporary_database_is_not_used(empty_workspace, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ | {"PREFECT_API_URL": ""})
    workspace = Workspace.open(empty_workspace)
    (home := workspace.state / "prefect").mkdir()
    (home / "started").write_text("3.0.0")
    (home / "earlier").touch()
    with prefect_server(workspace):
        assert not (home / "earlier").exists()


def test_the_temporary_server_wants_its_password(empty_workspace, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ | {"PREFECT_API_URL": ""})
    with (
        prefect_server(Workspace.open(empty_workspace)) as server,
        httpx.Client(trust_env=False, timeout=300) as client,
    ):
        password = tuple((server.home / "password").read_text().split(":"))
        url = f"{server.address}/api/flow_runs/filter"
        statuses = [client.post(url, auth=auth).status_code for auth in (None, ("lungsig", "wrong"), password)]
    assert statuses == [401, 401, 200]


def test_changed_data_is_refused_before_any_check_of_it_is_kept(empty_workspace):
    workspace = Workspace.open(empty_workspace)
    store(workspace, [simulated()])
    kept, clinical = set(workspace.cache.folder.iterdir()), workspace.data / "sim/clinical.csv"
    clinical.write_bytes(clinical.read_bytes().replace(b"1", b"2"))
    done = subprocess.run([sys.executable, "-m", "lungsig", "-C", empty_workspace, "validate"], capture_output=True)
    assert b"no longer match" in done.stderr
    assert set(workspace.cache.folder.iterdir()) == kept


def test_validate_records_its_flow_and_leaves_the_checks_to_another_process(empty_workspace):
    workspace = Workspace.open(empty_workspace)
    store(workspace, [cohort := simulated()])
    command = [sys.executable, "-X", "importtime", "-m", "lungsig", "-C", empty_workspace, "validate"]
    done = subprocess.run(command, env=os.environ | {"PREFECT_API_URL": ""}, capture_output=True, text=True)

    statuses = [finding.status for finding in validate_cohort(workspace, cohort)]
    assert f"{statuses.count('passed')} checks passed, {statuses.count('warning')} warned" in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in workspace.log.read_text().splitlines()}
    assert imported & {"fastapi", "great_expectations", "mlflow", "pandas", "dvc"} == {"fastapi"}
    with closing(sqlite3.connect(workspace.state / "prefect/prefect.db")) as database:
        assert database.execute("SELECT state_name FROM flow_run").fetchall() == [("Completed",)]
        assert database.execute("SELECT key FROM artifact").fetchall() == [("validation",)]
