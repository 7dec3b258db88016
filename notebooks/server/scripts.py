"""The large scripts of a page, in few requests, and kept by the browser from one page to the next."""

import gzip
import hashlib
import re
from pathlib import Path

from tornado import web

from personsearch_widgets.common import assets

GZIP_LEVEL = 4
VERSION_DIGITS = 12  # hexadecimal
CHUNK_REQUEST = rb"\.e\((\d+)\)"  # how a webpack script asks for a chunk, by its number


def bundle(entry: Path) -> bytes:
    """A script, after the webpack chunks that it names: it finds them loaded, and saves some sixty requests."""
    script = entry.read_bytes()
    numbers = sorted({number.decode() for number in re.findall(CHUNK_REQUEST, script)})
    chunks = [path for number in numbers for path in entry.parent.glob(f"{number}.*js")]
    return b"\n;".join([*(path.read_bytes() for path in chunks), script])


def version(entry: Path) -> str:
    """Changes when the script is installed anew."""
    return hashlib.sha256(f"{entry} {entry.stat().st_mtime_ns}".encode()).hexdigest()[:VERSION_DIGITS]


def route(address: str, entry: Path, compress: bool) -> tuple[str, type["Script"], dict[str, bytes | None]]:
    """For `entry` at an `address` that holds its version. To `compress` it pays only across a network."""
    script = bundle(entry)
    compressed = gzip.compress(script, GZIP_LEVEL) if compress else None
    return re.escape(address), Script, {"plain": script, "compressed": compressed}


class Guards(web.RequestHandler):
    """The widgets' guards as a plain script, which runs before any widget starts."""

    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=UTF-8")
        self.finish(f"{{{assets.script('common/guards.js').replace('export ', '')}\nguardPage();}}")


class Script(web.RequestHandler):
    def initialize(self, plain: bytes, compressed: bytes | None) -> None:
        self.plain, self.compressed = plain, compressed

    def compute_etag(self) -> None:
        """The version in the address does its job."""

    def get(self) -> None:
        self.set_header("Content-Type", "text/javascript; charset=UTF-8")
        self.set_header("Cache-Control", "max-age=31536000, immutable")
        self.set_header("Vary", "Accept-Encoding")
        if self.compressed and "gzip" in self.request.headers.get("Accept-Encoding", ""):
            self.set_header("Content-Encoding", "gzip")
            self.finish(self.compressed)
        else:
            self.finish(self.plain)
