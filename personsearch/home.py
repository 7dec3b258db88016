"""Where personsearch keeps what the user did not place. `PERSONSEARCH_HOME` moves both folders."""

import os
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """For what can be made again: the synthetic cast, downloaded models and their faster forms."""
    return _folder("cache", platformdirs.user_cache_path("personsearch"))


def data_folder() -> Path:
    """For what cannot: indexes, with the names and marks in them."""
    return _folder("data", platformdirs.user_data_path("personsearch"))


def _folder(name: str, usual: Path) -> Path:
    home = os.environ.get("PERSONSEARCH_HOME")
    folder = Path(home).expanduser() / name if home else usual
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder.resolve()
