"""The error for input that cannot be used."""

from importlib import import_module
from typing import Any


class InputError(ValueError):
    """Input that heterogene refuses. The message names the cause and, if there is one, the fix."""


def import_extra(module: str, *, extra: str, purpose: str) -> Any:
    """A module of an optional dependency, or a refusal that names the extra to install."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the extra '{extra}'. "
            f"In heterogene's folder, run: pip install '.[{extra}]'"
        ) from error
