"""How often a trimmed or converted file is known for the recording that it is, and how often for another.

    python benchmarks/versions.py

It needs the ffmpeg program. Of each real collection it indexes 40 files, replaces them all by five changed copies of
six of them, and indexes again. It does that with picture and sound, with the picture alone, and with the sound alone.
"""

import os
import random
import subprocess
import tempfile
from pathlib import Path

import pandas as pd

import personsearch as ps
from personsearch.paths import content_hash

COLLECTIONS = ["javanese", "rooms", "drama/files", "interviews/files"]
ORIGINALS, COPIED = 40, 6
STREAMS = {"picture and sound": [], "picture alone": ["-an"], "sound alone": ["-vn"]}
QUICK = {"features": "paper", "split": "never", "detector": "whole", "progress": lambda *_: None}


def changes(start):
    """FFmpeg's options before the input, and after it."""
    cut = ["-ss", f"{start:.3f}"]
    encoded = [*cut, "-preset", "ultrafast"]
    return {
        "tagged": ([], ["-c", "copy"]),
        "end cut off": ([], ["-c", "copy", "-t", "2"]),
        "start cut off": (cut, ["-c", "copy"]),
        "cut and encoded": ([], [*encoded, "-crf", "26"]),
        "cut and made small": ([], [*encoded, "-crf", "32", "-vf", "scale=-2:240", "-b:a", "32k"]),
    }


def ffmpeg(source, target, before=(), after=()):
    subprocess.run(
        ["ffmpeg", "-v", "error", *before, "-i", source, *after, "-metadata", f"title={target.stem}", target],
        check=True,
    )
    return content_hash(target)


def trial(files, streams, folder, chance):
    (videos := folder / "videos").mkdir()
    originals = [ffmpeg(file, videos / f"{at}.mp4", after=["-c", "copy", *streams]) for at, file in enumerate(files)]
    ps.index(videos, folder / "videos.psx", **QUICK)
    copies = {}
    for at in chance.sample(range(len(files)), COPIED):
        for change, options in changes(chance.uniform(0.2, 0.9)).items():
            copies[ffmpeg(videos / f"{at}.mp4", videos / f"{at} {change}.mp4", *options)] = change, originals[at]
    for at in range(len(files)):
        (videos / f"{at}.mp4").unlink()
    database = ps.index(videos, folder / "videos.psx", prune=True, **QUICK).contents.database
    for content, (change, original) in copies.items():
        query = "SELECT hash FROM recordings WHERE id IN (SELECT id FROM recordings WHERE hash = ?)"
        taken_for = {other for (other,) in database.rows(query, content)} & set(originals)
        yield {"change": change, "copies": 1, "known": original in taken_for, "mistaken": bool(taken_for - {original})}


if __name__ == "__main__":
    data, rows = Path(os.environ["PERSONSEARCH_SHARED"]) / "data", []
    for collection in COLLECTIONS:
        files = sorted((data / collection).rglob("*.mp4"))[:ORIGINALS]
        for kind, streams in STREAMS.items():
            with tempfile.TemporaryDirectory() as folder:
                rows += [{"has": kind} | row for row in trial(files, streams, Path(folder), random.Random(collection))]
    table = pd.DataFrame(rows)
    print(
        table.groupby(["has", "change"], sort=False).sum(),
        table.drop(columns="change").groupby("has").sum(),
        sep="\n\n",
    )
