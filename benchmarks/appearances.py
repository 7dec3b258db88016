"""How well "seen" and "heard" are judged from one outside example of each person, with no feedback.

    python benchmarks/appearances.py [FOLDER]

It scores `programme`, a second programme that it cuts from `rooms`, and the folders of single clips. FOLDER keeps
the indexes between runs.
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import media
from personsearch.identity.judging import judge
from personsearch.retrieval import Example, Space

SHARED = Path(os.environ.get("PERSONSEARCH_SHARED", ""))
DROPPED = {"clip": {}, "face alone": {"voice": None}, "voice alone": {"face": None}}
GUESTS = [f"actor{number}" for number in range(15, 25)]
TAKES = ["studio-1", "studio-2", "evening-1", "evening-2", "call-1", "call-2"]
SHOTS = {"solo": 0.58, "two-shot": 0.15, "cutaway": 0.15, "no-face": 0.12}
RATE = 5


def f1(truth, found, answer):
    """Pooled over people. A shot is returned if more than a third of it is covered."""
    hits = wrong = 0
    for person, appearances in found.items():
        ranges = appearances[appearances[answer]]
        for (start, end), shot in truth.groupby(["start", "end"]):
            covered = (ranges["end"].clip(upper=end) - ranges["start"].clip(lower=start)).clip(lower=0).sum()
            returned, true = covered > (end - start) / 3, bool(shot.loc[shot["person"] == person, answer].any())
            hits, wrong = hits + (returned and true), wrong + (returned != true)
    return 2 * hits / (2 * hits + wrong)


def cut_programme(path):
    """Edit the guests' takes into one video, and return who is seen and heard in each shot."""
    random, rooms = np.random.default_rng(7), SHARED / "data" / "rooms"
    images, sounds, rows = [], [], []
    for speaker, take in random.permutation([(guest, take) for guest in GUESTS for take in TAKES]):
        sound = media.sound(rooms / speaker / f"{take}.mp4")
        count = len(sound) * RATE // media.SAMPLE_RATE
        other = random.choice([guest for guest in GUESTS if guest != speaker])
        kind = random.choice(list(SHOTS), p=list(SHOTS.values()))
        seen = {"solo": [speaker], "two-shot": [speaker, other], "cutaway": [other], "no-face": []}[kind]
        shot = np.full((count, 240, 640, 3), random.integers(0, 200, 3), np.uint8)
        for guest, left in zip(seen, random.permutation([0, 320]), strict=False):
            frames = [frame.image() for frame in media.frames(rooms / guest / f"{take}.mp4", RATE)]
            for canvas, frame in zip(shot, frames + frames[-1:] * count, strict=False):
                canvas[:, left : left + 320] = frame
        times = len(images) / RATE, (len(images) + count) / RATE
        rows += [(*times, guest, guest in seen, guest == speaker) for guest in {speaker, *seen}]
        images += list(shot)
        sounds.append(sound[: count * media.SAMPLE_RATE // RATE])
    path.parent.mkdir(exist_ok=True)
    media.write_video(path, images, RATE, np.concatenate(sounds))
    return pd.DataFrame(rows, columns=["start", "end", "person", "seen", "heard"])


def score_programme(collection, truth, files, strangers):
    examples = {person: collection.examples(file)[0] for person, file in files.items()}
    absent = [collection.examples(file)[0] for file in strangers]
    for kind, dropped in DROPPED.items():
        found = {name: collection.search(replace(query, **dropped)).appearances() for name, query in examples.items()}
        wrongly = sum(len(collection.search(replace(query, **dropped)).appearances()) > 0 for query in absent)
        scores = "  ".join(f"{answer} F1 {f1(truth, found, answer):.2f}" for answer in ("seen", "heard"))
        print(f"  {kind:<12} {scores}  absent but found {wrongly} of {len(absent)}")


def score_folder(collection):
    """Each clip is the example twice: for the other clips, and for the collection without its person."""
    face, voice = collection.space().modalities.values()
    person = collection.clips["person"].to_numpy()

    def found(example, kept):
        space = Space(face.values[kept], voice.values[kept], "modern", face.quality[kept], voice.quality[kept])
        presence = judge(space, np.arange(len(space)), [example], [], [], "both")
        return (presence.seen >= 0.5) | (presence.heard >= 0.5)

    for kind, dropped in DROPPED.items():
        hits = returned = wanted = wrongly = 0
        for clip, name in enumerate(person):
            example = Example(face.values[clip], voice.values[clip], face.quality[clip], voice.quality[clip])
            example, others = replace(example, **dropped), np.arange(len(person)) != clip
            got, true = found(example, others), person[others] == name
            hits, returned, wanted = hits + (got & true).sum(), returned + got.sum(), wanted + true.sum()
            wrongly += found(example, person != name).any()
        scores = f"precision {hits / returned:.2f}  recall {hits / wanted:.2f}"
        print(f"  {kind:<12} {scores}  absent but found {wrongly} of {len(person)}")


def main(kept):
    data = SHARED / "data"

    def index(folder, **options):
        return ps.index(folder, kept / f"{folder.name}-modern.psx", models=SHARED / "models", **options)

    print("programme")
    truth, queries = (pd.read_csv(data / "programme" / f"{name}.csv") for name in ("truth", "queries"))
    files = {row.person: data / "javanese" / row.file for row in queries.itertuples()}
    score_programme(index(data / "programme"), truth, files, sorted((data / "rooms").glob("*/studio-1.mp4")))
    print("cut from rooms; the examples come from a room that it does not use")
    truth = cut_programme(kept / "cut" / "cut.mp4")
    files = {guest: data / "rooms" / guest / "window-1.mp4" for guest in GUESTS}
    strangers = [file for file in sorted((data / "rooms").glob("*/window-?.mp4")) if file.parent.name not in GUESTS]
    score_programme(index(kept / "cut"), truth, files, strangers)
    for name in ("javanese", "rooms", "adverse"):
        print(name)
        score_folder(index(data / name, labels=data / name / "labels.csv", split="never"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else scratch))
