"""Names as users type them, and the labels of those who have none."""

import re
import unicodedata
from collections.abc import Container, Iterable
from itertools import count

from personsearch.errors import InputError

LONGEST_NAME = 200
MOST_LISTED = 20  # names in a message


def clean(name: str) -> str:
    """With single spaces, and each accent as part of its letter."""
    cleaned = " ".join(unicodedata.normalize("NFC", name).split()) if isinstance(name, str) else ""
    if not 0 < len(cleaned) <= LONGEST_NAME:
        raise InputError(f"A name is text of 1 to {LONGEST_NAME} characters.")
    if any(unicodedata.category(letter) == "Cs" for letter in cleaned):  # as bytes in another encoding become
        raise InputError(f"The name {cleaned!a} has a character that is not valid text. Type it again.")
    return cleaned


def namesake(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is, or differs from only in capitals, accents, spaces and punctuation."""
    alike = [other for other in known if _letters(other) == _letters(name)]
    return name if name in alike else next(iter(alike), None)


def _letters(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name.casefold())
    return "".join(letter for letter in plain if letter.isalnum()) or name


def is_label(name: str) -> bool:
    return bool(re.fullmatch(r"Person \d+", name))


def free_label(taken: Container[str], first: int = 1, step: int = 1) -> str:
    return next(label for number in count(first, step) if (label := f"Person {number}") not in taken)


def free_name(name: str, taken: Container[str]) -> str:
    """The name, or for a second person of that name, "Ada (2)"."""
    numbered = (f"{name[: LONGEST_NAME - len(f' ({number})')]} ({number})" for number in count(2))
    return name if name not in taken else next(other for other in numbered if other not in taken)


def nobody_called(name: str, known: Iterable[str]) -> InputError:
    listed = ", ".join([*known][:MOST_LISTED])
    return InputError(f"Nobody is called {name!r} in this collection." + (f" It knows: {listed}." if listed else ""))


def several(names: list[str]) -> str:
    return " and ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} others"
