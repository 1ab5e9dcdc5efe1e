"""Compile the kernels on another core, the first time that they are needed."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lungsig.processes import start_helper


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Have another process fill numba's cache, since numba compiles on one core and holds up the rest meanwhile.

    Whatever that process hasn't reached in time, this one compiles as usual.
    """
    if (os.cpu_count() or 1) == 1 or not _worth_compiling():
        yield
        return
    with start_helper("lungsig.services.compiling_process") as compiler:
        try:
            yield
        finally:
            compiler.kill()


def _worth_compiling() -> bool:
    from lungsig.kernels.cox_descent import descend

    # This is the last that the process compiles.
    return awaits_caching(descend)


def awaits_caching(kernel: Any) -> bool:
    """Tell whether a kernel has a cache on disk that doesn't hold it yet."""
    folder = kernel.stats.cache_path
    return folder is not None and not any(Path(folder).glob(f"*.{kernel.py_func.__qualname__}-*.nbc"))
