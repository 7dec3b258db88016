"""Every choice that changes a ranking, in one value that checks itself and can be saved."""

import json
import math
import os
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from personsearch.errors import InputError
from personsearch.retrieval.checks import check_choice, check_count, check_number
from personsearch.retrieval.distances import Distance
from personsearch.retrieval.fusion import RULES, Rule
from personsearch.retrieval.learners import (
    SHRINKAGE,
    Gaussian,
    Learner,
    OwnLearner,
    QueryByExample,
    Reweight,
    Rocchio,
)
from personsearch.retrieval.space import Space
from personsearch.retrieval.svm import PENALTY, SVM

MODALITIES = ("face", "voice", "both")
LEARNERS = ("none", "gaussian", "svm", "rocchio", "reweight")
FUSIONS = (*RULES, "adaptive")
NORMALISATIONS = ("3-sigma", "z-score")
SELECTIONS = ("positive", "informative")


@dataclass(frozen=True)
class Settings:
    """How to search. A learner or fusion rule that is left out becomes the best one for the features in use."""

    learner: Any = None  # a name, a Learner, a function (vectors, positives, negatives) or a scikit-learn classifier
    fusion: str | Rule | None = None  # a name or a function (face, voice)
    normalisation: str = "3-sigma"
    selection: str = "positive"
    distance: Distance | None = None  # a function (vectors, point), in place of Minkowski's
    p: float = 2.0
    C: float = PENALTY
    sigma: float | None = None  # the RBF kernel's variance; None follows the collection's spread
    shrinkage: float = SHRINKAGE
    dimensions: int = 40  # eigenfaces; a collection that has fewer uses them all
    block: tuple[int, int] = (4, 3)  # rows and columns of a block of the contrast stretching
    loudness: bool = False  # whether MFCC coefficient 0 is part of the voice vector
    whiten: bool = False  # whether the voice vector's coefficients are decorrelated as well as standardised
    page: int = 45
    rounds: int = 5

    def __post_init__(self) -> None:
        plain = self._spelled_out()
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        self._check_choices()
        numbers = {
            "p": check_number("p", self.p, least=1, infinite=True),
            "C": check_number("C", self.C),
            "sigma": None if self.sigma is None else check_number("sigma", self.sigma),
            "shrinkage": check_number("shrinkage", self.shrinkage, least=0, most=1),
            "dimensions": check_count("dimensions", self.dimensions),
            "block": _checked_block(self.block),
            "page": check_count("page", self.page),
            "rounds": check_count("rounds", self.rounds, least=0),
        }
        for name, value in numbers.items():  # NumPy's numbers become Python's, which print and save plainly
            object.__setattr__(self, name, value)

    def _spelled_out(self) -> dict[str, Any]:
        """`SVM(C=3)` means learner="svm", C=3: one spelling, which controls can show and a file can hold."""
        if type(self.learner) is SVM:
            return {"learner": "svm", "C": self.learner.C, "sigma": self.learner.sigma}
        if type(self.learner) is Gaussian and self.learner.diagonal:
            return {"learner": "gaussian", "shrinkage": self.learner.shrinkage}
        return {}

    def _check_choices(self) -> None:
        if isinstance(self.learner, type):
            raise InputError(f"The learner must be an object, not a class: write {self.learner.__name__}().")
        if not (self.learner is None or callable(self.learner) or hasattr(self.learner, "fit")):
            check_choice("learner", self.learner, LEARNERS)
        if not (self.fusion is None or callable(self.fusion)):
            check_choice("fusion", self.fusion, FUSIONS)
        if not (self.distance is None or callable(self.distance)):
            raise InputError(f"distance must be a function (vectors, point), not {self.distance!r}. Or set p.")
        for name in ("loudness", "whiten"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        check_choice("normalisation", self.normalisation, NORMALISATIONS)
        check_choice("selection", self.selection, SELECTIONS)

    def replace(self, **changes: Any) -> "Settings":
        """A copy with some settings changed."""
        for name in changes:
            check_choice("setting", name, [field.name for field in fields(self)])
        return replace(self, **changes)

    def changes(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        return {f.name: getattr(self, f.name) for f in fields(self) if getattr(self, f.name) != f.default}

    def as_python(self) -> str:
        """A line of Python that makes these settings."""

        def spell(value: Any) -> str:
            return 'float("inf")' if value == math.inf else getattr(value, "__name__", repr(value))

        return f"ps.Settings({', '.join(f'{name}={spell(value)}' for name, value in self.changes().items())})"

    def to_json(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        for name in ("learner", "fusion", "distance"):
            if not isinstance(values[name], str | None):
                raise InputError(f"Your own {name} is code, which a settings file cannot hold. Use as_python().")
        return json.dumps(values | ({"p": "inf"} if self.p == math.inf else {}), indent=2) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Settings":
        try:
            values = json.loads(text)
        except ValueError as error:
            raise InputError(f"Settings must be JSON: {error}.") from error
        if not isinstance(values, dict):
            raise InputError('Settings must be a JSON object, such as {"learner": "svm", "C": 10}.')
        return cls().replace(**(values | ({"p": math.inf} if values.get("p") == "inf" else {})))

    def save(self, path: str | os.PathLike[str]) -> None:
        try:
            Path(path).expanduser().write_text(self.to_json(), encoding="utf-8")
        except OSError as error:
            raise InputError(f"Cannot write the settings to {path}: {error.strerror}.") from error

    @classmethod
    def of(cls, given: "Settings | str | os.PathLike[str] | None") -> "Settings":
        """These settings, those in this file, or else the defaults."""
        return given if isinstance(given, Settings) else cls.load(given) if given else cls()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Settings":
        try:
            return cls.from_json(Path(path).expanduser().read_bytes())
        except OSError as error:
            raise InputError(f"Cannot read the settings in {path}: {error.strerror}.") from error


def _checked_block(block: Any) -> tuple[int, int]:
    if not isinstance(block, tuple | list) or len(block) != 2:
        raise InputError(f"block must be rows and columns, such as (4, 3), not {block!r}.")
    rows, columns = (check_count("Each side of block", side) for side in block)
    if rows > 40 or columns > 30 or rows * columns == 1:
        raise InputError(f"block must hold at least two pixels and fit the 40 x 30 template, not {rows} x {columns}.")
    return rows, columns


def resolve(settings: Settings, space: Space) -> Settings:
    """`settings` with the learner and the fusion rule filled in for the space's features."""
    if settings.learner is not None and settings.fusion is not None:
        return settings
    learner = "svm" if settings.learner is None else settings.learner
    paper_rule = "product" if learner == "gaussian" or isinstance(learner, Gaussian) else "sum"
    fusion = settings.fusion or ("adaptive" if space.kind == "modern" else paper_rule)
    return replace(settings, learner=learner, fusion=fusion)


def make_learner(settings: Settings) -> Learner:
    """The object behind the learner of resolved settings."""
    match settings.learner:
        case "svm":
            return SVM(settings.C, settings.sigma)
        case "gaussian":
            return Gaussian(settings.shrinkage)
        case "none":
            return QueryByExample(settings.p, settings.distance)
        case "rocchio":
            return Rocchio(settings.p, settings.distance)
        case "reweight":
            return Reweight(settings.p, settings.distance)
        case Learner() as learner:
            return learner
        case own:
            return OwnLearner(own)


def name_of(choice: Any) -> str:
    """What a table calls a learner or a fusion rule, the user's own included."""
    return choice if isinstance(choice, str) else getattr(choice, "__name__", type(choice).__name__)
