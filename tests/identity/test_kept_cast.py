"""A large index keeps its people. Here a few clips count as large."""

import shutil

import numpy as np
import pytest

import personsearch as ps
from personsearch import sizes
from personsearch.identity import grouping, kept_cast


@pytest.fixture(autouse=True)
def linked(monkeypatch):
    """How many tracks or turns each linkage was given."""
    counts, link = [], grouping.link
    monkeypatch.setattr(
        grouping, "link", lambda pieces, new, *rest: counts.append(new.sum()) or link(pieces, new, *rest)
    )
    monkeypatch.setattr(sizes, "GROUPED_AT_ONCE", 5)
    return counts


def groups(collection):
    return sorted(sorted(collection.clips["file"][clips]) for clips in collection.gallery()["clips"])


def test_people_are_ready_on_opening_and_follow_the_files(footage, tmp_path, linked, monkeypatch):
    source = footage.index_of_takes().clips
    files = [own["file"].tolist() for _, own in source.groupby("person")][3:]
    (videos := tmp_path / "videos").mkdir()

    def index(*new):
        for file in new:
            shutil.copy(footage.takes / file, videos)
        return ps.index(videos, tmp_path / "i.psx", split="never", models=footage.models)

    first = index(*files[0][:3], *files[1][:3], *files[2][:3])
    linked.clear()
    opened = ps.load(first.path, read_only=True)
    assert opened.timeline().equals(first.timeline()) and opened.search(0).appearances()["file"].nunique() == 3
    assert groups(opened) == sorted(sorted(own[:3]) for own in files[:3]) and not linked

    (videos / files[1][0]).unlink()
    grown = index(files[0][3], *files[3][:2])
    assert linked == [3, 3]
    assert groups(grown) == sorted(map(sorted, [files[0][:4], files[1][1:3], files[2][:3], files[3][:2]]))

    grown.search(int(grown.clips.index[grown.clips["file"] == files[2][0]][0])).save("Ada")
    assert groups(grown.erase("Ada")) == sorted(map(sorted, [files[0][:4], files[1][1:3], files[3][:2]]))

    monkeypatch.setattr(kept_cast, "GROWTH", 1.2)
    linked.clear()
    groups(ps.load(first.path))
    assert linked[0] > 3  # it has outgrown the last grouping from scratch


def own_vectors(seed):
    random = np.random.default_rng(seed)
    person = random.permutation(300) % 30
    truth = sorted(np.flatnonzero(person == one).tolist() for one in range(30))
    return random.normal(size=(30, 64))[person] + 0.3 * random.normal(size=(300, 64)), truth


def test_the_people_of_own_vectors_are_kept_and_never_taken_for_those_of_others(tmp_path, linked):
    (face, truth), (other, other_truth), path = own_vectors(0), own_vectors(1), tmp_path / "own.psx"
    made = ps.Collection.from_vectors(face)
    made.gallery()
    made.save(path)
    linked.clear()
    assert sorted(map(sorted, ps.load(path).gallery()["clips"])) == truth and not linked

    before, mine = path.read_bytes(), ps.load(path).with_features("mine", face=other)
    assert sorted(map(sorted, mine.gallery()["clips"])) == other_truth
    assert path.read_bytes() == before
    mine.save()
    assert sorted(map(sorted, ps.load(path, read_only=True).gallery("mine")["clips"])) == other_truth
    assert sorted(map(sorted, ps.load(path).gallery("mine")["clips"])) == other_truth
    assert sorted(map(sorted, ps.load(path).gallery()["clips"])) == truth
    ps.load(path).contents.database.check()
