"""A search as the query string of a link, so that an example can be prepared and a reload loses nothing.

A clip's id changes when the collection grows. A link therefore names a clip by a hash of its file's name and its
place in that file.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from urllib.parse import parse_qs, urlencode

import pandas as pd
import traitlets

import personsearch as ps
from personsearch.errors import InputError
from personsearch.queries import Query
from personsearch.retrieval import resolve

from ..common.assets import script, style
from ..common.panel import Interactive
from .feedback import split


class Links:
    """Writes and reads the links of one collection."""

    def __init__(self, collection: ps.Collection) -> None:
        self.collection = collection

    @cached_property
    def _places(self) -> pd.DataFrame:
        files = self.collection.clips["file"].fillna("")
        return pd.DataFrame({"file": files, "number": files.groupby(files, sort=False).cumcount()})

    def write(self, search: ps.Search, pending: Mapping[int, bool]) -> str:
        """`pending` are marks that await their round. Examples from outside and the user's own code are left out."""
        changes = chosen_settings(search).changes()
        plain = {name: value for name, value in changes.items() if isinstance(value, str | int | float | tuple)}
        fields = [("modality", search.modality), ("features", search.features)]
        fields += [("settings", json.dumps(plain, separators=(",", ":")))] * bool(plain)
        if name := search.name:
            fields.append(("name", name))
        else:
            fields.append(("query", self._spell(query for query in search.queries if isinstance(query, int))))
        if not name or self.collection.read_only:  # otherwise the marks are in the index
            rounds = [(step.relevant, step.irrelevant, step.unmarked) for step in search.rounds]
            fields += [("round", "_".join(map(self._spell, groups))) for groups in rounds]
            fields += [("pending", "_".join(map(self._spell, split(pending))))] * bool(pending)
        return urlencode(fields)

    def read(self, link: str, examples: Sequence[Query] = ()) -> tuple[ps.Search, dict[int, bool]] | None:
        """The search that `link` describes, with `examples` added, and its pending marks. None if it has no query."""
        fields = parse_qs(link)
        single = {name: values[-1] for name, values in fields.items()}
        if not (examples or single.keys() & {"query", "name"}):
            return None
        ids = {f"{code:010x}": clip for clip, code in enumerate(self._codes(self._places))}

        def groups(spelt: str) -> list[list[int]]:
            try:
                return [[ids[code] for code in part.split(".") if code] for part in f"{spelt}__".split("_")[:3]]
            except KeyError:
                raise InputError("The link names a clip that this collection does not have.") from None

        search = self.collection.search(
            [*groups(single.get("query", ""))[0], *examples],
            single.get("modality", "both"),
            name=single.get("name"),
            features=single.get("features"),
            settings=ps.Settings.from_json(single.get("settings", "{}")),
        )
        if search.name and not self.collection.read_only:  # following a link never writes to the index
            return search, {}
        for step in fields.get("round", []):
            relevant, irrelevant, unmarked = groups(step)
            search.mark(relevant, irrelevant, unmarked)
        relevant, irrelevant, _ = groups(single.get("pending", ""))
        return search, dict.fromkeys(relevant, True) | dict.fromkeys(irrelevant, False)

    def _spell(self, clips: Iterable[int]) -> str:
        return ".".join(f"{code:010x}" for code in self._codes(self._places.loc[list(clips)]))

    @staticmethod
    def _codes(places: pd.DataFrame) -> "pd.Series[int]":
        return pd.util.hash_pandas_object(places, index=False) % 16**10


def chosen_settings(search: ps.Search) -> ps.Settings:
    """The search's settings with the learner and the fusion rule left open where they are the defaults."""
    settings = search.settings
    for name in ("fusion", "learner"):
        if resolve(opened := settings.replace(**{name: None}), search.space) == search.settings:
            settings = opened
    return settings


class Address(Interactive):
    """Keeps the browser's address equal to `link`, and offers to copy it."""

    _esm, _css = script("search/address.js"), style("common/theme.css")
    link = traitlets.Unicode().tag(sync=True)
