"""A search as the query string of a link, so that an example can be prepared and a reload loses nothing.

A clip's id changes when the collection grows. A link therefore names a clip by a hash of its file's name and its
place in that file. Clips are joined by dots. A round is its relevant, irrelevant and unmarked clips, those shown, and
its two times, joined by underscores. A mark on a face or a voice ends in a letter for each field of its verdict.
"""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode
from uuid import uuid4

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
from ..common.bookmark import CUT_SHORT
from ..common.panel import Interactive

VIEW = ("protocol", "folder", "file", "threshold", "tab")  # what a link says of the page, beside the search
CODE_DIGITS = 10  # hexadecimal digits that name a clip
LETTERS = {True: "y", False: "n", None: "-"}
MARK_OF_LETTER = {letter: mark for mark, letter in LETTERS.items()}
GROUPS = (True, False, None)  # the order of a round's clips: relevant, irrelevant, unmarked
FIRST, LAST = ("link", "1"), ("end", "1")  # a link that has the one and not the other was cut short
ROUND_FIELDS = 6  # the three groups, the clips shown, and two times


class ExampleNotKept(InputError):
    """The link's search stood on outside files alone."""


class _MarkedClip(NamedTuple):
    """One clip of a round, as the link spells it."""

    code: str
    letters: str  # one for each field of a verdict on the face or the voice; otherwise empty
    group: bool | None

    def verdict(self) -> Verdict | None:
        """None if the clip was unmarked."""
        marks = [MARK_OF_LETTER[letter] for letter in self.letters]
        verdict = Verdict(*marks) if marks else Verdict(self.group)
        return None if verdict == Verdict() else verdict


class Links:
    """Writes and reads the links of one collection."""

    def __init__(self, collection: ps.Collection) -> None:
        self.collection = collection

    def write(self, search: ps.Search, view: Mapping[str, object] | None = None) -> str:
        """`view` has values for `VIEW`. The user's own code is left out, and so are examples from outside: `outside`
        says that there were such, and names a confirmed clip to stand in for them."""
        settings = chosen_settings(search)
        plain = {name: value for name, value in settings.changes().items() if name not in settings.own_code()}
        name = search.name
        fields = [FIRST, *([("name", name)] if name else self._query_fields(search))]
        fields += [("modality", search.modality), ("features", search.features)]
        if plain:
            fields.append(("settings", json.dumps(plain, separators=(",", ":"))))
        fields += [(name, str(value)) for name, value in (view or {}).items() if value]
        if not name or self.collection.read_only:  # otherwise the marks are in the index
            fields += self._mark_fields(search)
        return urlencode([*fields, LAST])

    def read(self, link: str, examples: Sequence[Query] = ()) -> tuple[ps.Search, dict[str, str]] | None:
        """The search that `link` describes, and its view, with a `note` on what is lost. None if it has no query.

        `examples` are the outside ones that the link could not hold.
        """
        fields = parse_qs(link, keep_blank_values=True)
        is_cut_short = FIRST[0] in fields and fields.get(LAST[0]) != [LAST[1]]
        if is_cut_short:  # its last field may be half of one
            fields = parse_qs(link.rpartition("&")[0], keep_blank_values=True)
        single = {name: values[-1] for name, values in fields.items()}
        if not single.keys() & {"query", "name"}:
            if is_cut_short:
                raise InputError(CUT_SHORT)
            return None
        codes = single.get("query", "").split(".")
        if not examples:  # the confirmed clip stands in for them
            codes.append(single.get("outside", ""))
        codes = [code for code in codes if code]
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
            for spelt in fields.get("round", []):
                search.record(self._read_round(spelt, lost))
            pending = self._read_round(single.get("pending", ""), lost)
            search.hold(dict.fromkeys(pending.relevant, True) | dict.fromkeys(pending.irrelevant, False))

        notes = [CUT_SHORT] if is_cut_short else []
        if lost:
            notes.append(f"Marks that are left out, since this collection lacks their clips: {len(lost)}.")
        if "outside" in single and not examples:
            notes.append("A link does not keep the file that this search began from, so it goes on from clips alone.")
        view = {name: single[name] for name in VIEW if single.get(name)}
        return search, view | {"note": " ".join(notes)}

    def _query_fields(self, search: ps.Search) -> list[tuple[str, str]]:
        query_clips = [query for query in search.asked if isinstance(query, int)]
        fields = [("query", ".".join(self._codes(query_clips)))]
        if any(isinstance(query, Query) for query in search.queries):
            ever_rejected = {clip for step in search.rounds for clip in step.irrelevant}
            stand_ins = [clip for clip in search.confirmed if clip not in ever_rejected]
            fields.append(("outside", "".join(self._codes(stand_ins[:1]))))
        return fields

    def _mark_fields(self, search: ps.Search) -> list[tuple[str, str]]:
        fields = [("round", self._spell_round(step)) for step in search.rounds]
        waiting = {clip: Verdict(mark) for clip, mark in search.waiting.items()}
        if waiting:
            fields.append(("pending", self._spell_marks(waiting)))
        return fields

    def _spell_marks(self, changes: Changes) -> str:
        groups: dict[bool | None, list[str]] = {group: [] for group in GROUPS}
        for code, verdict in zip(self._codes(changes), changes.values(), strict=True):
            if verdict is None:
                groups[None].append(code)
            elif verdict.face is None and verdict.voice is None:
                groups[verdict.relevant].append(code)
            else:
                letters = "".join(LETTERS[mark] for mark in verdict)
                groups[verdict.relevant].append(code + letters)
        return "_".join(".".join(clips) for clips in groups.values())

    def _spell_round(self, step: Round) -> str:
        """A clip that was shown and marked goes by its place among the marks, which keeps the link short."""
        marked = [*step.relevant, *step.irrelevant, *step.unmarked]
        places = {clip: str(place) for place, clip in enumerate(marked)}
        shown = [places.get(clip, code) for clip, code in zip(step.shown, self._codes(step.shown), strict=True)]
        times = [f"{moment:.1f}" if moment else "" for moment in (step.time, step.shown_at)]
        return "_".join([self._spell_marks(step.changes), ".".join(shown), *times])

    def _read_round(self, spelt: str, lost: list[str]) -> Round:
        """The codes of marked clips that this collection lacks are added to `lost`."""
        padded = spelt.split("_") + [""] * ROUND_FIELDS  # pending marks have the three groups alone
        *groups, shown, marked_at, shown_at = padded[:ROUND_FIELDS]
        marked = _marked_clips(groups)
        changes: dict[int, Verdict | None] = {}
        try:
            for entry in marked:
                if entry.code in self._ids:
                    changes[self._ids[entry.code]] = entry.verdict()
                else:
                    lost.append(entry.code)
            shown_codes = _shown_codes(shown, marked)
            return Round(
                changes,
                shown=tuple(self._ids[code] for code in shown_codes if code in self._ids),
                time=float(marked_at) if marked_at else math.nan,
                shown_at=float(shown_at) if shown_at else None,
            )
        except (LookupError, TypeError, ValueError):
            raise InputError("The link's marks are damaged. Was it copied whole?") from None

    @cached_property
    def _hashes(self) -> NDArray[np.uint64]:
        files = self.collection.clips["file"].fillna("")
        places = pd.DataFrame({"file": files, "number": files.groupby(files, sort=False).cumcount()})
        return np.asarray(pd.util.hash_pandas_object(places, index=False) % 16**CODE_DIGITS)

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {code: clip for clip, code in enumerate(self._codes(range(len(self.collection))))}

    def _codes(self, clips: Iterable[int]) -> list[str]:
        return [f"{code:0{CODE_DIGITS}x}" for code in self._hashes[list(clips)].tolist()]


def _marked_clips(groups: Sequence[str]) -> list[_MarkedClip]:
    marked = []
    for group, spelt in zip(GROUPS, groups, strict=True):
        for entry in spelt.split("."):
            if entry:
                marked.append(_MarkedClip(code=entry[:CODE_DIGITS], letters=entry[CODE_DIGITS:], group=group))
    return marked


def _shown_codes(spelt: str, marked: Sequence[_MarkedClip]) -> list[str]:
    """Each entry is a clip's code, or else its place among the `marked`."""
    entries = [entry for entry in spelt.split(".") if entry]
    return [entry if len(entry) == CODE_DIGITS else marked[int(entry)].code for entry in entries]


def chosen_settings(search: ps.Search) -> ps.Settings:
    """The search's settings with the learner and the fusion rule left open where they are the defaults."""
    settings = search.settings
    for name in ("fusion", "learner"):
        left_open = settings.replace(**{name: None})
        if resolve(left_open, search.space) == search.settings:
            settings = left_open
    return settings


class Address(Interactive):
    """Keeps the browser's address equal to `link`, and offers to copy it.

    A new `entry` makes one in the browser's history. When the user goes to another, it calls `on_return(entry, link)`.
    """

    _esm, _css = script("search/address.js"), style("common/theme.css")
    shown = traitlets.Dict({"entry": "", "link": ""}).tag(sync=True)

    def __init__(self, on_return: Callable[[str, str], object]) -> None:
        super().__init__(_dom_classes=["ps-control"])
        self._handler = on_return

    @property
    def link(self) -> str:
        return str(self.shown["link"])

    def write(self, entry: str, link: str) -> None:
        self.shown = {"entry": entry, "link": link}

    def _on_return(self, entry: str, link: str) -> None:
        self._handler(entry, link)
        self.shown = self.shown | {"entry": entry, "answer": uuid4().hex}  # the browser waits for a change
