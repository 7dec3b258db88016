"""What a search ranks, and what it may start from: a collection's vectors by modality, and a query from outside."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from personsearch.errors import InputError
from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.vectors import Vectors

Derived = TypeVar("Derived")
KINDS = ("paper", "modern", "custom")
RESERVED = ("kind", "self", "face_quality", "voice_quality", "narrowband")  # arguments of `Space` and `Example`


class Space:
    """A collection as retrieval sees it: for each named modality a matrix with a row per clip, and no labels or names.

    A row of NaN is a clip that lacks the modality. Any further keyword is another modality. `kind` is one of KINDS, and
    chooses the default fusion.

    >>> from personsearch.retrieval import Space
    >>> space = Space(face=np.eye(3), clothing=np.ones((3, 8)))
    >>> len(space), list(space.modalities)
    (3, ['face', 'clothing'])
    """

    def __init__(
        self,
        face: ArrayLike | None = None,
        voice: ArrayLike | None = None,
        kind: str = "custom",
        **others: ArrayLike | None,
    ) -> None:
        given = {"face": face, "voice": voice, **others}
        self.modalities = {name: Vectors(rows) for name, rows in given.items() if rows is not None}
        counts = {name: len(vectors) for name, vectors in self.modalities.items()}
        if not counts:
            raise InputError("Give face vectors, voice vectors or both, or those of another modality.")
        if len(set(counts.values())) > 1:
            rows = " and ".join(f"{name} has {count}" for name, count in counts.items())
            raise InputError(f"Every modality needs one row per clip, but {rows}.")
        if "both" in counts:
            raise InputError('No modality can be called "both", which means all of them.')
        if kind not in KINDS:
            raise InputError(f"Unknown kind of features {kind!r}: choose from {', '.join(KINDS)}.")
        if kind == "custom":
            for name, vectors in self.modalities.items():
                vectors.check(name)
        self.kind = kind
        self.jitter: dict[str, Callable[[], Floats]] = {}
        """By modality, where it is known: rows that say how single frames differ from the mean of their own clip."""
        self._derived: dict[str, tuple[object, Any]] = {}

    @classmethod
    def of(cls, matrices: Mapping[str, Any], kind: str = "custom") -> "Space":
        """The space of `matrices`, by modality."""
        for name in matrices:
            if name in RESERVED or "__" in name:  # as in the setting `C__face`
                raise InputError(f'No modality can be called "{name}". Choose another name.')
        return cls(**matrices, kind=kind)

    def __len__(self) -> int:
        return len(next(iter(self.modalities.values())))

    @property
    def face(self) -> Floats | None:
        return self.modalities["face"].values if "face" in self.modalities else None

    @property
    def voice(self) -> Floats | None:
        return self.modalities["voice"].values if "voice" in self.modalities else None

    def derived(self, name: str, make: Callable[[], Derived], version: object = None) -> Derived:
        """What `make` returns, computed once for this space, and again whenever `version` is another."""
        if name not in self._derived or self._derived[name][0] != version:
            self._derived[name] = version, make()
        made: Derived = self._derived[name][1]
        return made


class Example:
    """A query from outside the collection: a vector for each modality that it has, in the terms of the space to search.

    >>> from personsearch.retrieval import Example
    >>> list(Example(face=np.ones(3), voice=np.full(2, np.nan), clothing=np.zeros(8)).vectors)
    ['face', 'clothing']
    """

    def __init__(
        self,
        face: ArrayLike | None = None,
        voice: ArrayLike | None = None,
        face_quality: float = 1.0,
        voice_quality: float = 1.0,
        narrowband: float = 0.0,
        **others: ArrayLike | None,
    ) -> None:
        given = {"face": face, "voice": voice, **others}
        arrays = {name: np.asarray(vector, np.float32) for name, vector in given.items() if vector is not None}
        self.vectors: dict[str, Floats] = {name: vector for name, vector in arrays.items() if np.isfinite(vector).all()}
        self.face, self.voice = self.vector("face"), self.vector("voice")
        self.face_quality, self.voice_quality = face_quality, voice_quality
        self.narrowband = narrowband  # 1 if the voice came over a telephone

    @classmethod
    def of(cls, vectors: Mapping[str, Any]) -> "Example":
        """The example of `vectors`, by modality."""
        return cls(**vectors)

    def __repr__(self) -> str:
        return f"<Example with {' and '.join(self.vectors) or 'nothing'}>"

    def _contents(self) -> tuple[object, ...]:
        vectors = frozenset((name, vector.tobytes()) for name, vector in self.vectors.items())
        return vectors, self.face_quality, self.voice_quality, self.narrowband

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Example) and self._contents() == other._contents()

    def __hash__(self) -> int:
        return hash(self._contents())

    def vector(self, modality: str) -> Floats | None:
        """None if the example lacks the modality."""
        return self.vectors.get(modality)

    def quality(self, modality: str) -> float:
        return self.face_quality if modality == "face" else self.voice_quality
