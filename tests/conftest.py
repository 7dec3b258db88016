"""Collections that many tests share. Copy one with `collection.save(path)` before changing it."""

import os
from pathlib import Path

import numpy as np
import pytest
from archives import Archive
from filelock import FileLock
from footage import real_footage, synthetic_footage, writable
from hypothesis import settings

import personsearch as ps
from personsearch.home import cache_folder

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real recordings and models."""
    if not os.environ.get("PERSONSEARCH_SHARED"):
        pytest.skip("PERSONSEARCH_SHARED does not name the folder of real recordings and models")
    folder = Path(os.environ["PERSONSEARCH_SHARED"]).resolve()
    assert (folder / "data").is_dir() and (folder / "models").is_dir(), f"{folder} lacks data/ or models/"
    return folder


def indexer(source, kept):
    """A function that gives a collection in `source / "data"`. It is indexed once, into the folder `kept`."""
    kept.mkdir(parents=True, exist_ok=True)

    def collection(name, features):
        with FileLock(kept / f"{name}-{features}.lock"):  # the tests run in two processes
            return indexed(name, features)

    def indexed(name, features):
        folder, path = source / "data" / name, kept / f"{name}-{features}.psx"
        if path.exists():
            return ps.load(path, models=source / "models")
        labels = folder / "labels.csv" if (folder / "labels.csv").exists() else None
        split = "never" if labels else "auto"
        return ps.index(folder, path, labels=labels, features=features, split=split, models=source / "models")

    return collection


@pytest.fixture(scope="session")
def real(shared):
    """`real("rooms", "paper")` is that collection, indexed once. PERSONSEARCH_TEST_INDEXES keeps them between runs."""
    kept = Path(os.environ.get("PERSONSEARCH_TEST_INDEXES") or Path(os.environ["PERSONSEARCH_HOME"], "indexes"))
    return indexer(shared, kept)


@pytest.fixture(scope="session")
def synthetic(tmp_path_factory):
    """Synthetic stand-ins for the models and the recordings. They test the plumbing, and not accuracy."""
    temporary = tmp_path_factory.getbasetemp()
    folder = (temporary.parent if "PYTEST_XDIST_WORKER" in os.environ else temporary) / "stand-ins"
    with FileLock(folder.with_suffix(".lock")):
        return synthetic_footage(folder, indexer(folder, folder / "indexes"))


@pytest.fixture(scope="session")
def footage(request):
    """The real models and ten real people, or without PERSONSEARCH_SHARED their stand-ins."""
    if os.environ.get("PERSONSEARCH_SHARED"):
        return real_footage(request.getfixturevalue("shared"), request.getfixturevalue("real"))
    return request.getfixturevalue("synthetic")


@pytest.fixture(scope="session")
def cast():
    """The default synthetic cast, which the notebooks use too."""
    return ps.datasets.synthetic()


@pytest.fixture
def own(cast, tmp_path):
    """A copy of the cast that may be written to."""
    cast.save(tmp_path / "own.psx")
    return ps.load(tmp_path / "own.psx")


@pytest.fixture
def ten_people(footage, tmp_path):
    """A copy of twelve clips each of ten people, with modern features, that may be written to."""
    return writable(footage.index_of_takes(), tmp_path / "ten-people.psx", footage.models)


@pytest.fixture
def programme(footage, tmp_path):
    """A copy of an edited programme of those people that may be written to."""
    return writable(footage.index_of_programme(), tmp_path / "programme.psx", footage.models)


@pytest.fixture
def archive(footage, tmp_path, monkeypatch):
    """A folder of people that may be changed, with a data folder of its own."""
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "cache").symlink_to(cache_folder())  # the models' faster forms take seconds to make
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path / "home"))
    return Archive(footage, tmp_path)


@pytest.fixture
def two_sittings():
    """Synthetic faces, and four clips of "Person 1" that are more like each other than like the rest of that person."""
    random, person = np.random.default_rng(0), np.repeat(np.arange(12), [20] + [8] * 11)
    face = random.normal(size=(12, 64))[person] + 0.35 * random.normal(size=(len(person), 64))
    face[:4] = face[0] + 0.7 * random.normal(size=64) + 0.1 * random.normal(size=(4, 64))
    return ps.Collection.from_vectors(face), [0, 1, 2, 3]


@pytest.fixture
def doubtful(tmp_path):
    """Synthetic faces of twelve clear people, and two more of each that run from hardly like them to quite like them.

    Some of those are in doubt wherever the line is drawn. The labels say whose they are.
    """
    random, person = np.random.default_rng(0), np.repeat(np.arange(12), 12)
    centres, owner, likeness = random.normal(size=(12, 128)), np.arange(24) % 12, np.linspace(0.3, 0.7, 24)[:, None]
    clear = centres[person] + 0.35 * random.normal(size=(len(person), 128))
    faint = likeness * centres[owner] + 1.1 * np.sqrt(1 - likeness**2) * random.normal(size=(24, 128))
    collection = ps.Collection.from_vectors(np.vstack([clear, faint]), person=np.append(person, owner))
    collection.save(tmp_path / "doubtful.psx")
    return collection
