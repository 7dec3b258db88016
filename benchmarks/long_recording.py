"""Index half an hour of 1080p with modern features: against decoding alone, on one core against two, and its memory.

    PERSONSEARCH_SHARED=... python benchmarks/long_recording.py [--minutes 30] [--grain 3] [--keep FOLDER]

The recording is `programme`, enlarged to 1920 x 1080, given a camera's grain, encoded as H.264 and repeated. Without
grain it has a far lower bit rate than any camera writes, and decodes faster. Pinning to one core needs Linux.
"""

import argparse
import os
import tempfile
import threading
import time
from pathlib import Path

import av
import numpy as np
import psutil

import personsearch as ps
from personsearch.progress import track

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])
WIDTH, HEIGHT, RATE = 1920, 1080, 25


def enlarge(source, target, grain):
    noise = np.random.default_rng(0).normal(0, grain, (7, HEIGHT, WIDTH)).round().astype(np.int16)
    with av.open(source) as reader, av.open(target, "w") as writer:
        options = {"preset": "veryfast", "crf": "21", "maxrate": "8M", "bufsize": "16M"}
        video = writer.add_stream("libx264", RATE, options, width=WIDTH, height=HEIGHT, thread_type="AUTO")
        audio = writer.add_stream("aac", 48_000, layout="stereo")
        total = reader.streams.video[0].frames
        for number, frame in enumerate(track(reader.decode(video=0), "Enlarging the programme", total)):
            planes = frame.reformat(WIDTH, HEIGHT, "yuv420p").to_ndarray()
            planes[:HEIGHT] = (planes[:HEIGHT] + noise[number % len(noise)]).clip(0, 255)
            large = av.VideoFrame.from_ndarray(planes, "yuv420p")
            large.pts = number
            writer.mux(video.encode(large))
        reader.seek(0)
        for frame in reader.decode(audio=0):
            writer.mux(audio.encode(frame))
        writer.mux(video.encode(None) + audio.encode(None))


def repeat(source, target, seconds):
    with av.open(source) as first, av.open(target, "w") as writer:
        copies = [writer.add_stream_from_template(stream) for stream in first.streams]
        length = np.ceil(first.duration / av.time_base * RATE + 2) / RATE
        for start in np.arange(0, seconds, length):
            with av.open(source) as reader:
                for packet in reader.demux():
                    if packet.size and start + packet.dts * packet.time_base < seconds:
                        shift = round(start / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = copies[packet.stream.index]
                        writer.mux(packet)


def decode(path):
    """Seconds to decode every frame of picture and sound, on all cores, and do nothing with it."""
    started = time.perf_counter()
    with av.open(path) as reader:
        reader.streams.video[0].thread_type = "AUTO"
        for _ in reader.decode():
            pass
    return time.perf_counter() - started


def index(path, cores):
    """Seconds to index on so many cores, and the peak memory of the largest worker."""
    me, peak, done = psutil.Process(), [0], threading.Event()

    def watch():
        while not done.wait(0.25):
            for child in me.children(recursive=True):
                try:
                    peak[0] = max(peak[0], child.memory_info().rss)
                except psutil.NoSuchProcess:
                    continue

    allowed = me.cpu_affinity()
    for process in [me, *me.children(recursive=True)]:  # workers linger from the run before
        process.cpu_affinity(allowed[:cores])
    threading.Thread(target=watch).start()
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        try:
            ps.index(path, Path(folder) / "long.psx", models=SHARED / "models", jobs=cores)
        finally:
            done.set()
            me.cpu_affinity(allowed)
        return time.perf_counter() - started, peak[0]


def measure(folder, minutes, grain):
    once, long, short = (folder / f"{name}-grain-{grain}.mp4" for name in ("once", minutes, minutes / 6))
    if not once.exists():
        enlarge(SHARED / "data" / "programme" / "programme.mp4", once, grain)
    repeat(once, long, 60 * minutes)
    repeat(once, short, 10 * minutes)
    decoding, (indexing, memory), (on_two, less), (on_one, _) = (
        decode(long),
        index(long, 2),
        index(short, 2),
        index(short, 1),
    )
    print(f"{minutes:g} minutes of 1080p at {long.stat().st_size * 8 / 60e6 / minutes:.1f} Mbit/s")
    print(f"Decoding alone   {decoding:6.1f} s")
    print(f"Index, two cores {indexing:6.1f} s  ({indexing / decoding:.2f} times decoding; target at most 1.3)")
    print(f"A sixth, one core {on_one:5.1f} s  ({on_one / on_two:.2f} times as long as on two)")
    print(f"Largest worker   {memory / 1e6:6.0f} MB ({less / 1e6:.0f} MB at a sixth of the length; target under 1,000)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--grain", type=float, default=3, help="in grey levels")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the recording for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(arguments.keep or Path(folder), arguments.minutes, arguments.grain)


if __name__ == "__main__":
    main()
