"""Tables about the people of a gallery."""

import pandas as pd

from personsearch.errors import InputError
from personsearch.features.catalogue import Catalogue
from personsearch.paths import PathLike
from personsearch.people.gallery import Gallery
from personsearch.people.saved import Saved
from personsearch.results import appearances
from personsearch.results.together import overlaps


def pieces(catalogue: Catalogue, gallery: Gallery, number: int) -> pd.DataFrame:
    """One person's tracks and turns, the least typical first, and what was confirmed last."""
    own = gallery.pieces_of(number)
    own = own.assign(is_confirmed=own["score"] == 1).sort_values(["is_confirmed", "merit"], ignore_index=True)
    times = pd.DataFrame(map(catalogue.extent, own["clip"], own["about"]), columns=["start", "end"])
    files = catalogue.clips["file"].array.take(own["clip"].to_numpy())
    return own.join(times).assign(file=files)[["clip", "about", "file", "start", "end", "score"]]


def together(gallery: Gallery, one: int, other: int, on_screen: bool, within: float) -> pd.DataFrame:
    rows = gallery.timeline(everyone=True)
    rows = rows[rows["seen"]] if on_screen else rows
    first, second = (rows[rows["person"] == gallery.titles[number]] for number in (one, other))
    return overlaps(first, second, within)


def named(catalogue: Catalogue, saved: Saved, threshold: float, file: PathLike | None) -> dict[str, pd.DataFrame]:
    """By name, the appearances of everyone who has one and is not hidden."""
    people = [person for person in saved.record.people() if person.name and not person.hidden]
    if not people:
        raise InputError("Nobody has been named in this collection yet, or all who have are hidden.")
    allowed, presences = catalogue.within(file), saved.presences()
    return {
        person.title: appearances.of(saved.contents, presences[person.id], threshold, allowed)
        for person in sorted(people, key=lambda person: person.title.casefold())
    }
