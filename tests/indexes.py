"""What the tests of indexing share."""

import shutil
import subprocess
import sys

import av

import personsearch as ps
from personsearch import media

QUICK = {"features": "paper", "split": "never", "detector": "whole"}
QUICK_OPTIONS = [part for name, value in QUICK.items() for part in (f"--{name}", value)]


def copy_clips(collection, clips, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for clip in clips:
        shutil.copy(collection.source(clip), folder / f"{clip}.mp4")
    return folder


def index(folder, path, **options):
    """The collection, and how many steps of analysis it took."""
    steps = []
    collection = ps.index(folder, path, progress=lambda *step: steps.append(step), **QUICK | options)
    return collection, sum(stage.startswith("Analysing") for stage, _, _ in steps)


def contents(collection):
    """All that analysis put into an index, in a form that compares with ==."""
    arrays = [*collection.templates(), *collection.mfccs()]
    arrays += [vectors.values for vectors in collection.space().modalities.values()]
    posters = [collection.poster(clip) for clip in range(len(collection))]
    return collection.clips.to_csv(), [array.tobytes() for array in arrays], posters


def clip_of(collection, file):
    return int(collection.clips.index[collection.clips["file"] == file][0])


def marked_files(search):
    return {search.collection.clips.at[clip, "file"]: mark for clip, mark in search.marks.items()}


def start(*arguments, **options):
    """The command line, as a process of its own."""
    command = [sys.executable, "-m", "personsearch", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def remux(path, target, title):
    """The same packets under another title, as a tagging program leaves them."""
    new = target.with_name(f".new{target.suffix}")
    with av.open(path) as source, av.open(new, "w") as copy:
        copy.metadata["title"] = title
        streams = {stream: copy.add_stream_from_template(stream) for stream in source.streams}
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = streams[packet.stream]
            copy.mux(packet)
    path.unlink()
    new.rename(target)


def trim(path, target, start, end=None):
    """These seconds, smaller and encoded anew, as an editing program leaves them."""
    video = media.preview(path, start, end or media.probe(path).duration)
    path.unlink()
    target.write_bytes(video)
