"""Which "is this the same person?" to ask next: the one whose answer is expected to mend the most."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from personsearch.identity.profiles import Profiles
from personsearch.identity.speaking import speaking_odds
from personsearch.people.gallery import Gallery
from personsearch.retrieval.arrays import Floats, Ids, Mask

MOST_PEOPLE, MOST_PIECES = 1000, 2000  # that are compared: the longest seen, and the clearest
ENTRY = 3.0  # what a person too many in the gallery counts for, besides their tracks and turns
LEAST_WORTH = 0.03
TEMPER = 2.0  # what is left in doubt is what the model got wrong, so its evidence counts for less here


@dataclass(frozen=True)
class Question:
    """Is `other` the same as `person`? Without an `other`: is the face or the voice (`about`) of `clip` theirs?"""

    person: str
    other: str | None = None
    clip: int | None = None
    about: str | None = None
    worth: float = field(default=0.0, compare=False)  # the clear tracks and turns that the answer is expected to mend

    @property
    def is_about_double(self) -> bool:
        """Whether the two are saved people with the same appearances."""
        return self.worth == np.inf


def doubts(gallery: Gallery) -> list[Question]:
    """People who seem to be saved twice, and then the other questions, the most worthwhile first."""
    titles = gallery.titles
    doubles = [Question(titles[first], titles[second], worth=np.inf) for first, second in gallery.ownership.doubles]
    pairs = {frozenset([each.person, each.other]) for each in doubles}
    return doubles + [each for each in _by_worth(gallery) if frozenset([each.person, each.other]) not in pairs]


def _by_worth(gallery: Gallery) -> list[Question]:
    people = gallery.people[gallery.people["count"] > 0][:MOST_PEOPLE]
    if people.empty:
        return []
    pieces = gallery.pieces.assign(row=people.index.get_indexer(pd.Index(gallery.pieces["person"])))
    held, names = _Held(gallery, pieces[pieces["row"] >= 0], people.index.tolist()), people["person"].tolist()
    found = [*_split(held, names)]
    for about, own in held.pieces.items():
        found += [*_unsure(gallery, held, about, own, names), *_loose(gallery, held, about, names)]
    hidden = set(people["person"][people["hidden"]])
    wanted = (each for each in found if each.worth > LEAST_WORTH and not {each.person, each.other} & hidden)
    return sorted(wanted, key=lambda question: -question.worth)


def _split(held: "_Held", names: list[str]) -> Iterator[Question]:
    """Each person may be a part of a larger one."""
    odds = held.odds(held.profiles, held.ties(), held.refusals() + np.eye(len(names)))
    place = np.argsort(np.argsort(held.size, kind="stable"))
    chance = odds / (1 + odds.sum(axis=1, keepdims=True)) * (place[:, None] < place)
    stake = ENTRY + sum(
        np.bincount(own["row"], held.stake[about][own["clip"]], len(names)) for about, own in held.pieces.items()
    )
    for small, (large, worth) in enumerate(zip(chance.argmax(axis=1), chance.max(axis=1) * stake, strict=True)):
        yield Question(names[large], names[small], worth=float(worth))


def _unsure(gallery: Gallery, held: "_Held", about: str, own: pd.DataFrame, names: list[str]) -> Iterator[Question]:
    """The tracks or turns that someone has, but not for sure, not alone, or against the grouping."""
    clips = own["clip"].to_numpy()
    own = own.assign(group=gallery.cast.known(about)[clips])
    usual = own.groupby(["group", "row"])["row"].transform("size")
    stray = (own["group"] >= 0) & (usual < usual.groupby(own["group"]).transform("max"))
    rivals = own.groupby("piece")["score"].transform("sum") + stray * gallery.cast.certainty[about][clips]
    own["worth"] = (1 - own["score"] / rivals.clip(lower=1)) * held.stake[about][clips]
    several = sum(np.bincount(each["row"], minlength=len(names)) for each in held.pieces.values()) > 1
    asked = own[np.asarray(several)[own["row"]] & (own["score"] < 1) & (own["worth"] > LEAST_WORTH)]
    for row, clip, worth in asked[["row", "clip", "worth"]].itertuples(index=False):
        yield Question(names[row], None, clip, about, worth)


def _loose(gallery: Gallery, held: "_Held", about: str, names: list[str]) -> Iterator[Question]:
    """The tracks or turns that nobody has."""
    piece, profiles = gallery.observations.piece[about], gallery.observations.profiles[about]
    is_held = np.isin(piece, gallery.pieces["piece"][gallery.pieces["about"] == about])
    clips = gallery.observations.distinct(about, ~is_held)
    clips = clips[np.argsort(-profiles.weight[clips], kind="stable")[:MOST_PIECES]]
    refused = np.column_stack([np.isin(piece[clips], no[about]) for no in held.rejected])
    odds = held.odds({about: profiles[clips]}, held.beside(about, piece[clips]), refused)
    worths = odds.max(axis=1) / (1 + odds.sum(axis=1)) * held.stake[about][clips]
    for clip, best, worth in zip(clips.tolist(), odds.argmax(axis=1), worths.tolist(), strict=True):
        yield Question(names[best], None, clip, about, worth)


class _Held:
    """What the people have now. They are numbered by their `row` in `pieces`."""

    def __init__(self, gallery: Gallery, pieces: pd.DataFrame, numbers: list[int]) -> None:
        observations, count = gallery.observations, len(numbers)
        self._gallery, self._count = gallery, count
        self.pieces = {about: pieces[pieces["about"] == about] for about in observations.profiles}
        self.profiles = {
            about: observations.profiles[about][own["clip"].to_numpy()].pooled(own["row"].to_numpy(), count)
            for about, own in self.pieces.items()
        }
        self.size: Floats = sum(
            (profiles.weight * profiles.reliability for profiles in self.profiles.values()), np.zeros(count)
        )
        # By clip, what a face or a voice counts for. Even a brief line is somebody's, while nobody can judge a blur.
        self.stake = {
            about: each.reliability**2 if about == "face" else np.ones(len(each))
            for about, each in observations.profiles.items()
        }
        self._speaking = np.nan_to_num(speaking_odds(observations.staging, gallery.identities.parameters))
        self._whose = {  # by clip; -1 for nobody's
            about: pd.Series(observations.piece[about])
            .map(own.groupby("piece")["row"].first())
            .fillna(-1)
            .to_numpy(int)
            for about, own in self.pieces.items()
        }
        self.rejected = [self._rejected(number) for number in numbers]

    def _rejected(self, number: int) -> dict[str, Ids]:
        """The tracks and turns of which the user said that they are not this person's."""
        no = self._gallery.ownership.claims[number].presence.no if self._gallery.person(number) else {}
        return {about: piece[no.get(about, [])] for about, piece in self._gallery.observations.piece.items()}

    def odds(self, profiles: dict[str, Profiles], speaking: Floats, refused: Floats | Mask) -> Floats:
        """For each row of `profiles` and each person: the odds that it is them, and not someone new."""
        calibrations, parameters = self._gallery.observations.calibrations, self._gallery.identities.parameters
        evidence = sum(
            calibrations[name].evidence(own.all_pairs(self.profiles[name])) for name, own in profiles.items()
        )
        comparable = sum(np.outer(own.weight, self.profiles[name].weight) for name, own in profiles.items()) > 0
        prior = comparable * np.sqrt(self.size) / parameters.strangers + speaking / parameters.in_scene
        return np.asarray(np.exp(np.clip(evidence / TEMPER, -50, 50, dtype=float)) * prior * (refused == 0))

    def beside(self, about: str, pieces: Ids) -> Floats:
        """For each of these tracks or turns and each person: the odds, from who speaks, that it goes with them."""
        row = pd.Index(pieces).get_indexer(pd.Index(self._gallery.observations.piece[about]))
        return self._speaking_between(about, row, len(pieces))

    def ties(self) -> Floats:
        """The same between people, where one has no face yet or the other no voice."""
        if len(self.profiles) < 2:
            return np.zeros((self._count, self._count))
        odds = self._speaking_between("voice", self._whose["voice"], self._count)
        odds *= np.outer(self.profiles["face"].weight, self.profiles["voice"].weight) == 0
        return np.asarray(odds + odds.T)

    def _speaking_between(self, about: str, row: Ids, rows: int) -> Floats:
        odds = np.zeros((rows + 1, self._count + 1))
        for other in self._whose.keys() - {about}:
            np.add.at(odds, (row, self._whose[other]), self._speaking)
        return odds[:-1, :-1]

    def refusals(self) -> Floats:
        """Between people: whether the user has told them apart, or one frame shows both."""
        apart = np.zeros((self._count, self._count))
        for about, own in self.pieces.items():
            pieces, rows = own["piece"].to_numpy(), own["row"].to_numpy()
            for row, no in enumerate(self.rejected):
                apart[row, rows[np.isin(pieces, no[about])] if len(no[about]) else []] = 1
        if "face" in self.pieces:
            one, other = self._whose["face"][self._gallery.observations.in_one_frame()]
            both_held = (one >= 0) & (other >= 0)
            apart[one[both_held], other[both_held]] = 1
        return apart + apart.T
