"""Any order of saving, correcting, undoing and changing files, from two open collections, against a plain model."""

import random
from copy import deepcopy
from dataclasses import dataclass, field

import pytest
from archives import clips_in, face_in, has_one_owner_each, seen, title_of
from indexes import remux, trim

from personsearch.people import Question

ACTIONS = [
    *["save_photo", "save_clip", "rename", "remove_name", "merge", "hide", "take_out", "answer", "mark", "forget"],
    *["undo", "undo", "undo", "redo", "redo", "tag", "trim", "add_stranger", "reopen"],
]


@dataclass
class Someone:
    """`actors` are the true people who count as them, less the takes that were `taken_out`."""

    name: str | None
    actors: set[str]
    hidden: bool = False
    taken_out: set[str] = field(default_factory=set)


class Machine:
    """Each action changes the index through one of two collections, and `people` likewise, if it can."""

    def __init__(self, archive, seed):
        self.archive, self.chance, self.turn = archive, random.Random(seed), 0
        self.takes, self.strangers = {f"{actor}{take}" for actor in "abcd" for take in range(3)}, ["e", "f"]
        first = archive.add(" ".join(self.takes)).index()
        self.open = [first, archive.load(first)]
        self.people = [Someone(None, {actor}) for actor in "abcd"]
        self.earlier, self.later = [], []

    def takes_of(self, someone):
        return {take for take in self.takes if take[0] in someone.actors} - someone.taken_out

    def pick(self, count=1, wanted=lambda someone: True):
        """People whom the collection can see. One that was opened before a stranger came does not know them."""
        shown = set().union(*seen(self.collection).values())
        known = [someone for someone in self.people if self.takes_of(someone) <= shown and wanted(someone)]
        return self.chance.sample(known, count) if len(known) >= count else [None] * count

    def title(self, someone):
        return title_of(self.collection, min(self.takes_of(someone)))

    def run(self, action):
        self.turn += 1
        self.collection, before = self.chance.choice(self.open), deepcopy(self.people)
        if getattr(self, action)():  # it was a step
            self.earlier.append(before)
            self.later.clear()

    def check(self):
        collection = self.archive.load(self.collection)
        gallery, found = collection.gallery(everyone=True).set_index("person"), seen(collection)
        actual = {
            frozenset(takes): (person if gallery["named"][person] else None, gallery["hidden"][person])
            for person, takes in found.items()
            if takes - {take for someone in self.people for take in someone.taken_out}
        }
        assert actual == {frozenset(self.takes_of(each)): (each.name, each.hidden) for each in self.people}
        assert collection.names == sorted(each.name for each in self.people if each.name)
        assert has_one_owner_each(collection)

    def save(self, query):
        (someone,) = self.pick(wanted=lambda each: not each.name and not each.hidden and not each.taken_out)
        if someone:
            someone.name = f"Name {self.turn:02}"
            self.collection.search(query(someone)).save(someone.name)
        return someone

    def save_photo(self):
        return self.save(lambda someone: self.archive.photo(min(someone.actors)))

    def save_clip(self):
        return self.save(lambda someone: face_in(self.collection, min(self.takes_of(someone))))

    def rename(self):
        (someone,) = self.pick()
        title, someone.name = self.title(someone), f"Name {self.turn:02}"
        return self.collection.rename(title, someone.name)

    def remove_name(self):
        (someone,) = self.pick(wanted=lambda each: each.name)
        if someone:
            self.collection.remove_name(someone.name)
            someone.name = None
        return someone

    def merge(self):
        someone, heir = self.pick(2, lambda each: not each.hidden)
        if someone:
            self.collection.merge(self.title(someone), into=self.title(heir))
            heir.name = heir.name or someone.name
            heir.actors, heir.taken_out = heir.actors | someone.actors, heir.taken_out | someone.taken_out
            self.people.remove(someone)
        return someone

    def hide(self):
        (someone,) = self.pick()
        someone.hidden = not someone.hidden
        return self.collection.hide(self.title(someone), someone.hidden)

    def take_out(self):
        (someone,) = self.pick(wanted=lambda each: not each.taken_out)
        if someone:
            title, take = self.title(someone), self.chance.choice(sorted(self.takes_of(someone)))
            pieces = self.collection.pieces(title).query("about == 'face'")
            theirs = set(pieces["clip"]) & set(clips_in(self.collection, take))
            self.collection.take_out(title, theirs, "face", lookalikes=False)
            someone.taken_out.add(take)
        return someone

    def is_step(self, change):
        """For what leaves the model as it is, and may have been said before."""
        last = self.collection.people.last_step
        change()
        return self.collection.people.last_step != last

    def answer(self):
        one, other = self.pick(2)
        return one and self.is_step(lambda: self.collection.answer(Question(self.title(one), self.title(other)), False))

    def mark(self):
        (someone,) = self.pick(wanted=lambda each: each.name)
        if someone:
            clip = face_in(self.collection, self.chance.choice(sorted(self.takes_of(someone))))
            return self.is_step(lambda: self.collection.search(name=someone.name).mark([clip], about="face"))
        return False

    def forget(self):
        """Someone who is not in the recordings, which must leave everyone else and their steps as they are."""
        if "f" in self.strangers:
            self.collection.search(self.archive.photo("f")).save("Passer-by")
            self.collection.forget("Passer-by")
            self.later.clear()

    def undo(self):
        assert bool(self.collection.undo()) == bool(self.earlier)
        self.walk(self.earlier, self.later)

    def redo(self):
        assert bool(self.collection.redo()) == bool(self.later)
        self.walk(self.later, self.earlier)

    def walk(self, source, target):
        if source:
            target.append(self.people)
            self.people = source.pop()

    def files(self, count):
        return self.chance.sample(sorted(self.archive.videos.iterdir()), count)

    def tag(self):
        for file in self.files(4):
            remux(file, file.with_stem(f"{file.stem[:2]} {self.turn}"), str(self.turn))
        self.archive.index()

    def trim(self):
        for file in self.files(2):
            trim(file, file, 0.37)
        self.archive.index()

    def add_stranger(self):
        actor = self.strangers.pop(0)
        self.takes |= (new := {f"{actor}{take}" for take in range(5)})  # the longest seen, who takes the first label
        self.archive.add(" ".join(new)).index()
        for people in [self.people, *self.earlier, *self.later]:
            people.append(Someone(None, {actor}))

    def reopen(self):
        self.open[self.open.index(self.collection)] = fresh = self.archive.load(self.collection)
        fresh.gallery()


@pytest.mark.filterwarnings("ignore:.*Besides")
@pytest.mark.parametrize("seed", range(3))
def test_the_people_are_those_of_the_model_after_every_action(archive, seed):
    machine = Machine(archive, seed)
    for collection in machine.open:
        collection.gallery()
    for action in machine.chance.sample(ACTIONS * 2, 2 * len(ACTIONS)):
        print(action)  # pytest shows the way to a failure
        machine.run(action)
        machine.check()
