"""The decorator for compiled loops."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`numba.njit` without the interpreter lock, and cached on disk if any folder allows it."""

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:
            # The install and the home folder are both read-only, as in many containers.
            return njit(nogil=True, **options)(function)

    return decorate
