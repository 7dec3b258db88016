"""What the dashboard server tells a page's kernel about its visit. In JupyterLab there is no server, and all is default."""

import json
import os
import re
from dataclasses import asdict, dataclass

HEADER = "Personsearch-Visit"
"""The server writes this request header itself, and Voilà hands it to the kernel as an environment variable."""


@dataclass(frozen=True)
class Visit:
    """One page in one browser."""

    index: str | None = None  # the chosen collection
    models: str | None = None
    settings: str | None = None  # a settings file to start from
    visitor: bool = False

    def as_header(self) -> str:
        return json.dumps(asdict(self))


def current() -> Visit:
    return Visit(**json.loads(os.environ.get("HTTP_PERSONSEARCH_VISIT", "{}")))


def is_visitor() -> bool:
    """True on a class server, where no widget may take or show a path of the host, or write there."""
    return current().visitor


def without_host_paths(message: str) -> str:
    """For a visitor, `message` with the folders cut from every absolute path in it. For the owner, all of it."""
    return re.sub(r"""(?<![\w/:.])(?:[A-Za-z]:)?[/\\][^'"\n:]*[/\\]""", "", message) if is_visitor() else message
