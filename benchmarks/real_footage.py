"""Who is seen and heard within a recording, and how sure a search is when the person may be absent.

    python benchmarks/real_footage.py FOLDER [PART...]

FOLDER keeps the indexes between runs. A PART is one of the functions in PARTS.
"""

import os
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch.identity import Evidence, Identities
from personsearch.retrieval import Example

SHARED = Path(os.environ.get("PERSONSEARCH_SHARED", ""))
DATA = SHARED / "data"
DROPPED = {"clip": {}, "face alone": {"voice": None}, "voice alone": {"face": None}}


def shot_f1(truth, found, answer):
    """Pooled over people. A shot is returned if more than a third of it is covered."""
    hits = wrong = 0
    for person, appearances in found.items():
        ranges = appearances[appearances[answer]]
        for (start, end), shot in truth.groupby(["start", "end"]):
            covered = (ranges["end"].clip(upper=end) - ranges["start"].clip(lower=start)).clip(lower=0).sum()
            returned, true = covered > (end - start) / 3, bool(shot.loc[shot["person"] == person, answer].any())
            hits, wrong = hits + (returned and true), wrong + (returned != true)
    return 2 * hits / (2 * hits + wrong)


def programme(index):
    """Seen and heard F1 by shot, from one outside clip of each person."""
    collection, rows = index("programme"), {}
    truth, queries = (pd.read_csv(DATA / "programme" / f"{name}.csv") for name in ("truth", "queries"))
    examples = {row.person: collection.examples(DATA / "javanese" / row.file)[0] for row in queries.itertuples()}
    for kind, dropped in DROPPED.items():
        found = {name: collection.search(replace(query, **dropped)).appearances() for name, query in examples.items()}
        rows[kind] = {answer: shot_f1(truth, found, answer) for answer in ("seen", "heard")}
    return pd.DataFrame(rows).T


def meetings(index):
    """Diarisation error by pyannote.metrics, with overlap and no collar, and its three parts."""
    from pyannote.core import Annotation, Segment, Timeline
    from pyannote.database.util import load_rttm
    from pyannote.metrics.diarization import DiarizationErrorRate

    collection, error = index("meetings"), DiarizationErrorRate()
    for name, truth in load_rttm(DATA / "meetings" / "turns.rttm").items():
        found = Annotation()
        for turn in collection.turns[collection.turns["file"] == f"{name}.flac"].itertuples():
            found[Segment(turn.start, turn.end), turn.Index] = turn.speaker
        error(truth, found, uem=Timeline([Segment(0, 31)]))
    parts = {part: error[part] / error["total"] for part in ("missed detection", "false alarm", "confusion")}
    return pd.Series({"error": abs(error), **parts})


def people_of(collection, ids, features=None):
    """Of some clips, as if there were no others. Own features are calibrated afresh."""
    whole = collection.space(features)
    if whole.kind == "modern":
        return Identities(collection.identifier.identities(whole).observations.part(ids, ["face", "voice"]))
    own = ps.Collection.from_vectors(whole.face[ids], whole.voice[ids])
    return own.identifier.identities(own.space())


def mean_ap(collection, fusion):
    table = ps.evaluate(
        collection, "strict", 0, modality="both", learner="none", fusion=fusion, progress=lambda *_: None
    )
    return table["ap"].item()


def ranking(index, names=("javanese", "rooms", "adverse"), draws=10):
    """Strict AP with no marks: of all clips, and as means over draws of two or three clips a person."""
    rows = []
    for name in names:
        collection, random = index(name), np.random.default_rng(0)
        person = collection.clips["person"].to_numpy()
        rows.append((name, "all", *(mean_ap(collection, rule) for rule in ("sum", "adaptive"))))
        for count in [2, 3] * draws:
            ids = np.concatenate(
                [random.permutation(np.flatnonzero(person == one))[:count] for one in np.unique(person)]
            )
            part = collection.subset(np.sort(ids))
            rows.append((name, count, *(mean_ap(part, rule) for rule in ("sum", "adaptive"))))
    table = pd.DataFrame(rows, columns=["collection", "clips each", "sum", "adaptive"])
    return table.groupby(["collection", "clips each"], sort=False).mean()


def trials(collection, features=None, has=("face", "voice")):
    """One clip of each person asks of the other files: with the person, without them, and of two strangers' files."""
    person, file, rows = collection.clips["person"].to_numpy(), collection.contents.file, []
    space, seen = collection.space(features), collection.identifier.identities(collection.space(features)).observations
    for clip in np.unique(person, return_index=True)[1]:
        vectors = {name: space.modalities[name].values[clip] for name in has}
        example = Example(**vectors, **{f"{name}_quality": float(seen.profiles[name].weight[clip]) for name in has})
        strangers = np.flatnonzero(person != person[clip])
        cases = {
            "present": np.flatnonzero(file != file[clip]),
            "absent": strangers,
            "two files": np.roll(strangers, clip)[:2],
        }
        for case, ids in cases.items():
            score = np.nan_to_num(people_of(collection, ids, features).presence(Evidence([example])).either)
            rows.append(
                pd.DataFrame({"query": clip, "case": case, "score": score, "true": person[ids] == person[clip]})
            )
    return pd.concat(rows)


def summary(table):
    present, found = table[table["case"] == "present"], table.groupby(["case", "query"])["score"].max() >= 0.5
    return {
        "precision": present["true"][present["score"] >= 0.5].mean(),
        "recall": (present["score"][present["true"]] >= 0.5).mean(),
        "absent but found": found["absent"].mean(),
        "found in two files": found["two files"].mean(),
    }


def certainty(index):
    """Precision, recall and false finds; and how often a score was right, with the person absent half of the time."""
    tables = {("synthetic", "paper", "both"): trials(ps.datasets.synthetic())}
    for name in ("interviews", "javanese", "rooms", "adverse"):
        tables[name, "paper", "both"] = trials(index(name), "paper")
        for has in (["face", "voice"], ["face"], ["voice"]):
            tables[name, "modern", has[0] if len(has) == 1 else "both"] = trials(index(name), "modern", has)
    every = pd.concat(tables, names=["collection", "features", "example", "row"]).query("case != 'two files'")
    bands = every.groupby(["features", pd.cut(every["score"], [0.1, 0.3, 0.5, 0.7, 0.9, 1])], observed=True)
    right = bands.agg(mean=("score", "mean"), right=("true", "mean"), clips=("true", "size"))
    figures = pd.DataFrame({key: summary(table) for key, table in tables.items()}).T
    return f"{figures.round(2).to_string()}\n{right.round(2)}"


PARTS = [programme, meetings, ranking, certainty]

if __name__ == "__main__":

    def index(name):
        labels, folder = DATA / name / "labels.csv", DATA / name / "files"
        return ps.index(
            folder if folder.exists() else DATA / name,
            Path(sys.argv[1]) / f"{name}.psx",
            labels if labels.exists() else None,
            split="never" if name in ("rooms", "adverse") else "auto",
            models=os.environ.get("PERSONSEARCH_MODELS", SHARED / "models"),
        )

    for part in PARTS:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            print(part.__name__, part(index), sep="\n", flush=True)
