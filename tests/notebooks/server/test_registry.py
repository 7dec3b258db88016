"""What the collection chooser lists."""

import pytest
from indexes import copy_clips, index

import personsearch as ps
from personsearch.home import data_folder
from personsearch_notebooks.server.registry import Registry


@pytest.fixture
def registry(cast, tmp_path, monkeypatch):
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path / "home"))
    return Registry(None, None, private=True)


def listed(registry, chosen="cast"):
    return sorted((choice["title"], choice["where"]) for choice in registry.choices(chosen) if choice["key"] != "cast")


def test_namesakes_say_where_they_are_and_dead_or_failed_entries_go(registry, cast, tmp_path):
    folders = [copy_clips(cast, [clip], tmp_path / str(clip) / "Videos") for clip in (0, 1)]
    paths = [index(folder, None, jobs=1)[0].path for folder in folders]
    (data_folder() / "broken-0123456789.psx").write_text("not an index")
    (tmp_path / "bad").mkdir()
    (tmp_path / "bad" / "bad.mp4").write_text("not a video")
    with pytest.raises(ps.InputError, match="No file could be indexed"):
        index(tmp_path / "bad", None, jobs=1)
    assert listed(registry) == [("Videos", str(folder)) for folder in folders]
    paths[0].unlink()
    assert listed(registry) == [("Videos", "")]
    failed = registry.add(tmp_path / "bad")
    failed.error = "No file could be indexed."
    assert listed(registry) == [("Videos", "")] and ("bad", "") in listed(registry, failed.key)


@pytest.mark.parametrize(
    ("source", "cause"), [("~Videos", "Did you mean ~/Videos"), ("a\0b", "not a path"), ("x" * 300, "no folder")]
)
def test_a_mistyped_path_is_explained(registry, source, cause):
    with pytest.raises(ps.InputError, match=cause):
        registry.add(source)
