"""The large scripts of a page, in few requests, and kept by the browser from one page to the next."""

import gzip
import hashlib
import re
from functools import cache
from pathlib import Path

from tornado import web


@cache
def bundle(entry: Path) -> bytes:
    """A script, after the webpack chunks that it names: it finds them loaded, and saves some sixty requests."""
    script = entry.read_bytes()
    numbers = sorted({number.decode() for number in re.findall(rb"\b\w\.e\((\d+)\)", script)})
    chunks = [path for number in numbers for path in entry.parent.glob(f"{number}.*js")]
    return b"\n;".join([*(path.read_bytes() for path in chunks), script])


def version(entry: Path) -> str:
    """Changes when the script is installed anew."""
    return hashlib.sha256(f"{entry} {entry.stat().st_mtime_ns}".encode()).hexdigest()[:12]


@cache
def _compressed(entry: Path) -> bytes:
    return gzip.compress(bundle(entry), 4)


class Script(web.RequestHandler):
    """One `entry`, at an address that holds its version. It is compressed only for a class, which has a network."""

    def initialize(self, entry: Path) -> None:
        self.entry = entry

    def compute_etag(self) -> None:
        return None

    def get(self) -> None:
        compress = self.settings["visit"].visitor and "gzip" in self.request.headers.get("Accept-Encoding", "")
        self.set_header("Content-Type", "text/javascript; charset=UTF-8")
        self.set_header("Cache-Control", "max-age=31536000, immutable")
        self.set_header("Vary", "Accept-Encoding")
        if compress:
            self.set_header("Content-Encoding", "gzip")
        self.finish(_compressed(self.entry) if compress else bundle(self.entry))
