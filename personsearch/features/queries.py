"""Examples from outside the collection: a photo, a sound file, or a stretch of a video."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

from personsearch.features.excerpts import Excerpt
from personsearch.indexing.records import Vector


@dataclass(frozen=True, eq=False)
class Query:
    """One face, one voice or both, described as the collection's clips are. `Collection.examples` makes them."""

    models: str = field(default="", repr=False)  # the hashes of the models that made `face` and `voice`
    face: Vector | None = field(default=None, repr=False)
    voice: Vector | None = field(default=None, repr=False)
    template: Vector | None = field(default=None, repr=False)
    mfcc: Vector | None = field(default=None, repr=False)
    face_quality: float = 1.0  # how much the vector can tell, from 0 to 1
    voice_quality: float = 1.0
    poster: bytes = field(default=b"", repr=False)
    excerpt: Excerpt | None = field(default=None, repr=False)  # for the user's own functions; it is never saved
    key: int | None = field(default=None, repr=False)  # of a clip of the index that lies outside a subset
    narrowband: float = field(default=0.0, repr=False)  # 1 if the voice came over a telephone

    @property
    def has_face(self) -> bool:
        return self.face is not None or self.template is not None

    @property
    def has_voice(self) -> bool:
        return self.voice is not None or self.mfcc is not None

    @property
    def blobs(self) -> list[bytes | None]:
        """The descriptors as an index stores them."""
        arrays = self.face, self.voice, self.template, self.mfcc
        return [None if array is None else array.astype("<f4").tobytes() for array in arrays]

    def only(self, modalities: Container[str]) -> "Query":
        """Without the face, or without the voice, if that is not among `modalities`."""
        query = self if "face" in modalities else replace(self, face=None, template=None, poster=b"")
        return query if "voice" in modalities else replace(query, voice=None, mfcc=None)
