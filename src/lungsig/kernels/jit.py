"""How every kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

FAST_MATH = ("reassoc", "contract", "nsz", "arcp")


def kernel(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that folds can share threads.

    Sums may be reordered, which lets loops use vector lanes; NaN and infinity keep their meaning.
    """
    return cast(
        Function, numba.njit(cache=True, nogil=True, error_model="numpy", fastmath=set(FAST_MATH))(function)
    )
