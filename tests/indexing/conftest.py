"""A small archive with one named person."""

import shutil

import pytest
from indexes import clip_of, copy_clips, index


@pytest.fixture(scope="session")
def first_run(cast, tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    collection, _ = index(copy_clips(cast, range(4), folder / "videos"), folder / "videos.psx")
    search = collection.search(clip_of(collection, "0.mp4"))
    search.mark([clip_of(collection, "1.mp4")], [clip_of(collection, "2.mp4")])
    search.save("Ada")
    return folder


@pytest.fixture
def archive(first_run, tmp_path):
    """Four indexed files, of which the person Ada has one as query, one as relevant and one as not."""
    videos, path = tmp_path / "videos", tmp_path / "videos.psx"
    shutil.copy(first_run / "videos.psx", path)
    shutil.move(first_run / "videos", videos)
    assert index(videos, path)[1] == 0  # so a moved folder is not analysed again
    shutil.copytree(videos, first_run / "videos")
    return videos, path
