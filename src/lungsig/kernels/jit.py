"""How every kernel is compiled."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import IndexDataCacheFile
from numba.extending import typeof_impl

Function = TypeVar("Function", bound=Callable[..., Any])

_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_compile: Any = partial(
    cast(Any, numba.njit), nogil=True, error_model="numpy", fastmath=_FAST_MATH, no_cfunc_wrapper=True
)


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that folds can share threads.

    Sums may be reordered, which lets loops use vector lanes; NaN and infinity keep their meaning.
    The cache is in the first that is writable of `NUMBA_CACHE_DIR`, the package and the user's cache folder.

    numba optimises a callee again inside each caller, and users wait for that in their first run. So keep the calls
    shallow, and leave to Python whatever runs seldom, such as a fallback.
    """
    # numba checks only a kernel's own file, and after an upgrade would keep the old code of those it calls.
    # It names the cache file after the kernel, so a new name starts a new one.
    function.__qualname__ += f"_{_fingerprint(Path(function.__code__.co_filename))}"
    compiled = _compile(function, _nrt=True)
    with suppress(RuntimeError):  # With nowhere to write, each run compiles afresh.
        compiled.enable_caching()
        compiled._cache._cache_file.__class__ = _FilePerSignature
    return cast(Function, compiled)


class _FilePerSignature(IndexDataCacheFile):
    """numba takes the first free number, so two processes saving at once could give two signatures one file."""

    def save(self, key: Any, data: Any) -> None:
        name = self._data_name(int(hashlib.sha256(repr(key).encode()).hexdigest()[:12], 16))
        self._save_data(name, data)
        self._save_index(self._load_index() | {key: name})


class _Helper:
    """Kernels call a version that has no entry from Python, which would take longer to compile than most helpers."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.py_func = function
        self.for_kernels = _compile(function, no_cpython_wrapper=True, _nrt=False)

    @cached_property
    def _for_python(self) -> Any:
        return _compile(self.py_func)

    def __call__(self, *arguments: Any) -> Any:
        return self._for_python(*arguments)


typeof_impl.register(_Helper)(lambda value, _: numba.typeof(value.for_kernels))


def helper(function: Function) -> Function:
    """Compile a function as part of the kernels that call it. A test may call it too, but that is never cached.

    It may neither make nor return an array, and so it counts no references to them, which is slow in a hot loop.
    numba compiles it again for a literal argument, so callers start a counter from `np.int64(0)`.
    """
    return cast(Function, _Helper(function))


def read_only(values: np.ndarray) -> np.ndarray:
    """Give a C-ordered, read-only view or copy. numba would compile a kernel again for each other kind of array."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view


@cache
def _fingerprint(file: Path) -> str:
    """Digest a source file and the kernel modules that it imports, at any depth."""
    source = file.read_text("utf-8")
    imported = re.findall(r"^from lungsig\.kernels\.(\w+) import", source, re.MULTILINE)
    parts = [source, *(_fingerprint(Path(__file__).with_name(f"{name}.py")) for name in imported)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:8]
