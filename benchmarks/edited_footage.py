"""Index collections with either feature set, against the `ffmpeg` program decoding the same files on the same cores.

    PERSONSEARCH_SHARED=... python benchmarks/edited_footage.py [NAME...]

The time of indexing includes starting Python and loading the models.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])


def seconds(*commands):
    """For all the commands, with one on each core at a time."""
    started = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(partial(subprocess.run, check=True, capture_output=True), commands))
    return time.perf_counter() - started


def indexing(folder, features):
    with tempfile.TemporaryDirectory() as scratch:
        options = f"--index={scratch}/i.psx", f"--features={features}", f"--models={SHARED}/models"
        return seconds([sys.executable, "-m", "personsearch", "index", folder, *options])


for name in sys.argv[1:] or ["drama", "interviews"]:
    folder = SHARED / "data" / name
    folder = folder / "files" if (folder / "files").exists() else folder
    decoding = seconds(*(["ffmpeg", "-threads", "1", "-i", file, "-f", "null", "-"] for file in folder.rglob("*.mp4")))
    modern, paper = indexing(folder, "modern"), indexing(folder, "paper")
    print(f"{name}: decoding {decoding:.1f} s")
    print(f"  modern features {modern:.1f} s, {modern / decoding:.2f} times as long as decoding")
    print(f"  paper features {paper:.1f} s, {paper / modern:.2f} times as long as modern ones")
