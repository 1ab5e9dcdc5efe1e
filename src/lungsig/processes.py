"""What makes lungsig's own processes quick to start and sure to end."""

import gc
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_objects() -> Iterator[None]:
    """Look for no garbage among what the block makes, now or later. Imports make millions of objects, and keep them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def end_with_parent() -> None:
    """End this child process when its input closes, as it does even if the parent is killed."""

    def watch() -> None:
        os.read(0, 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def start_helper(module: str, *arguments: str | os.PathLike, stdout: int | None = None) -> subprocess.Popen:
    """Run one of lungsig's modules on one core, with a pipe to its input. No file of the user's can shadow a module."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
