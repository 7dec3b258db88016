"""Index collections with the modern features, against the `ffmpeg` program decoding the same files on the same cores.

    PERSONSEARCH_SHARED=... python benchmarks/edited_footage.py [NAME...]

The time of indexing includes starting Python and loading the models.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])


def run(*command):
    subprocess.run(command, check=True, capture_output=True)


def decode(file):
    run("ffmpeg", "-threads", "1", "-i", file, "-f", "null", "-")


for name in sys.argv[1:] or ["drama"]:
    folder = SHARED / "data" / name
    folder = folder / "files" if (folder / "files").exists() else folder
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as threads:
        started = time.perf_counter()
        list(threads.map(decode, folder.rglob("*.mp4")))
        decoded = time.perf_counter()
        run(
            sys.executable,
            "-m",
            "personsearch",
            "index",
            folder,
            f"--index={scratch}/i.psx",
            f"--models={SHARED}/models",
        )
        indexing, decoding = time.perf_counter() - decoded, decoded - started
    print(f"{name}: indexing {indexing:.1f} s, decoding {decoding:.1f} s, {indexing / decoding:.1f} times as long")
