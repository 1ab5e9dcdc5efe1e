"""Prefect's server as a child process: on loopback, deaf to other sites' pages, and gone when its parent is.

Its argument is the port, or 0 for any. It prints the port that it took, and stops when its input closes.
"""

import gc
import os
import socket
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import Any

Application = Callable[[Any, Any, Any], Awaitable[None]]


def guarded(application: Application, port: int) -> Application:
    """Refuse a request that comes from another site's page, or through another name for this machine."""
    from starlette.datastructures import Headers
    from starlette.responses import PlainTextResponse

    hosts = [f"{name}:{port}" for name in ("127.0.0.1", "localhost")]
    origins = [None, *(f"http://{host}" for host in hosts)]
    refusal = PlainTextResponse("This server answers only local programs and its own pages.", 403)

    async def guard(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            if headers.get("host") not in hosts or headers.get("origin") not in origins:
                return await refusal(scope, receive, send)
        await application(scope, receive, send)

    return guard


def _end_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def main(port: int) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    listener = socket.create_server(("127.0.0.1", port))
    port = listener.getsockname()[1]
    print(port, flush=True)
    os.dup2(2, 1)
    # Starting makes millions of objects and hardly any garbage.
    gc.disable()
    import uvicorn
    from prefect.server.api.server import create_app

    application = guarded(create_app(final=True), port)
    gc.freeze()
    gc.enable()
    uvicorn.Server(uvicorn.Config(application, lifespan="on", log_level="error")).run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]))
