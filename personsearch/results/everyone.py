"""Tables about the people of a gallery."""

import pandas as pd

from personsearch.errors import InputError
from personsearch.features.catalogue import Catalogue
from personsearch.identity import Presence
from personsearch.people.gallery import Gallery
from personsearch.people.saved import Saved
from personsearch.results.together import overlaps, presences


def pieces(catalogue: Catalogue, gallery: Gallery, number: int) -> pd.DataFrame:
    """One person's tracks and turns, the least typical first, and what was confirmed last."""
    own = gallery.pieces_of(number)
    own = own.assign(is_confirmed=own["score"] == 1).sort_values(["is_confirmed", "merit"], ignore_index=True)
    times = pd.DataFrame(map(catalogue.extent, own["clip"], own["about"]), columns=["start", "end"])
    files = catalogue.clips["file"].array.take(own["clip"].to_numpy())
    return own.join(times).assign(file=files)[["clip", "about", "file", "start", "end", "score"]]


def together(gallery: Gallery, one: int, other: int, on_screen: bool, within: float) -> pd.DataFrame:
    rows = presences(gallery, on_screen, everyone=True)
    first, second = (rows[rows["person"] == gallery.titles[number]] for number in (one, other))
    return overlaps(first, second, within)


def totals(gallery: Gallery, everyone: bool = False) -> pd.DataFrame:
    """By `person`, in the gallery's order, and by `file`: the seconds `seen` and `heard`."""
    rows = gallery.seconds.reset_index()
    rows = rows.assign(place=gallery.people.index.get_indexer(pd.Index(rows["person"]))).sort_values(["place", "file"])
    return gallery.titled(rows, everyone)[["person", "file", "seen", "heard"]]


def named(saved: Saved) -> dict[str, Presence]:
    """By name, where everyone is who has one and is not hidden."""
    people = [person for person in saved.record.people() if person.name and not person.hidden]
    if not people:
        raise InputError("Nobody has been named in this collection yet, or all who have are hidden.")
    found = saved.presences()
    return {person.title: found[person.id] for person in sorted(people, key=lambda person: person.title.casefold())}
