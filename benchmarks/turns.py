"""Speaker turns from sound alone: change points found, monologues split, sounds taken for speech, time and memory.

python benchmarks/turns.py [--music FOLDER] [--scaling] [--modern]
"""

import argparse
import os
import sys
import time
import tracemalloc
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import media, voice
from personsearch.evaluation.speaker_changes import count_changes, speaker_changes
from personsearch.indexing.analysis.speaker_turns import LEAST_SPEECH, find_turns
from personsearch.voice.encoder import VoiceEncoder
from personsearch.voice.segmenter import Segmenter

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import sounds

RTTM_FIELDS = {1: "file", 3: "start", 4: "length", 7: "person"}


def turns_of(samples):
    return voice.find_turns(voice.mfcc(samples), voice.speech_frames(samples))


def changes_by_bic(samples):
    return turns_of(samples).changes


def changes_with_models(samples, encoder, segmenter):
    """Where indexing with modern features starts a new turn: in the middle of the pause."""
    turns = find_turns(samples, 0, [], encoder, segmenter)
    return [(before.end + after.start) / 2 for before, after in pairwise(turns)]


def programmes(data, find):
    synthetic = ps.datasets.synthetic_programme()
    for name, path, truth in [
        ("programme", data / "programme/programme.mp4", pd.read_csv(data / "programme/truth.csv")),
        ("synthetic programme", synthetic.path, synthetic.truth),
    ]:
        heard = truth[truth["heard"].astype(bool)]
        yield name, count_changes(find(media.sound(path)), speaker_changes(heard))


def meetings(data, find):
    labels = pd.read_csv(data / "meetings/turns.rttm", sep=" ", header=None).rename(columns=RTTM_FIELDS)
    labels["end"] = labels["start"] + labels["length"]
    counts = [
        count_changes(find(media.sound(path)), speaker_changes(labels[labels["file"] == path.stem]))
        for path in sorted((data / "meetings").glob("*.flac"))
    ]
    return sum(counts[1:], counts[0])


def spliced(data, find):
    """Conversations made of whole clips from one room, shuffled."""
    for room, clips in pd.read_csv(data / "rooms/labels.csv").groupby("session"):
        clips = clips.sample(frac=1, random_state=0)
        parts = [media.sound(data / "rooms" / file) for file in clips["file"]]
        starts = np.cumsum([0, *map(len, parts[:-1])]) / voice.RATE
        found = find(np.concatenate(parts))
        yield f"rooms, {room}", count_changes(found, speaker_changes(clips.assign(start=starts)))


def monologues(data, find):
    for name in ("javanese", "rooms"):
        found = [len(find(media.sound(path))) for path in sorted((data / name).rglob("*.mp4"))]
        print(f"{name}: {np.count_nonzero(found)} of {len(found)} clips split")
    people = pd.read_csv(data / "javanese/labels.csv").groupby("person")["file"]
    joined = [np.concatenate([media.sound(data / "javanese" / file) for file in files]) for _, files in people]
    changes, minutes = sum(len(find(one)) for one in joined), sum(map(len, joined)) / voice.RATE / 60
    print(f"javanese, each person's clips end to end: {changes} false changes in {minutes:.1f} min")


def false_voices(seeds=5):
    tried = [(name, sound) for seed in range(seeds) for name, sound in sounds.not_speech(seed=seed).items()]
    taken = [name for name, sound in tried if voice.speech_frames(sound).any()]
    print(
        f"Synthetic music, noise and silence with any frame of speech: {len(taken)} of {len(tried)} {set(taken) or ''}"
    )


def music(folder, seconds=4):
    files = [path for path in sorted(folder.rglob("*")) if path.suffix.lower() in media.EXTENSIONS]
    size, taken = seconds * voice.RATE, []
    for samples in (media.sound(path, 0, 180) for path in files):
        excerpts = samples[: len(samples) // size * size].reshape(-1, size)
        taken += [voice.speech_frames(excerpt).sum() >= LEAST_SPEECH for excerpt in excerpts]
    print(f"{len(files)} pieces of music: {sum(taken)} of {len(taken)} excerpts of {seconds} s would get a voice")


def scaling(data):
    programme = media.sound(data / "programme/programme.mp4")
    for minutes in (5, 10, 20, 40):
        samples = np.resize(programme, minutes * 60 * voice.RATE)
        started = time.process_time()
        turns_of(samples)
        seconds = time.process_time() - started
        tracemalloc.start()
        turns_of(samples)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"{minutes} min: {seconds:.1f} s of one core, {peak:.0f} MB beside {samples.nbytes / 1e6:.0f} of sound")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--music", type=Path, help="only count the voices found in this folder of instrumental music")
    parser.add_argument("--scaling", action="store_true", help="only measure time and memory against length")
    parser.add_argument("--modern", action="store_true", help="use the segmenter and the voice encoder, not BIC")
    asked = parser.parse_args()
    if asked.music:
        return music(asked.music)
    data = Path(os.environ["PERSONSEARCH_SHARED"]) / "data"
    if asked.scaling:
        return scaling(data)
    find = changes_by_bic
    if asked.modern:
        encoder, segmenter = (data.parent / "models" / f"{name}.onnx" for name in ("voice_encoder", "speech_segmenter"))
        find = partial(changes_with_models, encoder=VoiceEncoder(encoder), segmenter=Segmenter(segmenter))
    counts = dict(programmes(data, find)) | {"meetings": meetings(data, find)} | dict(spliced(data, find))
    columns = ["true", "found", "right", "precision", "recall", "f"]
    print(
        pd.DataFrame([[getattr(one, name) for name in columns] for one in counts.values()], [*counts], columns).round(3)
    )
    monologues(data, find)
    false_voices()


if __name__ == "__main__":
    main()
