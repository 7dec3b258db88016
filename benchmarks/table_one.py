"""Time Table I, a single round and a first estimate, against a plain loop over scikit-learn's SVC.

    python benchmarks/table_one.py [INDEX] [--people 106] [--queries N]

With no index it uses the synthetic cast, 106 people with 10 clips each, as many as the paper's data has.
The plain loop does only the table's three SVM cases; `evaluate` does all nine, with intervals.
"""

import argparse
import time

import numpy as np
from sklearn.svm import SVC

import personsearch as ps
from personsearch.evaluation import Experiment, average_precision, last_round, refine
from personsearch.retrieval import SVM, Settings

ROUNDS, PAGE = 5, 45


def plain_scores(vectors, query, marks, gamma):
    """z-scores of one modality, written without the toolkit."""
    present = ~np.isnan(vectors[:, 0])
    known = {clip: mark for clip, mark in sorted(({query: True} | marks).items()) if present[clip]}
    scores = np.full(len(vectors), np.nan)
    if not any(known.values()):
        return scores
    if len(known) == 1:
        scores[present] = -np.linalg.norm(vectors[present] - vectors[next(iter(known))], axis=1)
    elif all(known.values()):
        scores[present] = sum(
            np.exp(-gamma * np.square(vectors[present] - vectors[clip]).sum(axis=1)) for clip in known
        )
    else:
        model = SVC(C=Settings().C, gamma=gamma, class_weight="balanced").fit(
            vectors[list(known)], list(known.values())
        )
        scores[present] = model.decision_function(vectors[present])
    return (scores - np.nanmean(scores)) / np.nanstd(scores)


def plain_search(modalities, query, relevant):
    marks = {}
    for _ in range(ROUNDS + 1):
        z = np.array([plain_scores(vectors, query, marks, gamma) for vectors, gamma in modalities])
        z = np.where(np.isnan(z), z[::-1], z)
        order = np.lexsort((-z.sum(axis=0), -np.clip(z / 6 + 0.5, 0, 1).sum(axis=0)))
        marks |= {clip: bool(relevant[clip]) for clip in order[:PAGE]}
    return average_precision(relevant[order])


def timed(work):
    wall, processor = time.perf_counter(), time.process_time()
    return work(), time.perf_counter() - wall, time.process_time() - processor


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", nargs="?", help="a labelled index with paper features")
    parser.add_argument("--people", type=int, default=106)
    parser.add_argument("--queries", type=int, help="use only this many queries")
    options = parser.parse_args()
    collection = ps.load(options.index) if options.index else ps.datasets.synthetic(people=options.people)
    experiment = Experiment(collection, features="paper")
    queries, person = experiment.queries[: options.queries], experiment.truth.person
    space = collection.space("paper")
    inputs = {name: (v.values.astype(np.float64), SVM().gamma(v)) for name, v in space.modalities.items()}
    cases = {"face": [inputs["face"]], "voice": [inputs["voice"]], "both": list(inputs.values())}
    print(f"{collection.title}: {len(collection)} clips, {len(queries)} queries, {PAGE} x {ROUNDS}\n")

    table, ours, ours_cpu = timed(lambda: ps.evaluate(collection, features="paper", queries=queries))
    plain_ap, plain, plain_cpu = timed(
        lambda: {
            name: np.mean([plain_search(modalities, query, person == person[query]) for query in queries])
            for name, modalities in cases.items()
        }
    )
    our_ap = last_round(table).query("learner == 'svm'").set_index("modality")["ap"]
    print(f"{'SVM':<8}{'plain AP':>10}{'our AP':>10}{'difference':>12}")
    for name, ap in plain_ap.items():
        print(f"{name:<8}{ap:>10.4f}{our_ap[name]:>10.4f}{abs(ap - our_ap[name]):>12.5f}")
    print(f"\nPlain loop, 3 cases  {plain:7.2f} s  ({plain_cpu:.2f} s of processor time)")
    print(f"Table I, 9 cases     {ours:7.2f} s  ({ours_cpu:.2f} s of processor time)")
    print(f"Faster by            {plain / ours:7.1f}    ({plain_cpu / ours_cpu:.1f} in processor time; target 8)\n")

    rounds = []
    for query in queries[:20]:
        search = collection.search(int(query), features="paper")
        for _ in range(ROUNDS):
            relevant, irrelevant = ps.evaluation.simulated_marks(search, search.page(PAGE).index)
            started = time.perf_counter()
            search.mark(relevant=relevant, irrelevant=irrelevant)
            search.page(PAGE)
            rounds.append(1000 * (time.perf_counter() - started))
    print(f"One round, from marks to page: median {np.median(rounds):.1f} ms, worst {max(rounds):.1f} ms (target 20)")
    for change in ({"C": 3}, {"sigma": 2}, {"dimensions": 20}, {"block": (8, 6)}, {"fusion": "adaptive"}):
        _, seconds, _ = timed(lambda change=change: next(refine(experiment, settings=Settings(**change))))
        print(f"First estimate after {change}: {seconds:.2f} s (target 1)")


if __name__ == "__main__":
    main()
