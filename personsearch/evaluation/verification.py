"""How often verification errs, with enrolment, the post-classifier's training and the test kept apart.

A trial is one claim: "this clip is that person". Each person's sessions are dealt into five parts, of which three
enrol and two are tested, in all ten ways. The background models see only the enrolment parts. The people are dealt
into two groups, and the trials within one are decided by a post-classifier that has learnt from the other alone.
"""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from personsearch.errors import InputError
from personsearch.progress import Progress, track
from personsearch.verification import MODALITIES, Experts, PostClassifier, faces

if TYPE_CHECKING:
    from personsearch.collection import Collection

Rates = NDArray[np.float64]
PARTS = 5  # into which each person's sessions are dealt
FEWEST_PEOPLE = 4  # two groups of two, so that each group has false claims
GROUP = 20
"""The most people who are compared with each other, so that the cost grows linearly."""


def det_curve(scores: ArrayLike, genuine: ArrayLike) -> tuple[Rates, Rates]:
    """The shares of false accepts and of false rejects, as the threshold falls from accepting nothing to everything.

    `scores` has one for each claim, and NaN is accepted last. `genuine` says which claims are true.

    >>> from personsearch.evaluation import verification
    >>> verification.det_curve([3, 2, 1], [True, False, True])
    (array([0., 0., 1., 1.]), array([1. , 0.5, 0.5, 0. ]))
    """
    from sklearn.metrics import roc_curve  # its det_curve leaves out the ends, which the equal error rate can lie on

    values, true = _checked(scores, genuine)
    values = np.where(np.isnan(values), -np.inf, values)
    _, ranks = np.unique(values, return_inverse=True)  # the same order, with no infinity for roc_curve to refuse
    false_accepts, true_accepts, _ = roc_curve(true, ranks, drop_intermediate=False)
    return false_accepts, 1 - true_accepts


def equal_error_rate(scores: ArrayLike, genuine: ArrayLike) -> float:
    """The error rate at which `det_curve` has as many false accepts as false rejects: 0 is perfect, 0.5 is chance.

    >>> from personsearch.evaluation import verification
    >>> verification.equal_error_rate([4, 3, 2, 1], [True, False, True, False])
    0.5
    """
    false_accepts, false_rejects = det_curve(scores, genuine)
    return float(np.interp(0, false_accepts - false_rejects, false_accepts))


def balanced_accuracy(accepted: ArrayLike, genuine: ArrayLike) -> float:
    """The mean of the accuracies on true and on false claims, from whether each was `accepted` and is `genuine`.

    >>> from personsearch.evaluation import verification
    >>> verification.balanced_accuracy([False] * 4, [True, False, False, False])
    0.5
    """
    from sklearn.metrics import balanced_accuracy_score

    said, true = _checked(accepted, genuine)
    return float(balanced_accuracy_score(true, said > 0))


def _checked(values: ArrayLike, genuine: ArrayLike) -> tuple[Rates, NDArray[np.bool_]]:
    numbers, true = np.asarray(values, float), np.asarray(genuine, bool)
    if numbers.ndim != 1 or numbers.shape != true.shape:
        raise InputError(f"Every claim needs one answer, but there are {numbers.size} claims and {true.size} answers.")
    if true.all() or not true.any():
        raise InputError("Error rates need both true and false claims.")
    return numbers, true


def trials(
    collection: "Collection",
    dimensions: int = faces.DIMENSIONS,
    compensate: bool = True,
    splits: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A row per trial: split, claimed, clip, genuine, and the scores face, voice and both, which accept above 0.

    `splits` runs only so many of the splits. `compensate=False` uses the paper's opinions as they stand.
    `dimensions` is the number of self-eigenfaces.

    >>> from personsearch.evaluation import verification
    >>> verification.summary(verification.trials(collection, splits=1)).columns.tolist()
    ['balanced_accuracy', 'false_accepts', 'false_rejects', 'eer']
    """
    return pd.concat(trials_by_split(collection, dimensions, compensate, splits, progress), ignore_index=True)


def trials_by_split(
    collection: "Collection",
    dimensions: int = faces.DIMENSIONS,
    compensate: bool = True,
    splits: int | None = None,
    progress: Progress | None = None,
) -> Iterator[pd.DataFrame]:
    """The rows of `trials` with the same arguments, one split at a time, for an estimate long before the last.

    >>> from personsearch.evaluation import verification
    >>> next(verification.trials_by_split(collection))["split"].unique().tolist()
    [0]
    """
    clips = parts(collection.clips)
    person = pd.factorize(clips["person"], sort=True)[0]
    people_count = int(person.max(initial=-1)) + 1
    if people_count < FEWEST_PEOPLE:
        raise InputError("Measuring verification needs labels that give four people at least two clips each.")
    group_count = max(2, math.ceil(people_count / GROUP))
    clips["group"] = person % group_count

    templates = collection.templates()
    mfccs = collection.mfccs()
    part_count = clips["part"].max() + 1
    enrolling_count = (part_count + 1) // 2  # half of the parts, rounded up
    enrolling_parts = list(combinations(range(part_count), enrolling_count))[:splits]
    for split, enrolling in enumerate(track(enrolling_parts, "Verifying everybody", len(enrolling_parts), progress)):
        enrolled = clips["part"].isin(enrolling)
        experts = Experts(templates, mfccs, clips.index[enrolled].tolist(), compensate)
        groups = [_opinions(experts, group, enrolled[group.index], dimensions) for _, group in clips.groupby("group")]
        next_groups = groups[1:] + groups[:1]
        tables = [_decided(test, training) for test, training in zip(groups, next_groups, strict=True)]
        table = pd.concat(tables, ignore_index=True).assign(split=split)
        yield table[["split", "claimed", "clip", "genuine", *MODALITIES]]


def _decided(test: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """The `test` trials with, in place of their opinions, the scores of a post-classifier fitted to `training`."""
    classifier = PostClassifier.fit(training[["face", "voice"]].to_numpy(), training["genuine"].to_numpy())
    opinions = test[["face", "voice"]].to_numpy()
    return test.assign(**{name: classifier.score(opinions, name) for name in MODALITIES})


def parts(clips: pd.DataFrame) -> pd.DataFrame:
    """The `person` and `part` of each clip that can be used. Someone with one session is divided clip by clip."""
    clips_of_person = clips.groupby("person")["person"].transform("size")
    usable = clips[clips_of_person > 1]
    session = pd.Series(pd.factorize(usable["session"], sort=True)[0], usable.index)
    by_person = session.groupby(usable["person"])
    session_number = by_person.rank(method="dense") - 1  # both count from 0 within each person
    clip_number = by_person.cumcount()
    has_several_sessions = by_person.transform("nunique") > 1
    number = session_number.where(has_several_sessions, clip_number)
    return usable[["person"]].assign(part=number.astype(int) % PARTS)


def _opinions(experts: Experts, clips: pd.DataFrame, enrolled: "pd.Series[bool]", dimensions: int) -> pd.DataFrame:
    """Both experts' opinions of every test clip, as each of the people who have enrolment clips."""
    enrolment = clips[enrolled].groupby("person").groups  # clip ids by person
    tested = clips[~enrolled]
    people = [experts.enrol(ids.tolist(), dimensions) for ids in enrolment.values()]
    opinions = experts.opinions(people, tested.index.tolist(), lambda *_: None).reshape(-1, 2)  # (people × clips, 2)
    pairs = pd.MultiIndex.from_product([list(enrolment), tested.index], names=["claimed", "clip"])
    claims = pairs.to_frame(index=False)
    true_person = np.tile(tested["person"].to_numpy(), len(enrolment))
    genuine = claims["claimed"].to_numpy() == true_person
    return claims.assign(genuine=genuine, face=opinions[:, 0], voice=opinions[:, 1])


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    """By modality, over all `trials` under one threshold: balanced accuracy, both error rates, equal error rate."""
    genuine = rows["genuine"].to_numpy()
    measures = {}
    for name in MODALITIES:
        accepted = rows[name] > 0
        measures[name] = {
            "balanced_accuracy": balanced_accuracy(accepted, genuine),
            "false_accepts": accepted[~genuine].mean(),
            "false_rejects": 1 - accepted[genuine].mean(),
            "eer": equal_error_rate(rows[name], genuine),
        }
    return pd.DataFrame(measures).T.rename_axis("modality")
