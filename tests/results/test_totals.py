"""Totals and pairs agree with every other view of the same people."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from personsearch import figures
from personsearch.results import intervals

stretches = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 12), st.integers(1, 5)), max_size=8)


def table(rows):
    frame = pd.DataFrame(
        [(file, start, start + length) for file, start, length in rows], columns=["file", "start", "end"]
    )
    return frame.astype({"file": str, "start": float, "end": float}).assign(row=range(len(rows)))


def seconds(frame):
    return [(row.file, time) for row in frame.itertuples() for time in range(int(row.start), int(row.end))]


@given(stretches, stretches, st.integers(0, 3))
def test_the_pairs_that_meet_are_those_that_trying_all_finds(one, other, within):
    pairs = table(one).merge(table(other), on="file")
    gap = pairs[["start_x", "start_y"]].max(axis=1) - pairs[["end_x", "end_y"]].min(axis=1)
    found = intervals.meeting(table(one), table(other), within)
    assert sorted(found[["row", "row_other"]].values.tolist()) == sorted(
        pairs[gap < within][["row_x", "row_y"]].values.tolist()
    )


@given(stretches, stretches)
def test_joining_keeps_every_second_once_and_what_is_taken_never_stays(rows, taken):
    assert sorted(seconds(intervals.joined(table(rows)))) == sorted(set(seconds(table(rows))))
    left, covered = intervals.without(table(rows), table(taken)), set(seconds(table(taken)))
    assert not covered & set(seconds(left))
    assert left["row"].tolist() == [
        row for row in range(len(rows)) if set(seconds(table(rows)[row : row + 1])) - covered
    ]


def test_totals_add_up_to_the_gallery_and_leave_out_the_hidden(programme):
    programme.rename("Person 2", "Ada")
    programme.hide("Person 1")
    people = programme.gallery(everyone=True).set_index("person")
    sums = programme.totals(everyone=True).groupby("person")[["seen", "heard"]].sum()
    assert sums.values == pytest.approx(people.loc[sums.index, ["seen", "heard"]].values)
    assert set(programme.totals()["person"]) == set(people.index) - {"Person 1"}
    own = programme.search(name="Ada").appearances()
    assert sums.loc["Ada"].tolist() == pytest.approx(
        [(own["end"] - own["start"])[own["seen"]].sum(), own.attrs["seconds_heard"]]
    )
    drawn = figures.totals(programme.totals())
    assert sum(drawn.data[0].x) == pytest.approx(programme.totals()["seen"].sum())


@pytest.mark.parametrize("how", [{}, {"seen": True}, {"within": 5}])
def test_companions_are_the_sums_of_together(programme, how):
    pairs = programme.companions(**how)
    assert len(pairs) > 2 and pairs["seconds"].is_monotonic_decreasing
    for pair in pairs.itertuples():
        times = programme.together(pair.person, pair.other, **how)
        assert pair.seconds == pytest.approx((times["end"] - times["start"]).sum())
    assert len(figures.companions(pairs).data) == len(pairs) + 2
