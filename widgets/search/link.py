"""A search as the query string of a link, so that an example can be prepared and a reload loses nothing.

A clip's id changes when the collection grows. A link therefore names a clip by a hash of its file's name and its
place in that file. Clips are joined by dots. A round is its relevant, irrelevant and unmarked clips, those shown, and
its two times, joined by underscores. A mark on a face or a voice ends in a letter for each field of its verdict.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from urllib.parse import parse_qs, urlencode

import numpy as np
import pandas as pd
import traitlets
from numpy.typing import NDArray

import personsearch as ps
from personsearch.errors import InputError
from personsearch.features.queries import Query
from personsearch.people import Round, Verdict
from personsearch.people.marks import Changes
from personsearch.retrieval import resolve

from ..common.assets import script, style
from ..common.panel import Interactive

VIEW = ("protocol", "folder", "file", "threshold")  # what a link says of the page, beside the search
CODE = 10  # hexadecimal digits for a clip
LETTERS = {True: "y", False: "n", None: "-"}


class ExampleNotKept(InputError):
    """The link's search stood on outside files alone."""


class Links:
    """Writes and reads the links of one collection."""

    def __init__(self, collection: ps.Collection) -> None:
        self.collection = collection

    def write(self, search: ps.Search, view: Mapping[str, object] | None = None) -> str:
        """`view` has values for `VIEW`. The user's own code is left out, and so are examples from outside: `outside`
        says that there were such, and names a confirmed clip to stand in for them."""
        settings = chosen_settings(search)
        plain = {name: value for name, value in settings.changes().items() if name not in settings.own_code()}
        fields = [("modality", search.modality), ("features", search.features)]
        fields += [("settings", json.dumps(plain, separators=(",", ":")))] * bool(plain)
        fields += [(name, str(value)) for name, value in (view or {}).items() if value]
        if name := search.name:
            fields.append(("name", name))
        else:
            fields.append(("query", ".".join(self._codes(query for query in search.asked if isinstance(query, int)))))
            if any(isinstance(query, Query) for query in search.queries):
                rejected = {clip for step in search.rounds for clip in step.irrelevant}
                fields.append(("outside", "".join(self._codes([c for c in search.confirmed if c not in rejected][:1]))))
        if not name or self.collection.read_only:  # otherwise the marks are in the index
            fields += [("round", self._spell_round(step)) for step in search.rounds]
            waiting = {clip: Verdict(mark) for clip, mark in search.waiting.items()}
            fields += [("pending", self._spell(waiting))] * bool(waiting)
        return urlencode(fields)

    def read(self, link: str, examples: Sequence[Query] = ()) -> tuple[ps.Search, dict[str, str]] | None:
        """The search that `link` describes, and its view, with a `note` on what is lost. None if it has no query.

        `examples` are the outside ones that the link could not hold.
        """
        fields = parse_qs(link, keep_blank_values=True)
        single = {name: values[-1] for name, values in fields.items()}
        if not single.keys() & {"query", "name"}:
            return None
        codes = [
            code for code in [*single.get("query", "").split("."), "" if examples else single.get("outside")] if code
        ]
        if not (codes or examples or "name" in single):
            raise ExampleNotKept("This search began from a file of yours, which a link does not keep. Give it again.")
        if any(code not in self._ids for code in codes):
            raise InputError("The link names a clip that this collection does not have.")
        search = self.collection.search(
            [*(self._ids[code] for code in codes), *examples],
            single.get("modality") or "both",
            name=single.get("name"),
            features=single.get("features") or None,
            settings=ps.Settings.from_json(single.get("settings") or "{}"),
        )
        lost: list[str] = []
        if not search.name or self.collection.read_only:  # following a link never writes to the index
            for step in fields.get("round", []):
                search.record(self._round(step, lost))
            pending = self._round(single.get("pending", ""), lost)
            search.hold(dict.fromkeys(pending.relevant, True) | dict.fromkeys(pending.irrelevant, False))
        notes = [f"Marks that are left out, since this collection lacks their clips: {len(lost)}."] * bool(lost)
        if "outside" in single and not examples:
            notes.append("A link does not keep the file that this search began from, so it goes on from clips alone.")
        return search, {name: single[name] for name in VIEW if single.get(name)} | {"note": " ".join(notes)}

    def _spell(self, changes: Changes) -> str:
        groups: dict[bool | None, list[str]] = {True: [], False: [], None: []}
        for code, verdict in zip(self._codes(changes), changes.values(), strict=True):
            letters = "".join(LETTERS[mark] for mark in verdict) if verdict and verdict[1:] != (None, None) else ""
            groups[verdict.relevant if verdict else None].append(code + letters)
        return "_".join(map(".".join, groups.values()))

    def _spell_round(self, step: Round) -> str:
        """A clip that was shown and marked goes by its place among the marks, which keeps the link short."""
        place = {clip: str(at) for at, clip in enumerate([*step.relevant, *step.irrelevant, *step.unmarked])}
        shown = (place.get(clip, code) for clip, code in zip(step.shown, self._codes(step.shown), strict=True))
        times = (f"{moment:.1f}" if moment else "" for moment in (step.time, step.shown_at))
        return "_".join([self._spell(step.changes), ".".join(shown), *times])

    def _round(self, spelt: str, lost: list[str]) -> Round:
        *groups, shown, marked_at, shown_at = f"{spelt}_____".split("_")[:6]
        marks = {letter: mark for mark, letter in LETTERS.items()}
        entries = [
            (entry, mark) for group, mark in zip(groups, LETTERS, strict=True) for entry in group.split(".") if entry
        ]
        changes: dict[int, Verdict | None] = {}
        try:
            for entry, mark in entries:
                if (clip := self._ids.get(entry[:CODE])) is None:
                    lost.append(entry)
                else:
                    verdict = Verdict(*[marks[letter] for letter in entry[CODE:]] or [mark])
                    changes[clip] = None if verdict == Verdict() else verdict
            codes = [code if len(code) == CODE else entries[int(code)][0][:CODE] for code in shown.split(".") if code]
            step = Round(changes, tuple(self._ids[code] for code in codes if code in self._ids))
            return replace(step, time=float(marked_at or math.nan), shown_at=float(shown_at) if shown_at else None)
        except (LookupError, TypeError, ValueError):
            raise InputError("The link's marks are damaged. Was it copied whole?") from None

    @cached_property
    def _hashes(self) -> NDArray[np.uint64]:
        files = self.collection.clips["file"].fillna("")
        places = pd.DataFrame({"file": files, "number": files.groupby(files, sort=False).cumcount()})
        return np.asarray(pd.util.hash_pandas_object(places, index=False) % 16**CODE)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {code: clip for clip, code in enumerate(self._codes(range(len(self.collection))))}

    def _codes(self, clips: Iterable[int]) -> list[str]:
        return [f"{code:0{CODE}x}" for code in self._hashes[list(clips)].tolist()]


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
