"""F1 of "seen" and "heard" on `programme`, from one outside clip of each person and no feedback.

python benchmarks/appearances.py [INDEX]
"""

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pandas as pd

import personsearch as ps


def f1(truth, found, answer):
    """Pooled over people. A shot is returned if more than a third of it is covered."""
    hits = false = missed = 0
    for person, appearances in found.items():
        ranges = appearances[appearances[answer]]
        for (start, end), shot in truth.groupby(["start", "end"]):
            covered = (ranges["end"].clip(upper=end) - ranges["start"].clip(lower=start)).clip(lower=0).sum()
            returned, true = covered > (end - start) / 3, bool(shot.loc[shot["person"] == person, answer].any())
            hits, false, missed = (
                hits + (returned and true),
                false + (returned and not true),
                missed + (true and not returned),
            )
    return {"F1": 2 * hits / (2 * hits + false + missed), "right": hits, "false": false, "missed": missed}


def main():
    shared = Path(os.environ["PERSONSEARCH_SHARED"])
    data = shared / "data"
    with tempfile.TemporaryDirectory() as scratch:
        index = sys.argv[1] if len(sys.argv) > 1 else Path(scratch, "programme.psx")
        collection = ps.index(data / "programme", index, models=shared / "models")
        truth, queries = (pd.read_csv(data / "programme" / f"{name}.csv") for name in ("truth", "queries"))
        examples = {row.person: collection.examples(data / "javanese" / row.file)[0] for row in queries.itertuples()}
        only = {
            "clip": {},
            "face alone": {"voice": None, "mfcc": None},
            "voice alone": {"face": None, "template": None},
        }
        rows = {}
        for kind, dropped in only.items():
            found = {
                person: collection.search(replace(query, **dropped)).appearances() for person, query in examples.items()
            }
            rows |= {(kind, answer): f1(truth, found, answer) for answer in ("seen", "heard")}
        print(pd.DataFrame(rows).T.round(3))
        strangers = sorted((data / "rooms").glob("*/studio-1.mp4"))
        wrongly = sum(len(collection.search(file).appearances()) > 0 for file in strangers)
        print(f"Absent people (from rooms) who got any appearance: {wrongly} of {len(strangers)}")


if __name__ == "__main__":
    main()
