"""Prefect's server as a child process: on loopback, deaf to other sites' pages, and gone when its parent is.

Its argument is the whole server's port; without one it is temporary. It prints the port that it took.
"""

import os
import socket
import sys
from typing import TYPE_CHECKING

from lungsig.processes import end_with_parent, lasting_objects
from lungsig.services.listening import LOOPBACK, guarded, listen

if TYPE_CHECKING:
    import uvicorn


def server_for(listener: socket.socket, temporary: bool) -> "uvicorn.Server":
    with lasting_objects():
        import uvicorn

        if temporary:
            from lungsig.services.temporary_server import temporary_api

            application = temporary_api()
        else:
            from prefect.server.api.server import create_app

            application = create_app(final=True)
    application = guarded(application, listener.getsockname()[1])
    return uvicorn.Server(uvicorn.Config(application, lifespan="on", log_config=None, log_level="error"))


def main(port: int | None) -> None:
    end_with_parent()
    listener = listen(LOOPBACK, port or 0)
    print(listener.getsockname()[1], flush=True)
    os.dup2(2, 1)
    server_for(listener, temporary=port is None).run([listener])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
