"""The settings that all numba kernels share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])

# Everything in fast maths but the promise that there is no NaN or infinity: NaN means missing here.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk and release the GIL. Indices are not checked."""
    return _compiled(function, nogil=True, cache=True)


def inline_kernel(function: F) -> F:
    """A small helper that is compiled into the kernels that call it, so their loops still vectorise."""
    return _compiled(function, inline="always")


def _compiled(function: F, **options: Any) -> F:
    if "isfinite" in function.__code__.co_names:
        raise TypeError("numba's isfinite tests x - x, which fast maths may turn into 0; use isnan in a kernel")
    return cast(F, njit(fastmath=_FAST_MATH, error_model="numpy", **options)(function))
