"""Where flows run: on the server that `PREFECT_API_URL` names, or else on a temporary one."""

import importlib
import os
import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import ModuleType

from lungsig.errors import InputError
from lungsig.progress import bars
from lungsig.workspace.paths import Workspace


@contextmanager
def flows(workspace: Workspace, module: str) -> Iterator[ModuleType]:
    """Yield a module of `lungsig.flows`, with a Prefect server ready for it.

    Prefect reads its settings once, so nothing may import it before this.
    """
    # Messages name patients, and a server may be shared.
    os.environ.setdefault("PREFECT_LOGGING_TO_API_ENABLED", "false")
    if os.environ.get("PREFECT_API_URL"):
        _check_named_server()
        yield importlib.import_module(f"lungsig.flows.{module}")
        return

    password = f"lungsig:{secrets.token_urlsafe()}"
    os.environ.update(
        # A home of its own, so that no profile sends the run to another server.
        PREFECT_HOME=str(workspace.state / "prefect"),
        PREFECT_SERVER_ALLOW_EPHEMERAL_MODE="true",
        PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS="300",
        # By default the server takes orders from any local user or web page.
        PREFECT_SERVER_API_AUTH_STRING=password,
        PREFECT_API_AUTH_STRING=password,
    )
    bar = bars.add_task("starting Prefect", total=1)
    from prefect.server.api.server import SubprocessASGIServer

    server = SubprocessASGIServer()
    try:
        # The server is another process, so it can start while this one imports.
        with ThreadPoolExecutor(1) as background:
            started = background.submit(server.start)
            imported = importlib.import_module(f"lungsig.flows.{module}")
            started.result()
        bars.advance(bar)
        yield imported
    finally:
        server.stop()


def _check_named_server() -> None:
    from prefect.client.orchestration import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise InputError(
                f"The Prefect server in PREFECT_API_URL doesn't answer ({type(error).__name__}). "
                "Start it, or unset the variable to use a temporary server."
            )
