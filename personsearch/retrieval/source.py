"""A setting's value as Python source."""

import inspect
import math
import sys
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from personsearch.errors import InputError


def as_source(value: Any, setting: str, imports: set[str]) -> str:
    """An expression for `value`, with the lines that it needs added to `imports`."""

    def spell(part: Any) -> str:
        return as_source(part, setting, imports)

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return f'float("{value}")'
    if isinstance(value, str | int | float | None):
        return repr(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{spell(key)}: {spell(part)}" for key, part in value.items()) + "}"
    if isinstance(value, list | tuple):
        parts = ", ".join(map(spell, value))
        return f"[{parts}]" if isinstance(value, list) else f"({parts}{',' * (len(value) == 1)})"
    if hasattr(value, "__name__"):
        return _name(value, setting, imports)
    if hasattr(value, "get_params"):
        arguments = value.get_params(deep=False)
    elif is_dataclass(value):
        arguments = {field.name: getattr(value, field.name) for field in fields(value) if field.init and field.repr}
    else:
        raise InputError(f"The {setting} holds a {type(value).__name__}, which cannot be written as a line of Python.")
    usual = inspect.signature(type(value)).parameters
    given = {
        name: part for name, part in arguments.items() if name not in usual or repr(part) != repr(usual[name].default)
    }
    return f"{spell(type(value))}({', '.join(f'{name}={spell(part)}' for name, part in given.items())})"


def _name(value: Any, setting: str, imports: set[str]) -> str:
    """The name of a function or class. One from a library is imported from the shortest path that has it."""
    name: str = value.__name__
    if not name.isidentifier() or inspect.ismethod(value):
        raise InputError(f"The {setting} is a lambda or a method, with no name to write. Define it with def.")
    path = str(getattr(value, "__module__", "numpy")).split(".")  # some of NumPy's functions name no module
    for module in (".".join(path[: length + 1]) for length in range(len(path))):
        if module != "__main__" and vars(sys.modules.get(module, sys)).get(name) is value:
            imports.add(f"from {module} import {name}")
            break
    return name
