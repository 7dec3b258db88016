"""Every choice that changes a ranking, in one value that checks itself and can be saved."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

from personsearch.checks import check_choice, check_count, check_number
from personsearch.errors import InputError
from personsearch.paths import resolved
from personsearch.retrieval.by_modality import EVERY, for_each, pick
from personsearch.retrieval.descriptors import BLOCK_SHAPE, TEMPLATE_SHAPE
from personsearch.retrieval.distances import Distance
from personsearch.retrieval.fusion import RULES, Rule
from personsearch.retrieval.graph import NEIGHBOURS
from personsearch.retrieval.kernels import KERNELS
from personsearch.retrieval.learners import (
    SHRINKAGE,
    CustomLearner,
    Gaussian,
    Learner,
    QueryByExample,
    Reweight,
    Rocchio,
)
from personsearch.retrieval.selection import BY_NAME, Selection
from personsearch.retrieval.source import as_source
from personsearch.retrieval.space import Space
from personsearch.retrieval.svm import PENALTY, SVM, BackgroundSVM, Solver, solve_with_svc

MODALITIES = ("face", "voice", "both")
"""Those of every index. A space may have others, and "both" means all that it has."""
DEFAULT_LEARNER = "manifold-svm"
"""The background SVM, with `neighbours` switched on. Modern features need none, and get "background-svm"."""
SVMS = ("svm", "background-svm", DEFAULT_LEARNER)
LEARNERS = ("none", "gaussian", "svm", "rocchio", "reweight", "background-svm", DEFAULT_LEARNER)
FUSIONS = (*RULES, "weighted", "early", "adaptive")
NORMALISATIONS = ("3-sigma", "z-score")
SELECTIONS = tuple(BY_NAME)
OF_SVM = ("C", "sigma", "kernel", "degree")
BY_MODALITY = ("learner", *OF_SVM, "weights", "dimensions")
MOST_NEIGHBOURS = 100
DIFFUSION = 0.7  # more gains a little where people have many clips, and loses where most have one
MOST_DIFFUSION = 0.99  # at 1, a clip's own score would count for nothing
FIRST_FIELDS = {"dimensions", "block", "loudness", "whiten", "page", "rounds"}  # in every file of the first release


@dataclass(frozen=True)
class Settings:
    """How to search. A learner or fusion rule that is left out becomes the best one for the features in use.

    learner: a name in LEARNERS, a `Learner`, a function (vectors, positives, negatives) or a scikit-learn classifier.
    fusion: a name in FUSIONS, or a function of each modality's normalised scores.
    normalisation: "3-sigma" or "z-score", for the fixed rules and your own.
    selection: which clips to show next: a name in SELECTIONS, or a function (candidates, size); see `Candidates`.
    distance, p: a function (vectors, point), or else the order of Minkowski's distance, from 1 to infinity.
    C, sigma, kernel, degree: of the SVMs; see `ps.SVM`.
    shrinkage: of the Gaussian, from 0 to 1.
    dimensions: the principal components to keep of any features; for the paper features, the eigenfaces. Left out,
        no others are reduced. A collection that has fewer uses them all.
    eigenfaces: how many the paper's features have while `dimensions` is left out.
    block: the rows and columns, in pixels, of a block of the contrast stretching.
    loudness, whiten: whether the voice vector keeps MFCC 0, and whether it is decorrelated as well as standardised.
    page, rounds: the clips on a page, and the rounds of a simulated search.
    weights: by modality, how much it counts. One that is not named has 1, and 0 leaves it out.
    neighbours: how many nearest neighbours of each clip are used to learn the distance and to diffuse the scores.
        0 switches both off. Left out, it is 6 for the learner "manifold-svm" and 0 for any other.
    diffusion: the share of a clip's score that comes from those neighbours, from 0 to 0.99.
    features, modality: what these settings were tuned for. A search takes them, unless it is given others.

    `learner`, `C`, `sigma`, `kernel`, `degree` and `dimensions` also take a dict by modality, in which "both" serves
    the unnamed.

    >>> settings = ps.Settings(learner={"voice": "gaussian"}, C=3, weights={"face": 2})
    >>> collection.search(0, settings=settings).settings.fusion
    'weighted'
    """

    learner: Any = None
    fusion: str | Rule | None = None
    normalisation: str = "3-sigma"
    selection: str | Selection = "positive"
    distance: Distance | None = None
    p: float = 2.0
    C: float | Mapping[str, float] = PENALTY
    sigma: float | Mapping[str, float | None] | None = None
    shrinkage: float = SHRINKAGE
    dimensions: int | Mapping[str, int | None] | None = None
    block: tuple[int, int] = BLOCK_SHAPE
    loudness: bool = False
    whiten: bool = False
    page: int = 45
    rounds: int = 5
    weights: Mapping[str, float] | None = None
    kernel: str | Mapping[str, str] = "rbf"
    degree: int | Mapping[str, int] = 3
    eigenfaces: int = 40
    neighbours: int | None = None
    diffusion: float = DIFFUSION
    features: str | None = field(default=None, compare=False)
    modality: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        for name, value in self._spelled_out().items():
            object.__setattr__(self, name, value)
        self._check_choices()
        checked = {
            "learner": for_each("learner", self.learner, _checked_learner),
            "p": check_number("p", self.p, least=1, infinite=True),
            "C": for_each("C", self.C, partial(check_number, "C")),
            "sigma": for_each("sigma", self.sigma, lambda one: None if one is None else check_number("sigma", one)),
            "shrinkage": check_number("shrinkage", self.shrinkage, least=0, most=1),
            "dimensions": for_each(
                "dimensions", self.dimensions, lambda one: None if one is None else check_count("dimensions", one)
            ),
            "eigenfaces": check_count("eigenfaces", self.eigenfaces),
            "block": _checked_block(self.block),
            "page": check_count("page", self.page),
            "rounds": check_count("rounds", self.rounds, least=0),
            "weights": _checked_weights(self.weights, self.fusion),
            "kernel": for_each("kernel", self.kernel, _checked_kernel),
            "degree": for_each("degree", self.degree, partial(check_count, "degree")),
            "neighbours": None if self.neighbours is None else _checked_neighbours(self.neighbours),
            "diffusion": check_number("diffusion", self.diffusion, least=0, most=MOST_DIFFUSION),
        }
        for name, value in checked.items():  # NumPy's numbers become Python's, which print and save plainly
            object.__setattr__(self, name, value)

    @property
    def face_dimensions(self) -> int:
        """The number of eigenfaces that the paper's features use."""
        return int(pick(self.dimensions, "face", None) or self.eigenfaces)

    @property
    def neighbours_in_use(self) -> int:
        """Of settings that have been resolved. 0 if the vectors are used as they are."""
        if self.neighbours is not None:
            return self.neighbours
        learners = self.learner.values() if isinstance(self.learner, Mapping) else [self.learner]
        return NEIGHBOURS if DEFAULT_LEARNER in learners else 0

    def _spelled_out(self) -> dict[str, Any]:
        """`SVM(C=3)` means learner="svm", C=3: one spelling, which controls can show and a file can hold."""
        if type(self.learner) is SVM:
            own = {name: getattr(self.learner, name) for name in OF_SVM}
            return {"learner": "svm", **own}
        if type(self.learner) is Gaussian and self.learner.diagonal:
            return {"learner": "gaussian", "shrinkage": self.learner.shrinkage}
        return {}

    def _check_choices(self) -> None:
        if not (self.fusion is None or callable(self.fusion)):
            check_choice("fusion", self.fusion, FUSIONS)
        if not (self.distance is None or callable(self.distance)):
            raise InputError(f"distance must be a function (vectors, point), not {self.distance!r}. Or set p.")
        for name in ("loudness", "whiten"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        for name in ("features", "modality"):
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"{name} must be a name, not {getattr(self, name)!r}.")
        check_choice("normalisation", self.normalisation, NORMALISATIONS)
        if not callable(self.selection):
            check_choice("selection", self.selection, SELECTIONS)

    def replace(self, **changes: Any) -> "Settings":
        """A copy with some settings changed.

        `C__face` is one modality's value, and `learner__alpha` a parameter of your scikit-learn estimator.

        >>> ps.Settings(C=3).replace(page=10, C__face=100).changes()
        {'C': {'both': 3.0, 'face': 100.0}, 'page': 10}
        """
        for name in changes:
            check_choice("setting", name.partition("__")[0], [each.name for each in fields(self)])
        changed = replace(self, **{name: value for name, value in changes.items() if "__" not in name})
        for name, value in changes.items():
            setting, _, part = name.partition("__")
            if part:
                changed = replace(changed, **{setting: _with_part(setting, getattr(changed, setting), part, value)})
        return changed

    def changes(self) -> dict[str, Any]:
        """The settings that differ from the defaults, by name. What they were tuned for is no change."""
        values = {each: getattr(self, each.name) for each in fields(self) if each.compare}
        return {each.name: value for each, value in values.items() if value != each.default}

    def moved_to(self, features: str) -> "Settings":
        """For other `features` than they were tuned for: without the numbers that suit only one kind of vector."""
        eigenfaces = self.face_dimensions if self.features == "paper" else self.eigenfaces
        return self.replace(features=features, modality=None, dimensions=None, sigma=None, eigenfaces=eigenfaces)

    def own_code(self) -> list[str]:
        """The names of the settings that hold an object or a function of yours, which no file can."""
        learners = self.learner.values() if isinstance(self.learner, Mapping) else [self.learner]
        choices = {
            "learner": learners,
            "fusion": [self.fusion],
            "distance": [self.distance],
            "selection": [self.selection],
        }
        return [name for name, values in choices.items() if not all(isinstance(one, str | None) for one in values)]

    def as_python(self) -> str:
        """Python that makes these settings. Your functions go by name, and one that has none raises InputError.

        >>> print(ps.Settings(learner=ps.SVM(C=3), p=np.inf).as_python())
        ps.Settings(learner='svm', p=float("inf"), C=3.0)
        """
        imports: set[str] = set()
        values = self.changes() | {"features": self.features, "modality": self.modality}
        arguments = [f"{name}={as_source(value, name, imports)}" for name, value in values.items() if value is not None]
        return "\n".join([*sorted(imports), f"ps.Settings({', '.join(arguments)})"])

    def to_json(self) -> str:
        """The text of a settings file."""
        if own := self.own_code():
            raise InputError(f"Your own {own[0]} is code, which a settings file cannot hold. Use as_python().")
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        if self.p == math.inf:  # for which JSON has no number
            values["p"] = "inf"
        return json.dumps(values, indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Settings":
        """The settings in the `text` of a file. Those that it leaves out have their defaults."""
        try:
            values = json.loads(text)
        except ValueError as error:
            raise InputError(f"Settings must be JSON: {error}.") from error
        if not isinstance(values, dict):
            raise InputError('Settings must be a JSON object, such as {"learner": "svm", "C": 10}.')
        if values.keys() >= FIRST_FIELDS and "eigenfaces" not in values:  # `dimensions` then meant nothing else
            values["eigenfaces"] = values.pop("dimensions")
        if values.get("p") == "inf":
            values["p"] = math.inf
        return cls().replace(**values)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file at `path`, for `load`, `settings=` and `--settings`.

        >>> ps.Settings(weights={"face": 3}).save("settings.json")
        >>> ps.Settings.load("settings.json").weights
        {'face': 3.0}
        """
        try:
            resolved(path).write_text(self.to_json(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write the settings to {path}: {error.strerror}.") from error

    @classmethod
    def of(cls, given: "Settings | str | os.PathLike[str] | None") -> "Settings":
        """These settings, those in this file, or else the defaults."""
        if not isinstance(given, Settings | str | os.PathLike | None):
            raise InputError(f"Give a ps.Settings or the path of a settings file, not {given!r}.")
        if isinstance(given, Settings):
            return given
        return cls.load(given) if given else cls()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Settings":
        """The settings that `save` wrote at `path`."""
        try:
            return cls.from_json(resolved(path).read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the settings in {path}: {error.strerror}.") from error


def _checked_learner(learner: Any) -> Any:
    if isinstance(learner, type):
        raise InputError(f"The learner must be an object, not a class: write {learner.__name__}().")
    if not (learner is None or callable(learner) or hasattr(learner, "fit")):
        check_choice("learner", learner, LEARNERS)
    return learner


def _checked_neighbours(neighbours: Any) -> int:
    return int(
        check_number("neighbours", check_count("neighbours", neighbours, least=0), least=0, most=MOST_NEIGHBOURS)
    )


def _checked_kernel(kernel: Any) -> Any:
    kernel = "polynomial" if kernel == "poly" else kernel  # as scikit-learn spells it
    check_choice("kernel", kernel, KERNELS)
    return kernel


def _checked_weights(weights: Any, fusion: Any) -> Any:
    if weights is None:
        return None
    if not isinstance(weights, Mapping):
        raise InputError(f'weights go by modality, as in {{"face": 3, "voice": 1}}, not {weights!r}.')
    if fusion == "adaptive" or callable(fusion):
        raise InputError(f"weights have no effect on the fusion rule {name_of(fusion)}, which weighs for itself.")
    return for_each("weights", weights, lambda weight: check_number("Each of the weights", weight, least=0))


def _checked_block(block: Any) -> tuple[int, int]:
    if not isinstance(block, tuple | list) or len(block) != 2:
        raise InputError(f"block must be rows and columns, such as (4, 3), not {block!r}.")
    rows, columns = (check_count("Each side of block", side) for side in block)
    if rows > TEMPLATE_SHAPE[0] or columns > TEMPLATE_SHAPE[1] or rows * columns == 1:
        raise InputError(f"block must hold at least two pixels and fit the 40 x 30 template, not {rows} x {columns}.")
    return rows, columns


def _with_part(setting: str, whole: Any, part: str, value: Any) -> Any:
    """`whole` with another value for one modality, or for one parameter of an estimator."""
    if hasattr(whole, "get_params"):
        from sklearn.base import clone

        check_choice(f"parameter of {name_of(whole)}", part, whole.get_params())
        return clone(whole).set_params(**{part: value})
    if setting not in BY_MODALITY:
        raise InputError(f"{setting} is the same for every modality, so there is no setting {setting}__{part}.")
    modality, _, parameter = part.partition("__")
    if parameter:
        if not hasattr(estimator := pick(whole, modality, None), "get_params"):
            raise InputError(f"{setting}__{part} needs a scikit-learn estimator as the learner of {modality}.")
        value = _with_part(setting, estimator, parameter, value)
    if isinstance(whole, Mapping):
        return {**whole, modality: value}
    is_default = whole == getattr(Settings, setting)
    return {modality: value} if is_default else {EVERY: whole, modality: value}


def resolve(settings: Settings, space: Space) -> Settings:
    """`settings` with the learner and the fusion rule filled in for the features of `space`.

    >>> from personsearch.retrieval import resolve
    >>> [resolve(ps.Settings(learner), collection.space()).fusion for learner in (None, "svm", "gaussian")]
    ['weighted', 'sum', 'product']
    """
    for name in BY_MODALITY:
        value = getattr(settings, name)
        named_modalities = list(value) if isinstance(value, dict) else []
        for modality in named_modalities:
            if modality not in (*space.modalities, EVERY):
                raise InputError(
                    f"{name} names the modality {modality!r}, but there is only {', '.join(space.modalities)}."
                )
    if settings.learner is not None and settings.fusion is not None:
        return settings
    learner = settings.learner
    if learner is None:  # the user's own distance is meant for the vectors as they are
        learner = "background-svm" if space.kind == "modern" or settings.distance else DEFAULT_LEARNER
    if settings.fusion is not None:
        fusion = settings.fusion
    elif space.kind == "modern":
        fusion = "adaptive" if settings.weights is None else "weighted"
    elif learner in ("background-svm", DEFAULT_LEARNER) or isinstance(learner, Mapping | BackgroundSVM):
        fusion = "weighted"
    else:  # the paper's rule
        fusion = "product" if learner == "gaussian" or isinstance(learner, Gaussian) else "sum"
    return replace(settings, learner=learner, fusion=fusion)


def make_learner(settings: Settings, modality: str = EVERY, solver: Solver = solve_with_svc) -> Learner:
    """The object behind the learner that `settings` give a modality."""
    of_svm = {name: pick(getattr(settings, name), modality, getattr(Settings, name)) for name in OF_SVM}
    match learner := pick(settings.learner, modality, None):
        case "svm":
            return SVM(**of_svm, solver=solver)
        case "background-svm" | None:
            return BackgroundSVM(**of_svm, solver=solver)
        case "manifold-svm":  # diffusion takes the place of its smoothing
            return BackgroundSVM(**of_svm, solver=solver, smoothing=0)
        case "gaussian":
            return Gaussian(settings.shrinkage)
        case "none":
            return QueryByExample(settings.p, settings.distance)
        case "rocchio":
            return Rocchio(settings.p, settings.distance)
        case "reweight":
            return Reweight(settings.p, settings.distance)
        case SVM():
            return replace(learner, solver=solver)
        case Learner():
            return learner
    return CustomLearner(learner)


def name_of(choice: Any) -> str:
    """What a table calls a learner or a fusion rule, the user's own included.

    >>> from personsearch.retrieval import name_of
    >>> name_of({"face": "svm", "voice": np.maximum})
    'face: svm, voice: maximum'
    """
    if isinstance(choice, Mapping):
        return ", ".join(
            f"{modality}: {name_of('background-svm' if one is None else one)}" for modality, one in choice.items()
        )
    return choice if isinstance(choice, str) else getattr(choice, "__name__", type(choice).__name__)
