"""Who is to be verified, and from which clips."""

from collections.abc import Sequence

import ipywidgets
import numpy as np
import traitlets
from numpy.typing import NDArray

import personsearch as ps
from personsearch.verification import Experts

from ..common.panel import Panel, row

MOST_GROUPS = 50  # clusters in the menu
NEIGHBOURHOODS = 12  # in the menu, where there are no clusters
NEIGHBOURS = 3  # clips beside the first in each
Source = tuple[str, str | tuple[int, ...]]
"""Where a person's clips come from, and their name there or the clips themselves."""


class Enrolment(Panel):
    """A choice among the clips `given`, the saved people and the labelled people; failing those, among clusters."""

    value: "traitlets.List[int]" = traitlets.List()
    """The clips to enrol from."""

    def __init__(self, collection: ps.Collection, given: Sequence[int] | str | None = None) -> None:
        super().__init__()
        self.collection = collection
        with self.reporting():
            self.experts = Experts(collection.templates(), collection.mfccs())
            self._build(given)

    def check(self) -> None:
        """Raise what the banner shows, for the views that depend on this choice."""
        if self.error:
            raise ps.InputError(self.error)

    def _people(self, given: Sequence[int] | str | None) -> list[tuple[str, Source]]:
        """The menu's entries, with what was `given` first."""
        collection = self.collection
        labels = sorted(collection.clips["person"].dropna().unique())
        people: list[tuple[str, Source]] = [(f"{name} (saved)", ("saved", name)) for name in collection.names]
        people += [(str(name), ("label", name)) for name in labels]
        if isinstance(given, str):
            named = [(label, (source, name)) for label, (source, name) in people if name == given]
            if not named:
                raise ps.InputError(f"Nobody is labelled or saved as {given!r}.")
            return named + [person for person in people if person not in named]
        if given is not None:
            ids = tuple(map(collection.catalogue.check_id, given))
            return [("The clips given", ("given", ids)), *people]
        if people:
            return people
        groups = collection.gallery()["clips"][:MOST_GROUPS].tolist() or _neighbourhoods(collection)
        return [(f"Cluster {number}", ("cluster", tuple(map(int, clips)))) for number, clips in enumerate(groups, 1)]

    def _build(self, given: Sequence[int] | str | None) -> None:
        people = self._people(given)
        if not people:
            raise ps.InputError("No clip of this collection has a face or a voice.")
        self.person = ipywidgets.Dropdown(options=people, description="Person")
        self.count = ipywidgets.IntSlider(min=1, description="Enrolment clips", continuous_update=False)
        self.watch([self.person], self._choose_person)
        self.watch([self.count], self._choose_clips)
        self.children = [row(self.person, self.count)]
        self._choose_person()

    @property
    def truth(self) -> NDArray[np.bool_] | None:
        """Which clips show the person, if the labels name one person in the enrolment clips."""
        labels = self.collection.clips["person"]
        named = labels[self.value].dropna().unique()
        return labels.eq(named[0]).fillna(False).to_numpy(bool) if len(named) == 1 else None

    def _choose_person(self) -> None:
        """Labels and clusters enrol from half of the clips, so that some are left to be found."""
        source, key = self.person.value
        clips = self.collection.clips
        if source == "saved":
            self._known = self.collection.search(name=key).confirmed
        elif source == "label":  # session by session, so that the rest are from others
            self._known = clips[clips["person"] == key].sort_values("session", kind="stable").index.tolist()
        else:
            self._known = list(key)
        count = len(self._known) if source in ("saved", "given") else (len(self._known) + 1) // 2
        with self.count.hold_trait_notifications():
            self.count.max = max(len(self._known), 1)
            self.count.value = max(count, 1)
        self._choose_clips()

    def _choose_clips(self) -> None:
        self.value = self._known[: self.count.value]


def _neighbourhoods(collection: ps.Collection) -> list[list[int]]:
    """Some clips, each with its nearest. They stand in where the gallery is sure of nobody."""
    groups: list[list[int]] = []
    unused = np.array(collection.clips["has_face"] | collection.clips["has_voice"])
    while unused.any() and len(groups) < NEIGHBOURHOODS:
        clip = int(unused.argmax())  # the first that is unused
        group = [clip, *collection.search(clip).page(NEIGHBOURS).index]
        groups.append(group)
        unused[group] = False
    return groups
