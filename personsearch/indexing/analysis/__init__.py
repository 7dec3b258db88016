"""From a file to tracks, turns and clips."""

from personsearch.indexing.analysis.pieces import check_models

__all__ = ["check_models"]
