"""The sizes from which a large collection is treated differently, all in one place.

Each switch is here because `benchmarks/sizes.py` shows that it pays, and each has a test that both sides agree.
"""

KERNEL_KEPT = 2500
"""Clips up to which the SVM's kernel between all pairs is kept. That takes 25 MB, and spares each later round."""

SOLVED_AT_ONCE = 400
"""Marks of one class up to which the SVM is solved in one go. Of more, it takes some, and then those it gets wrong."""

MEASURED_EXACTLY = 20_000
"""Clips up to which every Euclidean distance is measured. Of more, one matrix product finds the nearest first."""

TAUGHT_BY_ALL = 1500
"""Clips up to which all of them teach the distance. Of more, about so many do, in whole neighbourhoods."""

DIFFUSED_OVER_ALL = 1500
"""Clips up to which scores spread over one graph of them all, which is kept. Of more, over the best in each round."""

COMPARED_IN_FULL = 2000
"""Tracks or turns up to which all pairs are compared. Of more, each is compared with those around a few seeds."""

GROUPED_AT_ONCE = 6000
"""Clips up to which the people are found when asked for. Of more, the index keeps them, or a search groups its own."""

JUDGED_AGAIN = 50_000
"""Clips up to which each pass of the grouping judges every track and turn. Of more, later ones judge the doubtful."""

CENTRED_IN_ADVANCE = 50_000
"""Clips up to which the user's own vectors are copied to be centred. Of more, each row is centred when it is read."""
