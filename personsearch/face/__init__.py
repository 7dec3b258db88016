"""Faces: finding them, following them through a shot, and cutting out their templates."""

from personsearch.retrieval import eigenfaces

__all__ = ["eigenfaces"]
