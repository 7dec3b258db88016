"""What the tests of indexing share."""

import shutil
import subprocess
import sys

import personsearch as ps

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
