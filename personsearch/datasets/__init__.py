"""Ready-made collections, and labels for your own."""

from personsearch.datasets.cast import Programme, synthetic, synthetic_programme

__all__ = ["Programme", "synthetic", "synthetic_programme"]
