"""A file that is opened once, for all that is read from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from personsearch.media.photo import Photo, read_photo
from personsearch.media.reader import Reader

Source = str | Path | Photo | Reader


@contextmanager
def opened(source: Source) -> Iterator[Photo | Reader]:
    """What a file holds. `probe` and `frames` take it in place of the path, one after the other.

    `sound` does not: a decoder that has been probed would fill in other noise where AAC leaves that to it.
    """
    if isinstance(source, Photo | Reader):
        yield source
    elif photo := read_photo(source):
        yield photo
    else:
        with Reader(source) as reader:
            yield reader
