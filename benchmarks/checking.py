"""Which clips are worth a mark, and whether the guided check's intervals can be trusted.

    PERSONSEARCH_SHARED=... python benchmarks/checking.py [--keep FOLDER]

Both use the modern features, and `adverse` also the paper's, which miss most of a person's clips. The truth of
`adverse` is its labels. That of `drama` is by clip: its face is a person's if the model-labelled frames within it show
them and nobody else, and its voice if they alone speak in the file. The simulated user passes over the clips of which
that cannot be told, and they count as neither right nor wrong.
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import personsearch as ps

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])
MARKS, ANSWERS = 6, 40


def adverse(folder, features):
    """The collection, and for each search its query and whose each clip is."""
    data = SHARED / "data" / "adverse"
    collection = ps.index(
        data, folder / f"adverse-{features}.psx", data / "labels.csv", features, "never", SHARED / "models"
    )
    labels = collection.labels
    is_clean = labels["fault"].fillna("none") == "none"

    def searches(clips):
        first = labels[clips].drop_duplicates("person")
        return [
            (collection, clip, (labels["person"] == person).to_numpy(bool)) for clip, person in first["person"].items()
        ]

    if features == "paper":
        return {"adverse, the paper's features": searches(is_clean)}
    return {"adverse, from a clean clip": searches(is_clean), "adverse, from a spoiled clip": searches(~is_clean)}


def drama(folder):
    data = SHARED / "data" / "drama"
    collection = ps.index(data / "files", folder / "drama.psx", models=SHARED / "models")
    seen = dict(list(pd.read_csv(data / "seen.csv").groupby("file")))
    heard = pd.read_csv(data / "heard.csv").groupby("file")["person"].agg(set)

    def verdict(clip, person):
        """True, False, or None if the labels cannot tell."""
        frames = seen.get(clip.file, pd.DataFrame(columns=["time", "person"]))
        faces = set(frames["person"][frames["time"].between(clip.start, clip.end)]) if clip.has_face else set()
        voices = heard[clip.file] if clip.has_voice else set()
        if {person} in (faces, voices):
            return True
        is_unclear = person in faces | voices or "unclear" in faces or (clip.has_face and not faces)
        return None if is_unclear else False

    searches = {}
    for person in sorted(path.stem for path in (data / "queries").glob("*.jpg")):
        verdicts = [verdict(clip, person) for clip in collection.clips.itertuples()]
        is_known = np.array([each is not None for each in verdicts])
        truth = np.array(verdicts, bool)
        for form, suffix in {"photo": ".jpg", "voice": ".flac", "clip": ".mp4"}.items():
            query = collection.examples(data / "queries" / f"{person}{suffix}")[0]
            searches.setdefault(f"drama, from a {form}", []).append((collection, query, truth, ~is_known))
    return searches


def begin(collection, query, truth, unknown=None):
    search = collection.search(query)
    if unknown is not None:
        search.left_out = unknown
    return search, truth


def found_by(search):
    return (search.presence.either >= 0.5) & ~search.left_out


def errors_after_marks(searches, selection):
    total = 0
    for search, truth in (begin(*each) for each in searches):
        if selection:
            page = search.page(MARKS, selection=selection).index
            search.mark(page[truth[page]], page[~truth[page]])
        total += np.sum(found_by(search) != truth)
    return total


def checks(searches, seeds):
    """A row for each check: whether each interval holds the truth, and how wide it is."""
    for seed in range(seeds):
        for search, truth in (begin(*each) for each in searches):
            found = found_by(search)
            right = np.sum(found & truth)
            true = {"precision": right / found.sum() if found.any() else 1, "recall": right / truth.sum()}
            check = search.check(seed=seed)
            while len(check.asked) < ANSWERS:
                check.answer(bool(truth[check.clip]))
            row = {}
            for name, value in true.items():
                interval = getattr(check.estimate, name)
                row |= {name: value, f"{name} covered": interval.low <= value <= interval.high}
                row[f"{name} width"] = interval.high - interval.low
            yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, help="A folder that keeps the indexes between runs.")
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as temporary:
        folder = parser.parse_args().keep or Path(temporary)
        cases = adverse(folder, "modern") | adverse(folder, "paper") | drama(folder)
        ways = {"no marks": None, "the best": "positive", "the doubtful": "informative"}
        errors = {name: {way: errors_after_marks(each, ways[way]) for way in ways} for name, each in cases.items()}
        print(f"Wrong and missed clips, after {MARKS} marks for each person\n{pd.DataFrame(errors).T}\n")
        rows = {name: pd.DataFrame(checks(each, 100 // len(each))) for name, each in cases.items()}
        means = {name: table.mean().to_dict() | {"checks": len(table)} for name, table in rows.items()}
        print(f"After {ANSWERS} answers\n{pd.DataFrame(means).T.round(2).to_string()}")


if __name__ == "__main__":
    main()
