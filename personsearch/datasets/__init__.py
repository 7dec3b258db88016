"""Ready-made collections, and labels for your own."""

from personsearch.datasets.cast import Programme, synthetic, synthetic_programme
from personsearch.datasets.crema import crema_d

__all__ = ["Programme", "crema_d", "synthetic", "synthetic_programme"]
