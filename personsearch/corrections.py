"""What the user says about the gallery, written as marks on saved people: a yes binds, and a no separates."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from personsearch.clips import Clips
from personsearch.errors import InputError
from personsearch.gallery import Gallery
from personsearch.marks import Verdict
from personsearch.retrieval.arrays import Mask

MOST_FENCED = 300


class Corrections:
    """Works from the `gallery` as it was before the step. People are its numbers, and `pieces` rows of its table."""

    def __init__(self, clips: Clips, gallery: Gallery) -> None:
        self._clips, self._people, self.gallery = clips, clips.people, gallery

    def pieces(self, number: int) -> pd.DataFrame:
        return self.gallery.pieces[self.gallery.pieces["person"] == number]

    def at(self, clips: Iterable[int], about: str | None) -> pd.DataFrame:
        """The tracks and turns of these clips, whoever has them."""
        units = self.gallery.observations.unit
        rows = [(name, clip, units[name][clip]) for clip in clips for name in units if about in (None, name)]
        return pd.DataFrame([row for row in rows if row[2] >= 0], columns=["about", "clip", "unit"])

    def keep(self, number: int, without: pd.DataFrame | None = None) -> str:
        """Save a group under its label, by the face and the voice that stand for it. Returns the label."""
        label, pieces = self.gallery.labels[number], self.pieces(number)
        if without is not None:
            pieces = pieces[~among(pieces, without)]
            if pieces.empty:
                raise InputError(f"That is all there is of {label}. Merge them with someone, or hide them.")
        if label not in self._people.saved():
            self._people.reserve(label)
        elif without is None or (pieces["score"] == 1).any():
            return label
        best = pieces.drop_duplicates("about")
        # An example stands for its whole clip, so that must hold nobody else.
        whole = self.at(best["clip"], None)
        mixed = whole["clip"][among(whole, whole[:0] if without is None else without)]
        self.start(label, best["clip"][best["alone"] & ~best["clip"].isin(mixed)])
        self.mark(label, best, True)
        return label

    def start(self, name: str, examples: Iterable[int] = ()) -> None:
        clips = self._clips
        self._people.add(name, [(clip, clips.descriptors.of_clip(clip, clips.poster(clip))) for clip in set(examples)])

    def mark(self, name: str, pieces: pd.DataFrame, relevant: bool | None) -> None:
        """One word on each track and turn, in place of any earlier one on any of its clips. None takes it back."""
        person, units = self._people.find(name), self.gallery.observations.unit
        examples, verdicts = self._people.recall(person)
        changes: dict[int, Verdict] = {}
        for about, own in pieces.groupby("about"):
            said = [clip for clip in [*verdicts, *examples] if isinstance(clip, int)]
            for clip in {
                *own["clip"].tolist(),
                *np.array(said, int)[np.isin(units[str(about)][said], own["unit"])].tolist(),
            }:
                was = changes.get(clip) or verdicts.get(clip) or Verdict()
                if relevant is False and (was.clip or clip in examples):  # the rest of that yes still holds
                    others = self.at([clip], None)
                    kept = others["about"][among(others, self.pieces(self.gallery.labels.index(name)))]
                    was = was._replace(clip=None, **{each: True for each in kept if getattr(was, each) is None})
                changes[clip] = was.after(bool(relevant), str(about))._replace(**{str(about): relevant})
        self._people.mark(person, changes)

    def give(self, name: str, pieces: pd.DataFrame) -> None:
        """These tracks and turns are this saved person's, and so nobody else's."""
        gallery, held = self.gallery, self.gallery.pieces
        others = held[held["person"].map(gallery.labels.__getitem__) != name]
        for number, taken in others[among(others, pieces)].groupby("person"):
            self.refuse(int(number), taken)  # type: ignore[arg-type]
        # A yes binds the whole group that it falls in, so what others keep of that group is fenced off.
        groups = {self._group(*piece) for piece in zip(pieces["about"], pieces["clip"], strict=True)} - {-1}
        inside = [self._group(*piece) in groups for piece in zip(others["about"], others["clip"], strict=True)]
        rest = others[np.array(inside, bool) & ~among(others, pieces)]
        own = held.drop(others.index)
        self.mark(name, rest[~among(rest, own)].groupby("about").head(MOST_FENCED), False)
        self.mark(name, pieces, True)

    def _group(self, about: str, clip: int) -> int:
        cast = self.gallery.cast
        return int(cast.person[about][clip]) if cast.certainty[about][clip] >= 0.5 else -1

    def refuse(self, number: int, pieces: pd.DataFrame) -> None:
        self.mark(self.keep(number, without=pieces), pieces, False)

    def separate(self, one: int, other: int) -> None:
        pairs = [(self.keep(a), self.pieces(a), self.pieces(b)) for a, b in [(one, other), (other, one)]]
        for name, own, theirs in pairs:
            theirs = theirs[~among(theirs, own[own["score"] == 1])].sort_values(
                "score", key=lambda s: s < 1, kind="stable"
            )
            self.mark(name, theirs.drop_duplicates("about"), False)

    def merge(self, number: int, into: int) -> None:
        name, kept = self.keep(number), self.keep(into)
        for own, other in [(number, into), (into, number)]:  # each one's no to the other said that they were two
            if own < len(self.gallery.saved):
                no = self.gallery.saved[own].presence.no
                refused = pd.concat(
                    [self.at([], None), *(self.at(clips.tolist(), about) for about, clips in no.items())]
                )
                self.mark(self.gallery.labels[own], refused[among(refused, self.pieces(other))], None)
        self._people.merge(name, kept)


def among(pieces: pd.DataFrame, others: pd.DataFrame) -> Mask:
    """Which of `pieces` are a track or a turn of `others`."""
    known = set(zip(others["about"], others["unit"], strict=True))
    return np.array([piece in known for piece in zip(pieces["about"], pieces["unit"], strict=True)], bool)
