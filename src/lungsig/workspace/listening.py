"""What lungsig's servers share: their socket, and the refusal of other sites' pages."""

import socket
from collections.abc import Awaitable, Callable
from typing import Any

LOOPBACK = "127.0.0.1"

Application = Callable[[Any, Any, Any], Awaitable[None]]


def listen(host: str, port: int) -> socket.socket:
    listener = socket.create_server((host, port))
    # Connections inherit this. Without it, a reply's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def guarded(application: Application, port: int) -> Application:
    """Refuse a request that comes from another site's page, or through another name for this machine."""
    from starlette.datastructures import Headers
    from starlette.responses import PlainTextResponse

    hosts = [f"{name}:{port}" for name in (LOOPBACK, "localhost")]
    origins = [None, *(f"http://{host}" for host in hosts)]
    refusal = PlainTextResponse("This server answers only local programs and its own pages.", 403)

    async def guard(scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "lifespan":
            headers = Headers(scope=scope)
            if headers.get("host") not in hosts or headers.get("origin") not in origins:
                return await refusal(scope, receive, send)
        await application(scope, receive, send)

    return guard
