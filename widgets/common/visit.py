"""What the dashboard server tells a page's kernel about its visit. In JupyterLab the defaults hold."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass

HEADER = "Personsearch-Visit"
"""The server writes this request header itself, and Voilà hands it to the kernel as an environment variable."""

FOLDERS_OF_A_PATH = re.compile(
    r"""
    (?<![\w/:.])      # not within a word, a relative path or an address
    (?:[A-Za-z]:)?    # a drive
    [/\\]             # the root
    (?:(?!:[ ]).)*    # anything short of a colon and a space
    [/\\]             # the last separator
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Visit:
    """One page in one browser."""

    index: str | None = None  # the chosen collection
    notes: Sequence[str] = ()  # what its indexing had to say
    models: str | None = None
    settings: str | None = None  # a settings file to start from
    scratch: str | None = None  # a folder that goes when the server stops
    visitor: bool = False

    def as_header(self, index: str | None, notes: Sequence[str]) -> str:
        return json.dumps(asdict(self) | {"index": index, "notes": [] if self.visitor else notes})


def current() -> Visit:
    return Visit(**json.loads(os.environ.get("HTTP_PERSONSEARCH_VISIT", "{}")))


def is_visitor() -> bool:
    """True on a class server, where no widget may take or show a path of the host, or write there.

    >>> from personsearch_widgets import is_visitor
    >>> is_visitor()
    False
    """
    return current().visitor


def without_folders(message: str) -> str:
    """`message` with the folders cut from every absolute path in it."""
    return FOLDERS_OF_A_PATH.sub("", message)
