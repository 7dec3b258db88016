"""Keeping a search and its saved person equal, while other searches and pages change that person too."""

from collections.abc import Container, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TypeVar

from personsearch.errors import InputError
from personsearch.features.queries import Query
from personsearch.identity import Presence
from personsearch.people.corrections import join
from personsearch.people.effects import counted
from personsearch.people.feedback import Feedback
from personsearch.people.names import clean
from personsearch.people.ownership import Ownership
from personsearch.people.placing import fingerprint
from personsearch.people.record import Person
from personsearch.people.saved import Saved

Value = TypeVar("Value")


def recall(saved: Saved, feedback: Feedback, person: str) -> Feedback:
    """`feedback` as that of the person with this id, with the examples and marks that the index has of them."""
    stored, start, own = saved.placing.said(person), feedback.start, feedback.own_clips
    given = {fingerprint(example): example for example in start.asked}  # the user may hold these very objects
    asked = dict.fromkeys([*(given.get(fingerprint(example), example) for example in stored.asked), *start.asked])
    verdicts = {clip: verdict for clip, verdict in stored.verdicts.items() if clip not in own}
    return replace(feedback, start=replace(stored, asked=tuple(asked), verdicts=verdicts | _only(start.verdicts, own)))


def refresh(saved: Saved, feedback: Feedback) -> Feedback:
    """`feedback` made equal to the index. Where others have had a later word, this search's leaves its rounds."""
    said = feedback.said
    assert said.person is not None
    stored = saved.placing.said(said.person)
    agreed = {clip for clip in feedback.own_clips if stored.verdicts.get(clip) == said.verdicts.get(clip)}
    rounds = tuple(
        replace(each, changes=_only(each.changes, agreed), interrupted=_only(each.interrupted, agreed))
        for each in feedback.rounds
    )
    kept = set(map(fingerprint, stored.asked))
    rounds = tuple(
        replace(each, dropped=tuple(query for query in each.dropped if fingerprint(query) not in kept))
        for each in rounds
    )
    asked = tuple(each for each in feedback.start.asked if each not in said.examples or fingerprint(each) in kept)
    feedback = Feedback(replace(feedback.start, asked=asked), rounds, _only(feedback.waiting, agreed))
    return recall(saved, feedback, said.person)


def store(saved: Saved, old: Feedback, new: Feedback, said_anew: Iterable[int] = ()) -> Feedback:
    """Write what differs from `old`, and the clips `said_anew`, as one step. Nothing else is touched."""
    before, now = old.said, new.said
    if now.person is None or saved.record.database.read_only:
        return new
    differing = (
        clip for clip in {**before.verdicts, **now.verdicts} if before.verdicts.get(clip) != now.verdicts.get(clip)
    )
    changes = {clip: now.verdicts.get(clip) for clip in [*said_anew, *differing]}
    dropped = [each for each in before.asked if isinstance(each, Query) and each not in now.asked]
    with saved.record.database.transaction():
        if not (person := saved.record.with_id(now.person)):
            raise InputError("This search's person has been forgotten or merged. Name the search again.")
        verb = "Mark" if any(changes.values()) or dropped else "Unmark"
        clips = counted(len(changes) + len(dropped), "clip")
        with saved.record.log.step(
            f"{verb} {clips} for {person.title}" if changes or dropped else f"Add to {person.title}"
        ):
            replaced = saved.placing.set_verdicts(person.id, changes)
            for query in dropped:
                saved.placing.remove_example(person.id, query)
            if added := [each for each in now.examples if each not in before.examples]:
                saved.placing.add_examples(person.id, added)
    # The search's own undo gives back to the others what this step replaced of theirs.
    theirs = {**new.start.verdicts, **_only(replaced, replaced.keys() & new.own_clips - old.own_clips)}
    return replace(new, start=replace(new.start, verdicts={clip: each for clip, each in theirs.items() if each}))


def already_saved(saved: Saved, presence: Presence, features: str, name: str) -> Person | None:
    """Whom a search has found, if that is a saved person who is not called `name`."""
    if not (people := saved.record.people()):
        return None
    claim = saved.claim_of_search(presence, None, features)
    ownership = Ownership([saved.claim(person, features) for person in people])
    for number, person in enumerate(people):
        if claim.lies_in(ownership.owned_by(number)) and not claim.was_told_apart(ownership.claims[number]):
            return None if person.title == name else person
    return None


def step(saved: Saved, name: str) -> AbstractContextManager[None]:
    name = clean(name)
    return saved.record.log.step(f"Add a search to {name}" if saved.record.called(name) else f"Save a search as {name}")


def save(saved: Saved, feedback: Feedback, name: str, same: Person | None) -> Feedback:
    """Add the search to the person of that name, who need not exist yet, within a `step`.

    `same` is who it is `already_saved` as. If they have no name, they take this one.
    """
    record, name, said = saved.record, clean(name), feedback.said
    person, same = record.called(name), record.with_id(same.id) if same else None
    if same and not same.name:
        if person:
            join(saved, same, person)
        else:
            person = record.put(replace(same, name=name))
    person = person or record.put(Person(name=name))
    stored = saved.placing.said(person.id).verdicts
    saved.placing.add_examples(person.id, said.examples)
    # If the search is this person's already, so are its marks, and another browser may have changed them.
    verdicts = {} if person.id == said.person else said.verdicts
    saved.placing.set_verdicts(person.id, verdicts)
    start = replace(feedback.start, verdicts={**feedback.start.verdicts, **_only(stored, verdicts)})
    return recall(saved, replace(feedback, start=start), person.id)


def _only(by_clip: Mapping[int, Value], clips: Container[int]) -> dict[int, Value]:
    return {clip: value for clip, value in by_clip.items() if clip in clips}
