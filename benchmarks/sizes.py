"""What each switch in `personsearch.sizes` gains, on synthetic vectors of a size at which it applies.

    python benchmarks/sizes.py

A ratio is the cost without the short cut over the cost with it.
"""

import timeit
import tracemalloc
from unittest.mock import patch

import numpy as np

import personsearch as ps
from personsearch import sizes

NEVER = 10**9


def collection(clips):
    random = np.random.default_rng(0)
    person = random.permutation(clips) // 10
    face, voice = (
        random.standard_normal((clips // 10, size), "f4")[person] + 0.5 * random.standard_normal((clips, size), "f4")
        for size in (128, 192)
    )
    return ps.Collection.from_vectors(face, voice, person=person)


def seconds(work, repeats=1):
    return min(timeit.repeat(work, number=1, repeat=repeats))


def experiment(clips):
    made = collection(clips)
    return seconds(lambda: ps.evaluate(made, modality="both", learner="svm", queries=range(100), progress=quiet), 2)


def many_marks(count):
    search = collection(2 * count).search(0, learner="svm")
    is_same = search.collection.clips["person"] == search.collection.clips["person"][0]
    search.mark(is_same.index[is_same], is_same.index[~is_same][:count])
    return seconds(search.configure, 2)


def first_page(clips):
    made = collection(clips)
    return seconds(lambda: made.search(0, learner="svm").page(), 5)


def first_default_page(clips):
    return seconds(lambda: collection(clips).search(0).page())


def gallery(clips):
    return seconds(collection(clips).gallery)


def appearances(clips):
    return seconds(collection(clips).search(0).appearances)


def bytes_for_appearances(clips):
    search = collection(clips).search(0)
    tracemalloc.start()
    search.appearances()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def quiet(*_):
    pass


TRIALS = {  # what is measured, on how many clips or marks, and the size that turns the short cut off
    "KERNEL_KEPT": (experiment, 1060, 0),
    "SOLVED_AT_ONCE": (many_marks, 5000, NEVER),
    "MEASURED_EXACTLY": (first_page, 200_000, NEVER),
    "TAUGHT_BY_ALL": (first_default_page, 5000, NEVER),
    "DIFFUSED_OVER_ALL": (first_default_page, 5000, NEVER),
    "COMPARED_IN_FULL": (gallery, 10_000, NEVER),
    "GROUPED_AT_ONCE": (appearances, 50_000, NEVER),
    "JUDGED_AGAIN": (gallery, 200_000, NEVER),
    "CENTRED_IN_ADVANCE": (bytes_for_appearances, 200_000, NEVER),
}

if __name__ == "__main__":
    gallery(100)  # the libraries load
    for name, (cost, size, off) in TRIALS.items():
        with_short_cut = cost(size)
        with patch.object(sizes, name, off):
            print(f"{name:20}{cost.__name__:24}{size:9,}{cost(size) / with_short_cut:7.1f}", flush=True)
