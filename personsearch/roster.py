"""The people of a collection, named or not."""

from functools import cached_property

import pandas as pd

from personsearch import export
from personsearch.clips import Clips, PathLike
from personsearch.errors import InputError
from personsearch.gallery import Gallery
from personsearch.retrieval import Settings
from personsearch.search import Search
from personsearch.turns import speaker_turns


class Roster(Clips):
    """The part of a `Collection` that is about everyone in it."""

    def gallery(self, features: str | None = None) -> pd.DataFrame:
        """Everyone found, without labels, the longest seen first.

        A row has a `clip` to search from, the `count` of their `clips`, the `person` (a name if they are `named`, or
        else "Person 1" and so on), and the seconds for which they are `seen` and `heard`.

        >>> best = collection.gallery().iloc[0]
        >>> collection.search(int(best["clip"])).query in best["clips"]
        True
        """
        return self._everyone(features).table()

    def timeline(self, features: str | None = None) -> pd.DataFrame:
        """When everyone is seen or heard, named or not. `person` is as in `gallery()`.

        The other columns are those of `Search.appearances`: `file`, `start` and `end` in seconds, `seen`, `heard`,
        `score`, `status` and `clip`.

        >>> list(collection.timeline().columns[:6])
        ['file', 'start', 'end', 'person', 'seen', 'heard']
        """
        return self._everyone(features).timeline()

    def _search_for(self, name: str, features: str | None = None) -> Search:
        return Search(self, [], "both", features, Settings(), name)

    def _everyone(self, features: str | None) -> Gallery:
        features = self.descriptors.choose(features)
        named = {name: self._search_for(name, features).presence for name in self.names}
        return Gallery(self.contents, self.descriptors.identities(self.space(features)), named)

    @cached_property
    def turns(self) -> pd.DataFrame:
        """The stretches of speech by one speaker: `file`, `start` and `end` in seconds, and `speaker`.

        Turns may overlap. A speaker has one label throughout the collection.

        >>> list(collection.turns)
        ['file', 'start', 'end', 'speaker']
        """
        if self.features == "custom":
            raise InputError("A collection made from vectors has no recordings.")
        return speaker_turns(self.contents, self.descriptors.identities(self.space()).cast())

    @property
    def names(self) -> list[str]:
        """The people saved in the index, in the order of the alphabet.

        >>> collection.search(0).save("Ada")
        >>> collection.names
        ['Ada']
        """
        return self.people.names()

    def rename(self, name: str, new_name: str) -> None:
        """Give a saved person another name, which nobody else has.

        >>> collection.search(0).save("Ada")
        >>> collection.rename("Ada", "Ada L.")
        """
        self.people.rename(name, new_name)

    def merge(self, name: str, into: str) -> None:
        """Make one saved person of two, with the examples and marks of both.

        >>> collection.search(0).save("Ada"), collection.search(1).save("Ada L.")
        (None, None)
        >>> collection.merge("Ada", into="Ada L.")
        """
        self.people.merge(name, into)

    def forget(self, name: str) -> None:
        """Erase the name, with its marks and examples, from the index.

        >>> collection.search(0).save("Ada")
        >>> collection.forget("Ada")
        """
        self.people.forget(name)

    def export(self, format: str, threshold: float = 0.5, file: PathLike | None = None) -> str:
        """The appearances of every named person, as text: `csv`, `json`, `vtt` or `otio`. See `Search.appearances`.

        >>> collection.search(0).save("Ada")
        >>> collection.export("csv").splitlines()[0]
        'name,file,start,end,seen,heard,score,status'
        """
        if not self.names:
            raise InputError("Nobody has been named in this collection yet. Name a search's person first.")
        found = {name: self._search_for(name).appearances(threshold, file=file) for name in self.names}
        return export.write(found, self.recordings, format)
