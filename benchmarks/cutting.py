"""A cut of one person, against the `ffmpeg` program making the same cut with the same encoders and settings.

    PERSONSEARCH_SHARED=... python benchmarks/cutting.py [--minutes 10]

The folder holds the files of `drama` as often as that length takes, each copy with other bytes. The cut is of whoever
is seen longest. FFmpeg gets its scenes in one list for the concat demuxer, which is its quickest way.
"""

import argparse
import math
import os
import subprocess
import tempfile
import time
from pathlib import Path

import personsearch as ps
from personsearch import media
from personsearch.media.encode import CRF
from personsearch.media.montage import SOUND_RATE

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])
SECONDS_IN_A_COPY = 260  # of the lead


def ffmpeg(scenes, videos, target):
    entries = (f"file '{videos / row.file}'\ninpoint {row.start}\noutpoint {row.end}\n" for row in scenes.itertuples())
    (listed := target.with_suffix(".txt")).write_text("".join(entries))
    picture = f"-vf select=concatdec_select -c:v libx264 -preset veryfast -crf {CRF}"
    sound = f"-af aselect=concatdec_select -c:a aac -aac_coder fast -b:a 128k -ac 1 -ar {SOUND_RATE}"
    inputs = ["-f", "concat", "-safe", "0", "-segment_time_metadata", "1", "-i", listed]
    subprocess.run(["ffmpeg", *inputs, *picture.split(), *sound.split(), target], check=True, capture_output=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=10)
    seconds = 60 * parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (videos := folder / "videos").mkdir()
        files = sorted((SHARED / "data" / "drama" / "files").iterdir())
        for number in range(math.ceil(len(files) * seconds / SECONDS_IN_A_COPY)):
            padding = b"\0\0\0\x0cfree" + number.to_bytes(4)  # a box that players skip
            (videos / f"{number}.mp4").write_bytes(files[number % len(files)].read_bytes() + padding)
        collection = ps.index(videos, folder / "videos.psx", models=SHARED / "models")

        started = time.perf_counter()
        scenes = collection.cut(collection.gallery()["person"][0], folder / "ours.mp4")
        ours = time.perf_counter() - started
        ffmpeg(scenes, videos, folder / "theirs.mp4")
        theirs = time.perf_counter() - started - ours
        lengths = [media.probe(folder / name).duration for name in ("ours.mp4", "theirs.mp4")]
    print(f"personsearch: {ours:.1f} s for {lengths[0]:.0f} s in {len(scenes)} scenes")
    print(f"FFmpeg: {theirs:.1f} s for {lengths[1]:.0f} s. personsearch takes {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    main()
