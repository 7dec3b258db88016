"""A folder of people that tests may change, with a data folder of its own."""

import pytest
from archives import Archive

from personsearch.home import cache_folder


@pytest.fixture
def archive(footage, tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "cache").symlink_to(cache_folder())  # the models' faster forms take seconds to make
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path / "home"))
    return Archive(footage, tmp_path)
