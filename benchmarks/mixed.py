"""The headline figures: five unrelated collections in one index, asked with one outside example of each person.

    PERSONSEARCH_SHARED=... python benchmarks/mixed.py FOLDER [PART...]

FOLDER keeps the indexes between runs. A PART is one of the functions in PARTS. With PERSONSEARCH_MODELS, other models
are measured.
"""

import os
import sys
from functools import cache
from pathlib import Path

import pandas as pd

import personsearch as ps

SHARED = Path(os.environ.get("PERSONSEARCH_SHARED", ""))
DATA = SHARED / "data"
ASKED = ("drama", "interviews", "testimony", "photos")
FORMS = {".mp4": "clip", ".jpg": "photo", ".flac": "voice"}
CLAIMS = {"drama": ["heard"], "testimony": ["heard"], "interviews": ["seen", "heard"], "photos": ["seen"]}
BANDS = [0.1, 0.3, 0.5, 0.7, 0.85, 0.95, 1.0]


def folder(name):
    return DATA / name if name == "javanese" else DATA / name / "files"


@cache
def files_of(name, claim):
    """By person, the files in which they are `seen` or `heard`."""
    table = pd.read_csv(DATA / name / (f"{claim}.csv" if name == "drama" else "labels.csv"), dtype=str)
    return table.groupby("person")["file"].agg(set).to_dict()


def searches(collection, name, threshold=0.5):
    """Each example's person, its form and its appearances. One clip of each person stands in for `javanese`'s."""
    if name == "javanese":
        examples = [(person, DATA / name / min(files)) for person, files in files_of(name, "seen").items()]
    else:
        examples = [(path.stem, path) for path in sorted((DATA / name / "queries").iterdir())]
    for person, path in examples:
        found = collection.search(path).appearances(threshold)
        yield person, FORMS[path.suffix], found.assign(file=[Path(file).name for file in found["file"]])


def files(index):
    """F1 over files, pooled over the people who are there; and the share of absent people for whom nothing is found."""
    rows = []
    for name in (*ASKED, "javanese"):
        for person, form, found in searches(index(*ASKED, "javanese"), name):
            for claim in CLAIMS.get(name, ["seen", "heard"]):
                said, true = set(found["file"][found[claim]]), files_of(name, claim).get(person, set())
                rows.append((name, claim, form, len(said & true), len(said), len(true)))
    table = pd.DataFrame(rows, columns=["collection", "claim", "example", "right", "said", "true"])
    sums = table[table["true"] > 0].groupby(["collection", "claim", "example"], sort=False).sum()
    absent = table[(table["true"] == 0) & (table["collection"] == "photos")]
    f1 = (2 * sums["right"] / (sums["said"] + sums["true"])).unstack().round(3)
    return f"{f1}\nAbsent people for whom nothing is found: {(absent['said'] == 0).mean():.2f} of {len(absent)}"


def bands(index):
    """How often an appearance is right, by its score: all that it claims must be true of its file.

    The labels leave out bystanders, and faces in `drama` that are too unclear to name. Such rows count as wrong.
    """
    rows = []
    for name in (*ASKED, "javanese"):
        for person, _, found in searches(index(*ASKED, "javanese"), name, BANDS[0]):
            if person != "bystander":
                seen, heard = (found["file"].isin(files_of(name, how).get(person, ())) for how in ("seen", "heard"))
                rows.append(found.assign(right=(seen | ~found["seen"]) & (heard | ~found["heard"]), collection=name))
    table = pd.concat(rows)
    table["band"] = pd.cut(table["score"], BANDS, right=False)
    held_out = table[table["collection"].isin(["drama", "testimony", "photos"])]
    parts = {"all": table, "not in the fit": held_out}
    summary = {"score": ("score", "mean"), "right": ("right", "mean"), "rows": ("right", "size")}
    return pd.concat({part: rows.groupby("band").agg(**summary) for part, rows in parts.items()}, axis="columns")


def company(index):
    """Of the files in which a collection's own index sees or hears someone, the share that differ in the mixed one."""

    def claims(found):
        return {(file, claim) for claim in ("seen", "heard") for file in found["file"][found[claim]]}

    shares = {}
    for name in (*ASKED, "javanese"):
        alone, mixed = (
            [claims(found) for *_, found in searches(collection, name)]
            for collection in (index(name), index(*ASKED, "javanese"))
        )
        shares[name] = sum(len(one ^ other) for one, other in zip(alone, mixed, strict=True)) / sum(map(len, alone))
    return pd.Series(shares)


PARTS = [files, bands, company]

if __name__ == "__main__":

    @cache
    def index(*names):
        path = Path(sys.argv[1]) / f"{names[0] if len(names) == 1 else 'mixed'}.psx"
        return ps.index(list(map(folder, names)), path, models=os.environ.get("PERSONSEARCH_MODELS", SHARED / "models"))

    pd.set_option("display.precision", 3)
    for part in PARTS:
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            print(part.__name__, part(index), sep="\n", flush=True)
