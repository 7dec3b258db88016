"""Charts, pictures and tables, on the Python side. tests/test_experiment_pages.py drives them in a browser."""

import io
import json
import threading

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from personsearch.errors import InputError
from personsearch_widgets.common.background import Background
from personsearch_widgets.common.chart import Axis, Bars, Chart, Contours, Heatmap, Line, Points, Rule, Span, histogram
from personsearch_widgets.common.chart_contours import contour
from personsearch_widgets.common.panel import Panel
from personsearch_widgets.common.pictures import Pictures
from personsearch_widgets.common.table import Table


def receive(widget, message):
    widget._handle_custom_msg(message, [])


def test_numpy_values_and_gaps_become_strict_json():
    values = np.array([1, np.nan, np.inf], np.float32)
    chart = Chart(x=Axis(ticks=np.arange(3)), y=Axis(range=(np.float32(0), np.int64(2)))).draw(
        Line(np.arange(3), values, band=(values, values)),
        Bars(range(3), values, interval=(values, values)),
        Points(values, values, ids=np.arange(3), tips=np.arange(3)),
        Contours(np.eye(3), (0, 1), (0, 1), np.array([0.5])),
        Rule(x=np.float32(1)),
        Span(np.float32(0), np.float32(1), id=np.int64(0)),
    )
    assert json.loads(json.dumps(chart.figure, allow_nan=False))["marks"][0]["y"] == [1, None, None]


def test_series_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="2 and 1"):
        Chart().draw(Line([1, 2], [1]))


def test_an_hour_of_spectrogram_is_small_and_keeps_a_click():
    values = np.zeros((64, 180_000), np.float32)
    values[5, 90_001] = 1
    state = Heatmap(values).state()
    cells = np.frombuffer(state["cells"], np.uint8).reshape(state["rows"], state["columns"])
    assert cells.size < 80_000
    assert np.argwhere(cells).tolist() == [[5, 600]]


@given(st.floats(0.2, 0.95))
def test_the_contour_of_a_cone_is_one_closed_circle(radius):
    axis = np.linspace(-1, 1, 41)
    (path,) = contour(np.hypot(axis, axis[:, None]), radius)
    assert np.allclose(path[0], path[-1])
    assert np.allclose(np.hypot(*(path / 20 - 1).T), radius, atol=0.003)


def test_a_contour_stops_at_the_edge_and_at_missing_values():
    ramp = np.tile(np.arange(4.0), (7, 1))
    ramp[3] = np.nan
    paths = sorted(sorted(path.tolist()) for path in contour(ramp, 1.25))
    assert paths == [[[row, 1.25] for row in rows] for rows in ((0, 1, 2), (4, 5, 6))]


def test_a_histogram_gives_shares_of_the_known_values():
    bars = histogram([0.5, 0.6, 1.5, 1.7, 1.8, np.nan], [0, 1, 2])
    assert (list(bars.x), list(bars.y), bars.width) == ([0.5, 1.5], [0.4, 0.6], 1)


def test_picks_give_ids_and_cells_and_ignore_what_is_gone():
    chart, picked = Chart().draw(Points([0, 1], [0, 1], ids=np.array([0, 9])), Heatmap(np.eye(2, 3), written=True)), []
    chart.on_pick(picked.append)
    for mark, item in [(0, 0), (0, 1), (1, 5), (0, 2), (2, 0)]:
        receive(chart, {"mark": mark, "item": item})
    assert picked == [0, 9, (1, 2)]


def test_pictures_stretch_floats_and_keep_bytes():
    ramp, same = Pictures([np.array([[-1.0, 0.0, 3.0]]), b"jpeg"], ["ramp"]).pictures
    assert np.asarray(Image.open(io.BytesIO(ramp["data"]))).tolist() == [[0, 64, 255]]
    assert (ramp["caption"], same["data"], same["caption"]) == ("ramp", b"jpeg", "")


def test_a_table_words_its_cells_and_picks_by_index():
    frame = pd.DataFrame({"ap": [0.12345, np.nan], "holds": [True, False]}, index=pd.Index([7, 3], name="clip"))
    table, picked = Table(frame), []
    table.on_pick(picked.append)
    receive(table, {"row": 1})
    assert table.content["rows"] == [["7", "0.123", "✓ yes"], ["3", "–", "✗ no"]]
    assert picked == [3]


def endless(started, ended):
    def job(progress):
        try:
            while True:
                started.set()
                progress("counting", 0, 1)
        finally:
            ended.append("endless")

    return job


def test_a_new_job_cancels_the_old_one_and_follows_it():
    work, started, ended = Background(Panel()), threading.Event(), []
    work.wait()
    work.run(endless(started, ended))
    assert started.wait(30)
    work.run(lambda _: ended.append("new"))
    work.wait()
    assert ended == ["endless", "new"]
    assert work.status["state"] == "idle"


def test_a_job_waits_for_the_page_and_can_be_stopped():
    work, started, ended = Background(Panel()), threading.Event(), []
    work.run(endless(started, ended))
    assert not started.wait(0.05)
    receive(work, {"action": "ready", "details": {}})
    assert started.wait(30)
    receive(work, {"action": "stop", "details": {}})
    work.wait()
    assert (ended, work.status["state"]) == (["endless"], "stopped")


def test_a_jobs_error_reaches_the_banner():
    panel = Panel()
    work = Background(panel)
    work.run(lambda _: Chart().draw(Line([1, 2], [1])))
    work.wait()
    assert "as many x as y" in panel.error
