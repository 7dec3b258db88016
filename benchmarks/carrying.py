"""Names carried from one archive to another, which holds other recordings and lacks some of the people.

    PERSONSEARCH_SHARED=... python benchmarks/carrying.py [--keep FOLDER]

Each archive has every other file of `interviews` and of `drama`, less the files of three of the interviews' people. In
one, the largest group of each true person is named, as on the People page, with no further mark. The other takes up the
file of people. A file counts as a person's if they are seen in it; in `drama` that truth is model-labelled.
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import pandas as pd

import personsearch as ps

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])
LEFT_OUT = 3  # people of each archive


def truth():
    """A row for each file and each person who is seen in it."""
    interviews = pd.read_csv(SHARED / "data" / "interviews" / "labels.csv").assign(source="interviews")
    drama = pd.read_csv(SHARED / "data" / "drama" / "seen.csv").assign(source="drama")
    leads = [path.stem for path in (SHARED / "data" / "drama" / "queries").glob("*.jpg")]
    rows = pd.concat([interviews, drama[drama["person"].isin(leads)]])
    return rows[["source", "file", "person"]].drop_duplicates()


def archive(rows, half, folder):
    people = sorted(rows["person"][rows["source"] == "interviews"].unique())
    absent = people[half * LEFT_OUT : (half + 1) * LEFT_OUT]
    own = rows[rows["file"].isin(sorted(rows["file"].unique())[half::2]) & ~rows["person"].isin(absent)]
    (videos := folder / f"half-{half}").mkdir(parents=True, exist_ok=True)
    for source, file in own[["source", "file"]].drop_duplicates().values:
        if not (videos / file).exists():
            shutil.copyfile(SHARED / "data" / source / "files" / file, videos / file)
    return ps.index(videos, folder / f"half-{half}.psx", models=SHARED / "models"), own


def name_everyone(collection, rows):
    seen = collection.totals().query("seen > 0").groupby("person")["file"].agg(set)
    for person, files in rows.groupby("person")["file"].agg(set).items():
        collection.rename(seen.map(lambda own, files=files: len(own & files) / len(own | files)).idxmax(), person)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, help="A folder that keeps the indexes between runs.")
    with tempfile.TemporaryDirectory() as temporary:
        halves = [archive(truth(), half, parser.parse_args().keep or Path(temporary)) for half in (0, 1)]
        for (source, known), (target, true) in halves, halves[::-1]:
            for collection, name in (source, "source.psx"), (target, "target.psx"):
                collection.save(Path(temporary, name), overwrite=True)
            source, target = (ps.load(Path(temporary, name)) for name in ("source.psx", "target.psx"))
            name_everyone(source, known)
            added = target.add_people(source.save_people(Path(temporary, "all.people"), overwrite=True))
            found = set(map(tuple, added[added["seen"] > 0][["file", "person"]].values))
            right = set(map(tuple, true[true["person"].isin(source.names)][["file", "person"]].values))
            absent = set(source.names) - set(true["person"])
            print(
                f"{len(source.names)} names: {len(found & right)} of {len(right)} files found, {len(found - right)} "
                f"wrong. Of {len(absent)} absent people, {len(absent & set(added['person'][added['found']]))} found."
            )


if __name__ == "__main__":
    main()
