"""Whether a setting can change a result at all. A sweep of one that cannot would still name a winner."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from personsearch.errors import InputError
from personsearch.evaluation.experiment import Case, Experiment
from personsearch.retrieval import DEFAULT_LEARNER, name_of
from personsearch.retrieval.by_modality import EVERY, pick

SVMS = ("svm", DEFAULT_LEARNER)
OF_LEARNERS = {"C": SVMS, "sigma": SVMS, "kernel": SVMS, "degree": SVMS, "shrinkage": ("gaussian",)}
OF_KERNELS = {"sigma": ("rbf", "polynomial"), "degree": ("polynomial",)}
OF_FEATURES = ("dimensions", "eigenfaces", "block", "loudness", "whiten")
OF_FUSION = ("fusion", "weights", "normalisation")


def check_effect(name: str, values: Sequence[Any], experiment: Experiment, cases: Sequence[Case]) -> None:
    """Raise InputError, with the reason, if the `values` of the setting `name` make no difference in any case."""
    for case in cases:
        if (reason := _why_not(name, values, experiment, case)) is None:
            return
    raise InputError(f"{name} has no effect here, so no value of it can be the best: {reason}.")


def _why_not(name: str, values: Sequence[Any], experiment: Experiment, case: Case) -> str | None:
    (modality, settings), (setting, _, part) = case, name.partition("__")
    space = experiment.space(settings)
    ranker = experiment.ranker(case)
    used = [one for one in experiment.modalities(space)[:-1] if modality in (one, EVERY)]
    if setting in OF_FEATURES:
        for other in (experiment.space(settings.replace(**{name: value})) for value in values):
            for one in ranker.modalities:
                if not np.array_equal(space.modalities[one].values, other.modalities[one].values, equal_nan=True):
                    return None
        return f"every value gives the same {' and '.join(ranker.modalities)} vectors with {space.kind} features"
    if setting in OF_FUSION and len(used) < 2 and not (setting == "fusion" and "adaptive" in values):
        return "with one modality there is nothing to fuse"
    if setting == "normalisation" and settings.fusion in ("weighted", "early", "adaptive", "min", "max"):
        return f"the fusion rule {settings.fusion} gives the same order under both"
    if setting == "p" and settings.distance is not None:
        return "your own distance takes the place of Minkowski's"
    if settings.rounds == 0 and (setting in (*OF_LEARNERS, "page", "selection") or name.startswith("learner__")):
        return "with no rounds there is no feedback"
    own = part.partition("__")[0]
    if setting != "weights" and own in space.modalities and own not in ranker.learners:
        return f"no learner works on the {own} by itself in this search"
    if setting not in OF_LEARNERS:
        return None
    given = {one: pick(settings.learner, one, None) for one in ranker.learners if part in ("", one, EVERY)}
    learners = {one: DEFAULT_LEARNER if learner is None else learner for one, learner in given.items()}
    users = [one for one, learner in learners.items() if learner in OF_LEARNERS[setting]]
    if not users:
        names = " or ".join(dict.fromkeys(map(name_of, learners.values())))
        estimator = hasattr(settings.learner, "get_params")
        hint = f". Its own parameters are swept as learner__{setting} and the like" * estimator
        return f"it is no setting of the learner {names}{hint}"
    if setting in OF_KERNELS and not any(pick(settings.kernel, one, "rbf") in OF_KERNELS[setting] for one in users):
        return f"only the {' or '.join(OF_KERNELS[setting])} kernel uses it"
    return None
