"""Time an SVM round, an adaptive query and the opening of an index, on a million synthetic clips.

    python benchmarks/million.py [--clips 1000000]

The vectors are random: ten clips a person, 128 values for a face and 192 for a voice. At full size this needs
about 5 GB of memory and 1.3 GB in the temporary folder.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

import personsearch as ps
from personsearch.retrieval import SVM, fuse, three_sigma, z_score

PAGE, MARKS = 45, 75
OPENING = """
import sys, time
started = time.perf_counter()
import personsearch as ps
ps.load(sys.argv[1]).search(0).page(45)
seconds = time.perf_counter() - started
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(seconds, int(peak.split()[1]) * 1024)
"""


def random_vectors(person, size, noise, random):
    centres = random.standard_normal((person.max() + 1, size), np.float32)
    vectors = random.standard_normal((len(person), size), np.float32)
    for start in range(0, len(person), 10_000):
        rows = vectors[start : start + 10_000]
        rows *= noise
        rows += centres[person[start : start + 10_000]]
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    return vectors


def timed(work):
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def svm_round(collection, person):
    search = collection.search(0, learner="svm", fusion="sum")
    seconds = []
    for _ in range(3):  # the first round also measures each clip's length, once
        search.undo()
        shown = search.page(MARKS).index
        hits = person[shown] == person[0]
        top, spent = timed(lambda: (search.mark(shown[hits], shown[~hits]), search.page(PAGE))[1].index)  # noqa: B023
        seconds.append(spent)

    known, z, plain = np.r_[0, shown], [], 0
    for vectors in collection.space().modalities.values():
        model = SVC(C=search.settings.C, gamma=SVM().gamma(vectors), class_weight="balanced")
        model.fit(vectors.values[known], person[known] == person[0])
        scores, spent = timed(lambda: model.decision_function(vectors.values))  # noqa: B023
        z.append(z_score(scores))
        plain += spent
    order = np.lexsort((-fuse(*z), -fuse(*map(three_sigma, z))))
    expected = order[~np.isin(order, known)][:PAGE]
    ours = np.median(seconds)
    print(f"SVM round, {MARKS} marks, to the next page  {ours:6.2f} s  (first {seconds[0]:.2f} s; target 0.36)")
    print(f"scikit-learn's decision_function alone {plain:6.2f} s  ({plain / ours:.1f} times as long; target 15)")
    print(f"Top {PAGE}: {len(set(top) & set(expected))} clips the same, {(top == expected).sum()} in the same place")


def default_round(collection, person):
    search, first = timed(lambda: collection.search(0))
    shown = search.page(MARKS).index
    hits = person[shown] == person[0]
    _, seconds = timed(lambda: (search.mark(shown[hits], shown[~hits]), search.page(PAGE)))
    print(f"The same round with default settings   {seconds:6.2f} s  (the first search took {first:.2f} s)")


def adaptive_query(collection, person):
    results = [timed(lambda q=q: collection.search(q, fusion="adaptive").page(PAGE).index) for q in range(6)]
    found = np.mean([(person[page[:9]] == person[query]).mean() for query, (page, _) in enumerate(results)])
    first, *later = (seconds for _, seconds in results)
    print(f"Adaptive query, to the first page      {np.median(later):6.2f} s  (first {first:.2f} s; target 0.28)")
    print(f"The person's other nine clips fill {found:.0%} of the first nine places")


def opening(collection, size):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "million.psx"
        collection.save(path)
        output = subprocess.run([sys.executable, "-c", OPENING, path], stdout=subprocess.PIPE, text=True, check=True)
    seconds, peak = map(float, output.stdout.split())
    print(f"New process: import, load, first page  {seconds:6.2f} s  (target 5)")
    print(f"Its peak memory: {peak / 1e9:.2f} GB, {peak / size:.2f} times the vectors' size (target under 2)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--clips", type=int, default=1_000_000)
    random = np.random.default_rng(0)
    person = random.permutation(parser.parse_args().clips) // 10
    face, voice = random_vectors(person, 128, 0.8, random), random_vectors(person, 192, 1.2, random)
    collection = ps.Collection.from_vectors(face=face, voice=voice)
    print(f"{len(person):,} synthetic clips, {(face.nbytes + voice.nbytes) / 1e9:.2f} GB of vectors\n")
    svm_round(collection, person)
    default_round(collection, person)
    adaptive_query(collection, person)
    opening(collection, face.nbytes + voice.nbytes)


if __name__ == "__main__":
    main()
