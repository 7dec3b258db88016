"""Text as people save it and search it."""

import unicodedata
from pathlib import Path


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 with a byte order mark, or else Windows-1252. Every line ends in a line feed."""
    from bs4.dammit import UnicodeDammit

    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def folded(text: str) -> str:
    """Without capitals and accents, and with plain apostrophes, so that it is found however it is typed."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("’", "'"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
