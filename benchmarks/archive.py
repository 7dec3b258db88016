"""A large archive: indexing it again when nothing has changed, and opening an index of a million clips.

    PERSONSEARCH_SHARED=... python benchmarks/archive.py [--files 10000]

The first part indexes copies of one second of a `javanese` clip, each with other bytes, with modern features. Files so
short make the first run cheap, and so the ratio hard. The second part stores 100 clips of random vectors for each file,
and finds their people, as indexing ends by doing. No two clips are one person.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from personsearch import media
from personsearch.indexing.records import CLIP, TRACK, TURN, Recipe
from personsearch.indexing.store import arrays as store
from personsearch.indexing.store.database import Database

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])
CLIPS = 100  # in each file of the large index
FIRST_PAGE = """
import sys, personsearch
personsearch.load(sys.argv[1]).search(0).page(45)
print(next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1])
"""


def run(*arguments):
    """Seconds that a new Python process takes, and what it prints."""
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True)
    return time.perf_counter() - started, done.stdout


def index_again(folder, files):
    source, second = min((SHARED / "data" / "javanese").glob("*.mp4")), folder / "second.mp4"
    images = [frame.image() for frame in media.frames(source, 10, 1.5, 2.5)]
    media.write_video(second, images, 10, media.sound(source, 1.5, 2.5))
    for number in range(files):
        path = folder / "videos" / f"{number // 100}" / f"{number}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(second.read_bytes() + b"\0\0\0\x0cfree" + number.to_bytes(4))  # a box that players skip
    command = ["index", folder / "videos", "--index", folder / "archive.psx", "--models", SHARED / "models"]
    (first, _), (again, _) = (run("-m", "personsearch", *command) for _ in range(2))
    print(f"{files:,} files: first run {first:.1f} s, again {again:.2f} s ({again / first:.2%}; target under 1%)")


def open_large(folder, files):
    random, database = np.random.default_rng(0), Database.open_or_create(folder / "large.psx")
    clips, tracks, turns = (np.zeros(CLIPS, kind) for kind in (CLIP, TRACK, TURN))
    clips["start"] = clips["track"] = clips["turn"] = np.arange(CLIPS)
    clips["end"], tracks["quality"], turns["quality"], turns["seconds"] = clips["start"] + 1, 1, 1, 3
    tracks["strength"], turns["confidence"], clips["motion"], clips["synchrony"] = np.nan, 1, np.nan, np.nan
    tracks["confidence"] = 1
    database.set_meta(models="random")
    with database.transaction() as connection:
        for number in range(files):
            content, arrays = random.bytes(32).hex(), {"clips": clips, "tracks": tracks, "turns": turns}
            for name, size in [("face", 128), ("voice", 192)]:
                vectors = random.standard_normal((CLIPS, size), np.float32)
                arrays[name] = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
            entry = store.add_entry(connection, content, Recipe(models="random"), (CLIPS, "25", None, 1, 1, None))
            store.add_arrays(connection, entry, arrays)
            connection.execute("INSERT INTO paths VALUES (?, 0, 0, ?)", (f"/videos/{number}.mp4".encode(), content))
    print(f"{files * CLIPS:,} clips, from starting Python to the first page")
    for name in ("with the people still to find", "with the people found (target 5 s, and under 2 times)"):
        seconds, peak = run("-c", FIRST_PAGE, database.path)
        share = int(peak) * 1024 / (files * CLIPS * (128 + 192) * 4)
        print(f"{seconds:6.1f} s, {int(peak) * 1024 / 1e9:.2f} GB, {share:.2f} times the vectors' size: {name}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=10_000)
    files = parser.parse_args().files
    for part in (open_large, index_again):
        with tempfile.TemporaryDirectory() as folder:
            part(Path(folder), files)


if __name__ == "__main__":
    main()
