"""What a few marks do to the clips that the user has not seen yet, and what fusion does to the first ranking.

    python benchmarks/feedback.py [INDEX...]

Each index needs labels and paper features. With none it uses the synthetic cast. Every clip is the query once, and
the user marks the head of the first ranking. "plain background" is the simplest cure for the paper's SVM: 30
unmarked clips from beyond the nearest fifth, taken for negatives like any other.
"""

import argparse

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch.evaluation import Experiment, average_precision
from personsearch.evaluation.libsvm import batch_solver
from personsearch.retrieval import SVM, Settings, estimated_weights, teach

USERS = {"to the first wrong": None, "1": 1, "3": 3, "10": 10, "45": 45}


def plain_background(vectors, positives, negatives):
    distance = np.linalg.norm(vectors[:, None] - positives, axis=2).min(axis=1)
    far = vectors[distance > np.quantile(distance, 0.2)]
    drawn = far[np.random.default_rng(0).permutation(len(far))[:30]]
    return SVM(solver=batch_solver())(vectors, positives, np.concatenate([negatives, drawn]))


SYSTEMS = {"svm": Settings("svm"), "plain background": Settings(plain_background), "default": Settings()}


def unseen_ap(collection, modality, system):
    """Rows of the user, and the AP of the unseen clips before and after the marks."""
    person, space = pd.factorize(collection.clips["person"])[0], collection.space("paper")
    for query in Experiment(collection).queries:
        ranker = collection.identifier.ranker(space, [query], modality, SYSTEMS[system], solver=batch_solver())
        same, order = person == person[query], ranker.rank().order
        order = order[order != query]
        for user, marks in USERS.items():
            seen, unseen = np.split(order, [marks or min(same[order].argmin() + 1, 10)])
            if same[unseen].any():
                after = ranker.rank(np.sort(seen[same[seen]]), np.sort(seen[~same[seen]])).order
                yield user, average_precision(same[unseen]), average_precision(same[after[np.isin(after, unseen)]])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", nargs="*")
    for collection in [ps.load(path) for path in parser.parse_args().index] or [ps.datasets.synthetic()]:
        rows = [
            (modality, system, *row)
            for modality in ("face", "voice", "both")
            for system in SYSTEMS
            for row in unseen_ap(collection, modality, system)
        ]
        table = pd.DataFrame(rows, columns=["modality", "system", "clips marked", "no marks", "marks"])
        means = table.groupby(["modality", "clips marked", "system"], sort=False).mean().unstack(sort=False)
        print(f"{collection.path.name}: AP of the clips not yet seen\n{means.round(3).to_string()}\n")

        experiment = Experiment(collection, "strict", features="paper", settings=Settings(page=10, rounds=3))
        rules = {rule: Settings(fusion=rule) for rule in ("sum", "early", "weighted")}
        alone = experiment.table(["face", "voice"], systems={"alone": Settings()}, progress=lambda *_: None)
        fused = pd.concat([alone, experiment.table("both", systems=rules, progress=lambda *_: None)])
        means = fused.pivot(index="round", columns=["modality", "system"], values="ap").loc[[0, 3]]
        taught = teach(collection.space("paper")).space
        weights = {name: round(weight, 2) for name, weight in estimated_weights(taught).items()}
        print(f"{experiment.label}, default learner; weights {weights}\n{means.round(3).to_string()}\n")


if __name__ == "__main__":
    main()
