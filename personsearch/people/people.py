"""The people of a collection, named or not, and the user's corrections to them."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import pandas as pd

from personsearch.errors import InputError
from personsearch.features.descriptors import BUILT_IN
from personsearch.people import erasing, names
from personsearch.people.corrections import Corrections
from personsearch.people.effects import Change, moved
from personsearch.people.gallery import Gallery
from personsearch.people.log import Step
from personsearch.people.names import clean, nobody_called, several
from personsearch.people.ownership import among
from personsearch.people.questions import Question, doubts
from personsearch.people.record import Person
from personsearch.people.saved import Saved
from personsearch.tables import printable


class People:
    """A `Collection` hands its calls about people on to this, and has their documentation.

    A `title` is a name, or a label such as "Person 3". Each change is one step of the log.
    """

    def __init__(self, saved: Saved) -> None:
        self.saved, self._record = saved, saved.record
        self._shown: Gallery | None = None  # the one from which the user has their labels

    def gallery(self, features: str | None = None) -> Gallery:
        """To show to the user, whose labels will then mean these people."""
        gallery = self.saved.gallery(features)
        if self.saved.descriptors.choose(features) == self.saved.descriptors.choose(None):
            self._shown = gallery
        return gallery

    def find(self, *titles: str) -> tuple[Gallery, list[int]]:
        """The gallery as it is now, and the numbers of these different people in it."""
        gallery = self.saved.gallery()
        numbers = [self._number(gallery, clean(title)) for title in titles]
        if len(set(numbers)) < len(numbers):
            raise InputError(f"That takes two people, but both are {clean(titles[-1])}.")
        return gallery, numbers

    def _number(self, gallery: Gallery, title: str) -> int:
        """Another process may have more files, and have saved a label for someone else than this one has shown."""
        shown = self._shown = self._shown or gallery
        now, then = gallery.number(title), shown.number(title)
        if then is not None and not shown.people["named"][then] and not _is_same(shown, then, gallery, now):
            group = then - len(shown.saved) + len(gallery.saved)
            if shown.person(then) is None and group in gallery.people.index:
                return group
            if now is not None:
                raise InputError(f"{title} has come to mean someone else. Look at the gallery again.")
        if now is None:
            raise nobody_called(title, gallery.people["person"])
        return now

    def saved_as(self, title: str) -> Person:
        """The saved person whom the user means."""
        person = self._record.called(title)
        if (person and (person.name or self._shown is None)) or not names.is_label(clean(title)):
            return self._record.find(title)
        gallery, (number,) = self.find(title)
        if person := gallery.person(number):
            return person
        raise InputError(f"{clean(title)} is not saved yet. Give them a name first.")

    @property
    def titles(self) -> list[str]:
        """Of those who are saved, with a name or without."""
        return [person.title for person in self._record.people()]

    def namesake(self, name: str) -> str | None:
        """The saved title that `name` is, or differs from only in capitals, accents, spaces and punctuation."""
        return names.namesake(clean(name), self.titles)

    def is_hidden(self, title: str) -> bool:
        return self._record.find(title).hidden

    def saved_in(self, clip: int) -> str | None:
        """The title of the saved person who has the clip's face, or its voice if it has no face."""
        gallery = self.saved.gallery()
        there = gallery.pieces_at([clip]).sort_values("about")[:1]
        owners = gallery.pieces["person"][among(gallery.pieces, there)]
        return next((person.title for number in owners if (person := gallery.person(number))), None)

    def doubles_of(self, title: str) -> list[str]:
        """The other saved people who seem to be this one."""
        return self.saved.gallery().doubles_of(title)

    def portrait(self, title: str) -> bytes:
        """A JPEG from a saved person's examples, for someone who is not in the recordings. Empty if there is none."""
        examples = (mark for mark in self._record.marks(self._record.find(title).id) if mark.is_example)
        descriptions = map(self._record.description, examples)
        return next((each.poster for each in descriptions if each and each.poster), b"")

    def questions(self) -> list[Question]:
        return doubts(self.gallery())

    @property
    def last_step(self) -> Step | None:
        """What `undo` would take back."""
        return self._record.log.last

    @property
    def next_step(self) -> Step | None:
        """What `redo` would do again."""
        return self._record.log.next

    def undo(self, expected: Step | None = None) -> str | None:
        """A page gives the step that it shows as `expected`, so that it never undoes another's."""
        with self._record.database.transaction():
            _check_is_current(expected, self.last_step, "undone")
            step = self._record.log.undo()
        return step.what if step else None

    def redo(self, expected: Step | None = None) -> str | None:
        with self._record.database.transaction():
            _check_is_current(expected, self.next_step, "done again")
            step = self._record.log.redo()
        return step.what if step else None

    def rename(self, title: str, name: str) -> Change:
        title, name = clean(title), clean(name)
        what = f"Name {title} as {name}"

        def check_is_free(is_taken: object) -> None:
            if is_taken:
                raise InputError(f"Someone is already called {name!r}. Merge the two if they are one person.")

        with self._record.log.step(what):  # someone who has a name needs no gallery, unless they are to get a label
            if (person := self._record.called(title)) and person.name and not names.is_label(name):
                check_is_free(self._record.called(name) and name != title)
                self._record.put(replace(person, name=name))
                return Change(what)

        def correct(corrections: Corrections, number: int) -> None:
            if corrections.gallery.titles[number] != name:
                check_is_free(corrections.gallery.number(name) is not None)
                self._record.put(replace(corrections.keep(number), name=name))

        return self._correct(what, [title], correct, becomes=name)

    def remove_names(self, named: Sequence[str]) -> Change:
        with self._record.log.step(what := f"Remove the name {several([*map(clean, named)])}"):
            for person in map(self._record.find, named):
                if not person.name:
                    raise InputError(f"{person.title} has no name to remove.")
                gallery = self.saved.gallery()
                sees_everyone = not self.saved.contents.origin and self.saved.reading().features in BUILT_IN
                if sees_everyone and gallery.pieces_of(gallery.titles.index(person.title)).empty:
                    self._record.remove(person)  # nobody could tell who they were
                else:
                    is_free = person.label and person.label not in gallery.titles
                    self._record.put(replace(person, name=None, label=person.label if is_free else gallery.new_label()))
        return Change(what)

    def merge(self, titles: Sequence[str], into: str) -> Change:
        named = self._record.names()
        kept, *others = sorted([clean(title) for title in [into, *titles]], key=lambda title: title not in named)

        def correct(corrections: Corrections, into: int, *numbers: int) -> None:
            corrections.merge(numbers, into)

        return self._correct(f"Merge {several(others)} into {kept}", [kept, *others], correct, becomes=kept)

    def hide(self, titles: Sequence[str], hidden: bool) -> Change:
        def correct(corrections: Corrections, *numbers: int) -> None:
            corrections.hide(numbers, bool(hidden))

        return self._correct(f"{'Hide' if hidden else 'Show'} {several([*map(clean, titles)])}", titles, correct)

    def take_out(
        self, title: str, clips: Sequence[int], about: str | None, to: str | None, lookalikes: bool = True
    ) -> Change:
        title, to = clean(title), to and clean(to)

        def correct(corrections: Corrections, number: int) -> pd.DataFrame:
            gallery, own = corrections.gallery, corrections.gallery.pieces_of(number)
            pieces = gallery.pieces_at(clips, about)
            pieces = pieces[among(pieces, own)]
            if missing := set(clips) - set(pieces["clip"]):
                raise InputError(f"Clip {min(missing)} has no {about or 'face or voice'} of {title}.")
            if pieces.empty:
                raise InputError("Give at least one clip to take out.")
            if to is None:
                corrections.refuse(number, pieces)
            elif to and (gallery.number(to) is not None or (names.is_label(to) and self._was_shown(to))):
                _, (_, other) = self.find(title, to)
                corrections.give(corrections.keep(other), pieces)
            else:
                person = Person(name=to) if to else Person(label=gallery.new_label())
                corrections.give(self._record.put(person), pieces)
            if not lookalikes:
                corrections.hold(number, own[~among(own, pieces)])
            return pieces

        return self._correct(f"Take a stranger out of {title}" + (f", to {to}" if to else ""), [title], correct)

    def answer(self, question: Question, same: bool) -> Change:
        title, clip, about = question.person, question.clip, question.about
        if question.other and same:
            return self.merge([question.other], into=title)
        if question.other:
            return self._correct(f"Tell {question.other} from {title}", [title, question.other], Corrections.separate)
        assert clip is not None

        def correct(corrections: Corrections, number: int) -> pd.DataFrame:
            pieces = corrections.gallery.pieces_at([clip], about)
            if same:
                corrections.give(corrections.keep(number), pieces)
            else:
                corrections.refuse(number, pieces)
            return pieces

        return self._correct(f"Say that a {about} is{'' if same else ' not'} {title}’s", [title], correct)

    def forget(self, title: str) -> str:
        """Returns what there is to say of other indexes."""
        self._record.check_is_writable()
        # Someone whose saving was undone, or who went with their name, is still in the steps.
        removed = [] if self._record.called(title) else self._record.log.once_called(clean(title))
        people = [Person(id, clean(title)) for id in removed] or [self.saved_as(title)]
        return "\n".join(line for person in people for line in self._forget(person))

    def _forget(self, person: Person) -> list[str]:
        plan = erasing.plan_to_forget(self.saved, person)
        elsewhere = [*(f"Forgotten there too. {removal}" for removal in plan.removals[1:]), *plan.notes]
        plan.carry_out()
        return list(map(printable, elsewhere))

    def erase(self, title: str, confirm: Callable[[str], bool]) -> None:
        self._record.check_is_writable()
        person = self.saved_as(title)
        plan = erasing.plan_to_erase(self.saved, person)
        if not confirm(printable(f"About to erase {clean(title)} for good.") + f"\n{plan}"):
            raise InputError("Nothing was erased.")
        if plan.is_outdated:  # indexing went on while the user read it
            plan = erasing.plan_to_erase(self.saved, self._record.find(person.title))
        plan.carry_out()

    def _was_shown(self, title: str) -> bool:
        return self._shown is not None and self._shown.number(title) is not None

    def _correct(
        self, what: str, titles: Sequence[str], correct: Callable[..., pd.DataFrame | None], becomes: str | None = None
    ) -> Change:
        """One step, in which `correct` gets the `Corrections` and the numbers of these people.

        It returns the pieces that it was asked to move, if any. `becomes` is what all these people are called after.
        """
        if not self._record.database.read_only:
            self.saved.gallery()  # the long part, before the index is locked
        with self._record.log.step(what):
            before, numbers = self.find(*titles)
            asked = correct(Corrections(self.saved, before), *numbers)
        renamed = {before.titles[number]: becomes for number in numbers} if becomes else {}
        return Change(what, moved(before, self.saved.gallery(), before.pieces[:0] if asked is None else asked, renamed))


def _is_same(earlier: Gallery, then: int, later: Gallery, now: int | None) -> bool:
    if now is None:
        return False
    one, other = earlier.person(then), later.person(now)
    return bool(one and other and one.id == other.id) or bool(
        among(later.pieces_of(now), earlier.pieces_of(then)).any()
    )


def _check_is_current(expected: Step | None, step: Step | None, done: str) -> None:
    if expected and (step is None or step.number != expected.number):
        raise InputError(f"Something was changed elsewhere since, so nothing was {done}. See the last change.")
