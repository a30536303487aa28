"""The catalogue. Each public module here declares one endpoint, as `FUNCTION`."""

import importlib
import pkgutil
from functools import cache
from typing import TYPE_CHECKING

from tabpy_visstat.calls.errors import InputError, unknown

if TYPE_CHECKING:
    from tabpy_visstat.calls.declaration import Function

NAMES = tuple(
    module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_")
)


@cache
def declaration(name: str) -> "Function":
    if name not in NAMES:
        raise InputError(unknown("function", name, NAMES))
    return importlib.import_module(f"{__name__}.{name}").FUNCTION


def catalogue() -> list["Function"]:
    """Every declaration, with those of one topic together."""
    return sorted(map(declaration, NAMES), key=lambda function: function.topic)
