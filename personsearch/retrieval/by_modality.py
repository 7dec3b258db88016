"""A setting that differs between the modalities."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from personsearch.errors import InputError

EVERY = "both"


class ByModality(dict[str, Any]):
    """A dict that cannot change, so that settings stay hashable. The key "both" serves every modality not named."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type["ByModality"], tuple[dict[str, Any]]]:
        return ByModality, (dict(self),)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise InputError("Settings cannot be changed in place. Use settings.replace(...).")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse


def for_each(name: str, value: Any, check: Callable[[Any], Any]) -> Any:
    """The setting `name` as `check` returns it, whether it is one value or a mapping from modalities to values."""
    if not isinstance(value, Mapping):
        return check(value)
    if not value or not all(isinstance(key, str) for key in value):
        raise InputError(f'{name} by modality needs their names, as in {{"face": ..., "voice": ...}}, not {value!r}.')
    return ByModality({key: check(one) for key, one in value.items()})


def pick(value: Any, modality: str, default: Any) -> Any:
    """What a setting says for one modality."""
    return value.get(modality, value.get(EVERY, default)) if isinstance(value, dict) else value
