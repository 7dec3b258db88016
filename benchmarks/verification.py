"""Verification by face, voice and both on real recordings.

    PERSONSEARCH_SHARED=... python benchmarks/verification.py [--indexes FOLDER] [--sets rooms-paper ...]

First the experiment, whose post-classifier learns from other people's labels, with and without the corrections for
recording conditions. Then `collection.verify`, which has no labels, from 1, 3 and 6 clips of each person.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch.evaluation import verification
from personsearch.verification import MODALITIES, Experts, decide

SETS = ("rooms-paper", "rooms-modern", "javanese-paper", "adverse-paper")


def open_set(name, indexes):
    """`name` is a folder of the shared data and a feature set, such as rooms-paper."""
    shared, (data, features), path = Path(os.environ["PERSONSEARCH_SHARED"]), name.split("-"), indexes / f"{name}.psx"
    if path.exists():
        return ps.load(path)
    folder = shared / "data" / data
    return ps.index(folder, path, folder / "labels.csv", features, split="never", models=shared / "models")


def det_points(trials):
    """The DET curves as a table: the false rejects at some rates of false accepts."""
    curves = {name: verification.det_curve(trials[name], trials["genuine"]) for name in MODALITIES}
    rates = pd.Index([0.001, 0.01, 0.05, 0.2], name="false accepts")
    return pd.DataFrame({name: np.interp(rates, *curve) for name, curve in curves.items()}, rates)


def without_labels(collection, count):
    """Enrol each person from `count` clips, taken session by session from a random one on, and judge all the rest."""
    experts, rng, tables = Experts(collection.templates(), collection.mfccs()), np.random.default_rng(0), []
    for person, own in verification.parts(collection.clips).groupby("person"):
        order = rng.permutation(verification.PARTS)[own["part"]]
        enrol = own.index[np.argsort(order, kind="stable")][:count]
        try:
            scores = decide(experts, enrol).scores
        except ps.InputError as refusal:
            print(f"{person} was not enrolled. {refusal}")
            continue
        tables.append(pd.DataFrame(scores).assign(genuine=collection.clips["person"] == person).drop(enrol))
    return verification.summary(pd.concat(tables))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--indexes", type=Path, help="a folder in which the indexes are kept between runs")
    parser.add_argument("--sets", nargs="+", default=SETS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            collection = open_set(name, options.indexes or Path(scratch))
            trials = verification.trials(collection)
            cases = {
                "experiment": verification.summary(trials),
                "uncorrected": verification.summary(verification.trials(collection, compensate=False)),
                **{f"no labels, {count} clips": without_labels(collection, count) for count in (1, 3, 6)},
            }
            for table in name, pd.concat(cases).round(3).to_string(), det_points(trials).round(3):
                print(table, end="\n\n", flush=True)


if __name__ == "__main__":
    main()
