"""What a user says of a clip, and the one rule for how a new word changes what was said before."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

from personsearch.features.queries import Query
from personsearch.identity.cast import OTHER

ABOUT = ("clip", "face", "voice", "both")


class Verdict(NamedTuple):
    """Whether the person is in a clip at all, whether its face is theirs, and its voice. None was not said."""

    clip: bool | None = None
    face: bool | None = None
    voice: bool | None = None

    @classmethod
    def on(cls, about: str, relevant: bool | None) -> "Verdict":
        """One word alone. `about` is one of ABOUT."""
        return cls(None, relevant, relevant) if about == "both" else cls(**{about: relevant})

    @property
    def relevant(self) -> bool:
        return any(self)

    @property
    def words(self) -> dict[str, bool]:
        """What was said, by what it was about."""
        return {about: relevant for about, relevant in self._asdict().items() if relevant is not None}

    def after(self, about: str, relevant: bool, is_confirmed: Callable[[str], bool]) -> "Verdict":
        """With a later word, which replaces the earlier one on the same thing and leaves the rest standing.

        So a no to the face of a clip that had a yes keeps the voice, if `is_confirmed` says that the yes meant it too.
        """
        if about not in OTHER:
            return Verdict.on(about, relevant)
        other = self.words.get(OTHER[about])
        if other is None and self.clip is False:
            other = False
        if other is None and not relevant and is_confirmed(OTHER[about]):
            other = True
        is_still_in_clip = self.clip and relevant
        return Verdict(clip=is_still_in_clip or None, **{about: relevant, OTHER[about]: other})

    def joined(self, other: "Verdict") -> "Verdict":
        """Of two verdicts of which neither is the later, as when two people or two clips become one. A yes wins."""
        words = {
            about: self.words.get(about) or other.words.get(about, relevant) for about, relevant in self.words.items()
        }
        joined = Verdict(**(other.words | words))
        return joined._replace(clip=joined.clip or None) if joined.relevant else joined


Changes = Mapping[int, Verdict | None]  # by clip; None takes its marks away


class Word(NamedTuple):
    """A yes or a no that has just been said. `about` is one of ABOUT."""

    clip: int
    about: str
    relevant: bool


def changes_from(
    words: Iterable[Word], verdicts: Mapping[int, Verdict], is_confirmed: Callable[[int, str], bool]
) -> dict[int, Verdict]:
    """The new verdicts of the clips that `words` are about. Searches and corrections all mark through this."""
    changes: dict[int, Verdict] = {}
    for clip, about, relevant in words:
        earlier = changes.get(clip) or verdicts.get(clip) or Verdict()
        changes[clip] = earlier.after(about, relevant, partial(is_confirmed, clip))
    return changes


@dataclass(frozen=True)
class Said:
    """All that has been said of one person, in a collection's clip ids.

    asked:     the examples, as clips or from outside, also those that were marked no since
    verdicts:  by clip, in the order of marking
    confirmed: faces and voices that got a yes, and whose clips have left the collection
    rejected:  the same with a no
    person:    the id of the saved person, if there is one
    """

    asked: tuple[int | Query, ...] = ()
    verdicts: Mapping[int, Verdict] = field(default_factory=dict)
    confirmed: tuple[Query, ...] = ()
    rejected: tuple[Query, ...] = ()
    person: str | None = None

    @cached_property
    def examples(self) -> list[int | Query]:
        """A no to an example takes it out."""
        rejected = set(self.marked(False))
        return [example for example in self.asked if example not in rejected]

    @property
    def example_clips(self) -> list[int]:
        return [example for example in self.examples if isinstance(example, int)]

    def marked(self, relevant: bool) -> list[int]:
        return [clip for clip, verdict in self.verdicts.items() if verdict.relevant == relevant]
