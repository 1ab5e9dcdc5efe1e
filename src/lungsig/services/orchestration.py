"""Where flows run: on the server that `PREFECT_API_URL` names, or else on one that ends with the command."""

import importlib
import os
import secrets
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from lungsig.errors import InputError
from lungsig.progress import bars
from lungsig.services.listening import LOOPBACK, listen
from lungsig.services.prefect_process import server_for
from lungsig.workspace.paths import Workspace

# Messages name patients, and a server may be shared.
os.environ.setdefault("PREFECT_LOGGING_TO_API_ENABLED", "false")

START_SECONDS = 300
# A temporary server has no pages whose forms could be forged, and is of the client's own version.
TEMPORARY = {"PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false", "PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED": "false"}
# It doesn't prune its runs, so past this size it starts afresh.
TEMPORARY_BYTES = 20 * 2**20
OWN_SERVER = "LUNGSIG_OWN_PREFECT"


class Server(NamedTuple):
    """A Prefect server that may still be starting. `home` is None if it is not ours."""

    address: str
    home: Path | None
    log: Path

    def flows(self, module: str) -> ModuleType:
        """Return a module of `lungsig.flows`, once the server is ready for it."""
        import httpx

        bar = bars.add_task("starting Prefect", total=1)
        imported = importlib.import_module(f"lungsig.flows.{module}")
        if self.home is None:
            _check_named_server()
        else:
            try:
                # The port is open already, so this waits for as long as the server takes.
                httpx.get(f"{self.address}/api/health", timeout=START_SECONDS, trust_env=False).raise_for_status()
            except httpx.HTTPError as error:
                (self.home / "started").unlink(missing_ok=True)
                raise InputError(f"Prefect's server didn't start. Check the free space, and see {self.log}.") from error
            (self.home / "started").write_text(version("prefect"), encoding="utf-8")
        bars.advance(bar)
        return imported


def is_own_server() -> bool:
    """Tell whether flows run on a server that lungsig started, which only the workspace's user can read."""
    return OWN_SERVER in os.environ


@contextmanager
def prefect_server(
    workspace: Workspace, ui_port: int | None = None, keep_days: int = 30, in_process: bool = False
) -> Iterator[Server]:
    """Start a server in the background, unless one is named. With `ui_port`, it has pages and schedules,
    and deletes finished runs after `keep_days`.

    With `in_process`, it shares this process and its imports, which suits a command whose work is in another.
    Prefect reads its settings once, so nothing may import it before this.
    """
    if os.environ.get("PREFECT_API_URL"):
        yield Server("the server in PREFECT_API_URL", None, workspace.log)
        return

    home = _temporary_home(workspace) if ui_port is None else _home(workspace.state / "prefect-schedule")
    # By default the server takes orders from any local user.
    password = (home / "password").read_text(encoding="utf-8")
    # Settings meant for another server, such as its database, must not reach this one.
    for name in [name for name in os.environ if name.startswith("PREFECT_") and "DATABASE" in name]:
        del os.environ[name]
    os.environ.update(PREFECT_HOME=str(home), PREFECT_API_AUTH_STRING=password, PREFECT_SERVER_API_AUTH_STRING=password)
    if ui_port is None:
        os.environ.update(TEMPORARY)
    with _on_a_thread() if in_process else _as_a_child(home, ui_port, keep_days) as address:
        yield Server(address, home, workspace.log)


@contextmanager
def _named_to_prefect(port: int) -> Iterator[str]:
    address = f"http://{LOOPBACK}:{port}"
    # A proxy would be sent the password, and couldn't reach loopback.
    unproxied = ",".join(filter(None, [os.environ.get("no_proxy", os.environ.get("NO_PROXY")), LOOPBACK]))
    os.environ.update(PREFECT_API_URL=f"{address}/api", no_proxy=unproxied)
    os.environ[OWN_SERVER] = "1"
    try:
        yield address
    finally:
        del os.environ["PREFECT_API_URL"], os.environ[OWN_SERVER]
        _send_last_events()


@contextmanager
def _as_a_child(home: Path, ui_port: int | None, keep_days: int) -> Iterator[str]:
    settings = {
        "PREFECT_UI_API_URL": "/api",
        "PREFECT_UI_STATIC_DIRECTORY": str(home / "pages"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(keep_days * 24 * 3600),
    }
    with subprocess.Popen(
        [sys.executable, "-m", "lungsig.services.prefect_process", *([] if ui_port is None else [str(ui_port)])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        cwd=home,
        env=os.environ | settings,
        # Out of Ctrl-C's reach, so that it is still there to record the interruption.
        start_new_session=True,
    ) as process:
        assert process.stdout
        if not (port := process.stdout.readline().strip()):
            raise InputError(f"Can't listen on {LOOPBACK}, port {ui_port or 0}. Choose another with --port.")
        with _named_to_prefect(int(port)) as address:
            yield address


@contextmanager
def _on_a_thread() -> Iterator[str]:
    """Give a temporary server that ends with this process."""
    listener = listen(LOOPBACK, 0)
    with _named_to_prefect(listener.getsockname()[1]) as address:
        server = server_for(listener, temporary=True)

        def serve() -> None:
            # If it can't start, the closed port tells whoever waits for it.
            with listener:
                server.run([listener])

        threading.Thread(target=serve, daemon=True).start()
        yield address


def _temporary_home(workspace: Workspace) -> Path:
    """Its database is never migrated, so another version of Prefect starts a new one."""
    home = workspace.state / "prefect"
    with suppress(FileNotFoundError):
        size = sum(path.stat().st_size for path in home.glob("prefect.db*"))
        if size > TEMPORARY_BYTES or (home / "started").read_text(encoding="utf-8") != version("prefect"):
            (home / "started").unlink()
    return _home(home)


def _home(folder: Path) -> Path:
    """Make a server's folder. One whose server never started may hold half a database, and is made afresh."""
    if not (folder / "started").exists():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(mode=0o700)
        (folder / "password").write_text(f"lungsig:{secrets.token_urlsafe()}", encoding="utf-8")
    return folder


def _send_last_events() -> None:
    """Otherwise Prefect tries at exit, and waits for the server to come back."""
    if worker := sys.modules.get("prefect.events.worker"):
        worker.EventsWorker.drain_all(timeout=5)


def _check_named_server() -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise InputError(
                f"The Prefect server in PREFECT_API_URL doesn't answer ({type(error).__name__}). "
                "Start it, or unset the variable to use a temporary server."
            )
