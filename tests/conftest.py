"""Collections that many tests share. Copy one with `collection.save(path)` before changing it."""

import os
from pathlib import Path

import numpy as np
import pytest
from filelock import FileLock
from hypothesis import settings

import personsearch as ps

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


@pytest.fixture(scope="session")
def real(shared):
    """`real("rooms", "paper")` is that collection, indexed once. PERSONSEARCH_TEST_INDEXES keeps them between runs."""
    kept = Path(os.environ.get("PERSONSEARCH_TEST_INDEXES") or Path(os.environ["PERSONSEARCH_HOME"], "indexes"))
    kept.mkdir(parents=True, exist_ok=True)

    def collection(name, features):
        with FileLock(kept / f"{name}-{features}.lock"):  # the tests run in two processes
            return indexed(name, features)

    def indexed(name, features):
        folder, path = shared / "data" / name, kept / f"{name}-{features}.psx"
        if path.exists():
            return ps.load(path, models=shared / "models")
        labels = folder / "labels.csv" if (folder / "labels.csv").exists() else None
        split = "never" if labels else "auto"
        return ps.index(folder, path, labels=labels, features=features, split=split, models=shared / "models")

    return collection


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
def javanese(real, shared, tmp_path):
    """A copy of ten real people, with modern features, that may be written to."""
    real("javanese", "modern").save(tmp_path / "javanese.psx")
    return ps.load(tmp_path / "javanese.psx", models=shared / "models")


@pytest.fixture
def two_sittings():
    """Synthetic faces, and four clips of "Person 1" that are more like each other than like the rest of that person."""
    random, person = np.random.default_rng(0), np.repeat(np.arange(12), [20] + [8] * 11)
    face = random.normal(size=(12, 64))[person] + 0.35 * random.normal(size=(len(person), 64))
    face[:4] = face[0] + 0.7 * random.normal(size=64) + 0.1 * random.normal(size=(4, 64))
    return ps.Collection.from_vectors(face), [0, 1, 2, 3]
