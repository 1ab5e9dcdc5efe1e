import os
import subprocess
import sys
from importlib.metadata import version

import psutil
from support import wait_until

from lungsig.services.orchestration import TEMPORARY_BYTES, prefect_server
from lungsig.workspace.paths import Workspace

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
