"""Plots, pictures, tables and background work, on the Python side."""

import io
import json
import re
import threading

import numpy as np
import pandas as pd
from PIL import Image
from views import request

from personsearch.figures.parts import figure, heatmap, points
from personsearch_widgets import Plot
from personsearch_widgets.common.assets import style
from personsearch_widgets.common.background import Background
from personsearch_widgets.common.panel import Panel
from personsearch_widgets.common.pictures import Pictures
from personsearch_widgets.common.table import Table


def receive(widget, message):
    widget._handle_custom_msg(message, [])


def test_picks_give_ids_and_cells_and_ignore_what_is_gone():
    plot, picked, cells = Plot(), [], np.arange(6).reshape(2, 3)
    plot.draw(points([0, 1], [0, 1], ids=np.array([0, 9])), heatmap(cells, (0, 1), (0, 1), "", 0, customdata=cells))
    plot.on_pick(picked.append)
    for trace, point in [(0, [0]), (0, [1]), (1, [1, 2]), (0, [2]), (2, [0])]:
        request(plot, "pick", trace=trace, point=point)
    assert picked == [0, 9, 5] and {type(one) for one in picked} == {int} and not plot.error


def test_a_plot_builds_its_figure_only_once_it_is_on_a_page():
    built = []
    plot = Plot().show(lambda: built.append(1) or figure(points([0], [np.nan], "first")))
    assert not built and not plot.spec
    request(plot, "ready")
    assert built == [1] and json.loads(plot.spec)["data"][0]["name"] == "first"
    plot.show(figure(points([0], [0], "second"), title="<b>&"))
    assert json.loads(plot.spec)["data"][0]["name"] == "second" and plot.title == "<b>&"


def test_the_palette_is_the_pages_light_theme():
    light = dict(re.findall(r"--ps-(\w+): #(\w+)", style("common/colours.css"))[::-1])
    assert Plot().palette == {name: ",".join(map(str, bytes.fromhex(light[name]))) for name in Plot().palette}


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
    work.run(lambda _: 1 / 0)
    work.wait()
    assert "ZeroDivisionError" in panel.error
