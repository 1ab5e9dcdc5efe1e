"""How every kernel is compiled."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

FAST_MATH = ("reassoc", "contract", "nsz", "arcp")


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that folds can share threads.

    Sums may be reordered, which lets loops use vector lanes; NaN and infinity keep their meaning.
    The cache is in the first that is writable of `NUMBA_CACHE_DIR`, the package and the user's cache folder.
    """
    # numba checks only a kernel's own file, and after an upgrade would keep the old code of those it calls.
    # It names the cache file after the kernel, so a new name starts a new one.
    function.__qualname__ += f"_{_fingerprint(Path(function.__code__.co_filename))}"
    compiled = numba.njit(nogil=True, error_model="numpy", fastmath=set(FAST_MATH))(function)
    with suppress(RuntimeError):  # With nowhere to write, each run compiles afresh.
        compiled.enable_caching()
    return cast(Function, compiled)


@cache
def _fingerprint(file: Path) -> str:
    """Digest a source file and the kernel modules that it imports, at any depth."""
    source = file.read_text("utf-8")
    imported = re.findall(r"^from lungsig\.kernels\.(\w+) import", source, re.MULTILINE)
    parts = [source, *(_fingerprint(Path(__file__).with_name(f"{name}.py")) for name in imported)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:8]
