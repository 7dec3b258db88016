"""How many errors a simulated user mends by answering "is this the same person?".

    python benchmarks/questions.py FOLDER [-v]

FOLDER keeps the indexes between runs. The answers go to a copy.

The ground truth says who is heard in each file of `drama`, and who is seen and heard in each file of `interviews`. The
people of `timeline()` are matched one to one with the true ones, so that they share as many files as possible. An
error is then a person who is missed in a file, or claimed for a file that they are not in, counted for each of seen and
heard that the truth gives. So a stray part of someone counts twice. Someone who matches nobody is no error in a file
where the truth has `other`.

The user answers the first question that they have not yet passed over, from the truth alone, and passes where it
cannot tell: in `drama`, on any face, and on a voice in a file of several speakers who include the person asked about.
With `elimination`, such a voice is the one speaker of that file whom no other voice there accounts for, if any.
"""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd
from scipy.optimize import linear_sum_assignment

import personsearch as ps

ANSWERS = 20
TRUTH = {"drama": ("heard.csv", ["heard"]), "interviews": ("labels.csv", ["seen", "heard"])}
SENSES = {"face": "seen", "voice": "heard"}


def claims(collection, senses):
    """Who is said to be seen or heard in which file."""
    rows = collection.timeline()
    return pd.concat(
        rows.loc[rows[sense], ["file", "person"]].drop_duplicates().assign(sense=sense) for sense in senses
    )


def matching(said, truth):
    shared = said.merge(truth[truth["person"] != "other"], on="file")
    table = pd.crosstab(shared["person_x"], shared["person_y"])
    pairs = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return {table.index[found]: table.columns[true] for found, true in pairs if table.iat[found, true]}


def errors(collection, truth, senses):
    said = claims(collection, senses)
    match, anyone = matching(said, truth), set(truth["file"][truth["person"] == "other"])
    said = said[said["person"].isin(match) | ~said["file"].isin(anyone)]
    true = {(*row, sense) for row in truth.itertuples(index=False) for sense in senses if row.person != "other"}
    return len(true ^ {(file, match.get(person, person), sense) for file, person, sense in said.to_numpy()})


def opinion(collection, question, truth, senses, elimination):
    """True, False, or None where the truth cannot tell."""
    said, cast = claims(collection, senses), truth.groupby("file")["person"].agg(set)
    match = matching(said, truth)

    def might_be(file, person):
        others = said["person"][(said["file"] == file) & (said["person"] != person)].map(match)
        rest = cast[file] - set(others)
        return rest if elimination and len(rest) == 1 else cast[file]

    def who(person):
        """The true people who fit most of the person's files."""
        files = said["file"][said["person"] == person]
        votes = pd.Series([each for file in files for each in might_be(file, person)]).value_counts()
        return set(votes.index[votes == votes.max()])

    if question.other:
        other = who(question.other)
    elif SENSES[question.about] in senses:
        other = might_be(collection.clips.at[question.clip, "file"], question.person)
    else:
        return None
    if not (one := who(question.person)) or not other:
        return None
    return False if not one & other else True if len(one | other) == 1 and one != {"other"} else None


def simulate(collection, truth, senses, elimination=False, tell=lambda *_: None):
    """The errors before, after the first 20 questions shown, and after 20 answers; and the questions passed over."""
    counts, passed, answers = [errors(collection, truth, senses)], set(), 0
    while answers < ANSWERS and (left := [each for each in collection.questions(None) if each not in passed]):
        same = opinion(collection, left[0], truth, senses, elimination)
        if same is None:
            passed.add(left[0])
        else:
            collection.answer(left[0], same)
            answers += 1
        counts.append(counts[-1] if same is None else errors(collection, truth, senses))
        tell(left[0], same, counts[-1])
    shown = counts[: ANSWERS + 1][-1]
    return {
        "before": counts[0],
        "after 20 shown": shown,
        "after": counts[-1],
        "answers": answers,
        "passed": len(passed),
    }


if __name__ == "__main__":
    shared, results = Path(os.environ["PERSONSEARCH_SHARED"]), {}
    for name, (table, senses) in TRUTH.items():
        path, truth = Path(sys.argv[1]) / f"{name}.psx", pd.read_csv(shared / "data" / name / table)
        files = shared / "data" / name / "files"
        indexed = ps.load(path) if path.exists() else ps.index(files, path, models=shared / "models")
        for elimination in (False, True)[: 1 + int(truth["file"].duplicated().any())]:
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                indexed.save(copy := Path(folder) / "copy.psx")
                tell = print if "-v" in sys.argv else lambda *_: None
                results[name + ", elimination" * elimination] = simulate(
                    ps.load(copy), truth, senses, elimination, tell
                )
    print(pd.DataFrame(results).T)
