"""Runs that are killed, interrupted, out of disk or short of a worker end as an undisturbed one does."""

import ctypes
import resource
import signal
import time

import psutil
import pytest
from browsing import eventually
from indexes import QUICK, QUICK_OPTIONS, contents, copy_clips, index, start

import personsearch as ps
from personsearch.indexing import run
from personsearch.indexing.analysis import chunks as analysis
from personsearch.indexing.analysis import workers

FILES = 20


@pytest.fixture(scope="module")
def undisturbed(cast, tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    videos = copy_clips(cast, range(FILES), folder / "videos")
    return videos, index(videos, folder / "videos.psx")[0]


def clips_in(path):
    return len(ps.load(path)) if path.exists() else 0


def as_in_a_terminal():
    """A shell's background jobs ignore Ctrl-C, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_leaves_an_index_that_the_next_one_completes(undisturbed, tmp_path, stop):
    (videos, expected), path = undisturbed, tmp_path / "videos.psx"
    process = start("index", videos, "--index", path, "--jobs", 1, *QUICK_OPTIONS, preexec_fn=as_in_a_terminal)
    eventually(lambda: clips_in(path) >= 2, 120)  # which also reads the index while it is written
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[1] and process.returncode
    eventually(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert 2 <= clips_in(path) < FILES
    assert contents(index(videos, path)[0]) == contents(expected)


def test_a_full_disk_is_said_so_and_loses_nothing(undisturbed, tmp_path):
    (videos, expected), path = undisturbed, tmp_path / "videos.psx"
    room = expected.path.stat().st_size * 2 // 3

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    process = start("index", videos, "--index", path, *QUICK_OPTIONS, preexec_fn=limit)
    said = process.communicate(timeout=120)[1]
    assert process.returncode == 1 and "Is the disk full?" in said and "Traceback" not in said
    assert 0 < clips_in(path) < FILES
    assert contents(index(videos, path)[0]) == contents(expected)


def crash_on_file_one(task):
    if task.path.name == "1.mp4":
        ctypes.string_at(0)
    return analysis.analyse(task)


def test_a_crashing_decoder_costs_its_own_file_alone(cast, tmp_path, monkeypatch):
    monkeypatch.setattr(run, "analyse", crash_on_file_one)
    collection, _ = index(copy_clips(cast, range(3), tmp_path / "videos"), tmp_path / "videos.psx")
    assert sorted(collection.clips["file"]) == ["0.mp4", "2.mp4"]
    assert collection.notes == ["Skipped 1.mp4: the decoder crashed"]


def test_a_hanging_call_is_stopped_and_the_next_one_works(monkeypatch):
    sandbox = workers.Sandbox()
    with monkeypatch.context() as patch, pytest.raises(workers.WorkerLost, match="hung"):
        patch.setattr(workers, "PATIENCE", 0.2)
        sandbox.call(time.sleep, 3600)
    assert sandbox.call(abs, -2) == 2
    sandbox.close()


def test_a_dask_cluster_that_loses_a_worker_gives_the_index_of_a_local_run(undisturbed, tmp_path):
    from distributed import Client, LocalCluster

    videos, expected = undisturbed
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "local_directory": tmp_path}
    with LocalCluster(n_workers=2, processes=True, **options) as cluster, Client(cluster) as client:
        victim = psutil.Process(min(client.run(lambda: psutil.Process().pid).values()))

        def kill_midway(stage, done, total):
            if stage.startswith("Analysing") and done == total // 3:
                victim.kill()

        address = cluster.scheduler_address
        collection = ps.index(videos, tmp_path / "dask.psx", scheduler=address, progress=kill_midway, **QUICK)
    assert not victim.is_running() and not collection.notes and contents(collection) == contents(expected)
