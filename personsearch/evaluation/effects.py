"""Whether a setting can change a result at all. A sweep of one that cannot would still name a winner."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from personsearch.errors import InputError
from personsearch.evaluation.experiment import Case, Experiment
from personsearch.retrieval import Ranker, Settings, name_of
from personsearch.retrieval.by_modality import EVERY, pick
from personsearch.retrieval.settings import SVMS

# The learners that use each setting, and the kernels that do.
OF_LEARNERS = {"C": SVMS, "sigma": SVMS, "kernel": SVMS, "degree": SVMS, "shrinkage": ("gaussian",)}
OF_KERNELS = {"sigma": ("rbf", "polynomial"), "degree": ("polynomial",)}
# The settings that change the vectors, and those that change how modalities are fused.
OF_FEATURES = ("dimensions", "eigenfaces", "block", "loudness", "whiten")
OF_FUSION = ("fusion", "weights", "normalisation")


def check_effect(name: str, values: Sequence[Any], experiment: Experiment, cases: Sequence[Case]) -> None:
    """Raise InputError, with the reason, if the `values` of the setting `name` make no difference in any case."""
    for case in cases:
        if (reason := _why_not(name, values, experiment, case)) is None:
            return
    raise InputError(f"{name} has no effect here, so no value of it can be the best: {reason}.")


def _why_not(name: str, values: Sequence[Any], experiment: Experiment, case: Case) -> str | None:
    """Why the setting `name` makes no difference in this case. None if it may make one."""
    modality, settings = case
    setting, _, part = name.partition("__")  # "C__face" is the part "face" of the setting "C"
    space = experiment.space(settings)
    ranker = experiment.ranker(case)
    if setting in OF_FEATURES:
        return _why_same_vectors(name, values, experiment, settings, list(ranker.modalities))

    single_modalities = experiment.modalities(space)[:-1]  # the last is "both"
    searched = [single for single in single_modalities if modality in (single, EVERY)]
    tries_adaptive = setting == "fusion" and "adaptive" in values
    if setting in OF_FUSION and len(searched) < 2 and not tries_adaptive:
        return "with one modality there is nothing to fuse"
    if setting == "normalisation" and settings.fusion in ("weighted", "early", "adaptive", "min", "max"):
        return f"the fusion rule {settings.fusion} gives the same order under both"
    if setting == "diffusion" and (not settings.neighbours_in_use or settings.fusion == "adaptive"):
        return "scores spread only to neighbours, and not under adaptive fusion"
    if setting == "p" and settings.distance is not None:
        return "your own distance takes the place of Minkowski's"

    needs_feedback = setting in (*OF_LEARNERS, "page", "selection") or name.startswith("learner__")
    if settings.rounds == 0 and needs_feedback:
        return "with no rounds there is no feedback"
    named_modality = part.partition("__")[0]
    if setting != "weights" and named_modality in space.modalities and named_modality not in ranker.learners:
        return f"no learner works on the {named_modality} by itself in this search"
    if setting in OF_LEARNERS:
        return _why_no_learner_uses(setting, part, settings, ranker)
    return None


def _why_same_vectors(
    name: str, values: Sequence[Any], experiment: Experiment, settings: Settings, modalities: list[str]
) -> str | None:
    """For a setting of the features. None if one of its values changes the vectors of one of the `modalities`."""
    space = experiment.space(settings)
    for value in values:
        other_space = experiment.space(settings.replace(**{name: value}))
        for modality in modalities:
            vectors = space.modalities[modality].values
            other_vectors = other_space.modalities[modality].values
            if not np.array_equal(vectors, other_vectors, equal_nan=True):
                return None
    return f"every value gives the same {' and '.join(modalities)} vectors with {space.kind} features"


def _why_no_learner_uses(setting: str, part: str, settings: Settings, ranker: Ranker) -> str | None:
    """For a setting of learners, of the modality `part` or of all. None if a learner and its kernel use it."""
    learners = {}
    for modality in ranker.learners:
        if part in ("", modality, EVERY):
            learner = pick(settings.learner, modality, None)
            learners[modality] = "background-svm" if learner is None else learner

    affected = [modality for modality, learner in learners.items() if learner in OF_LEARNERS[setting]]
    if not affected:
        names = " or ".join(dict.fromkeys(map(name_of, learners.values())))
        reason = f"it is no setting of the learner {names}"
        if hasattr(settings.learner, "get_params"):  # a scikit-learn estimator
            reason += f". Its own parameters are swept as learner__{setting} and the like"
        return reason
    if setting in OF_KERNELS:
        kernels = [pick(settings.kernel, modality, "rbf") for modality in affected]
        if not any(kernel in OF_KERNELS[setting] for kernel in kernels):
            return f"only the {' or '.join(OF_KERNELS[setting])} kernel uses it"
    return None
