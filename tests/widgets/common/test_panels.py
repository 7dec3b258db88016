"""Panels, text, progress and uploads."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from views import request

import personsearch_widgets as widgets
from personsearch_widgets import Panel, Text
from personsearch_widgets.common.stopwatch import Stopwatch
from personsearch_widgets.common.upload import Upload
from personsearch_widgets.common.visit import without_folders


def test_every_exported_name_exists():
    assert all(callable(getattr(widgets, name)) for name in dir(widgets))


def test_a_failing_callback_shows_on_the_page_until_one_succeeds():
    panel = Panel()
    panel.children = [Text("replaced")]
    panel.guard(lambda: 1 / 0)()
    assert "ZeroDivisionError" in panel.error and panel.banner in panel.children
    panel.guard(lambda: None)()
    assert panel.error == ""


@given(st.text("<>&\"'$ab/ "))
def test_text_reaches_the_browser_without_markup(value):
    text = Text(value)
    assert text.value == value and "<" not in text.get_state()["value"]


def test_the_time_remaining_follows_from_the_pace(monkeypatch):
    stopwatch, now = Stopwatch(), [100.0]
    monkeypatch.setattr("time.monotonic", lambda: now[0])
    assert stopwatch.read("analysing", 0, 50) == "Analysing: 0 of 50"
    now[0] += 20
    assert stopwatch.read("analysing", 10, 50) == "Analysing: 10 of 50, about 80 s left"
    assert stopwatch.read("analysing", 1, 50).endswith("about 16 min left")


def test_an_upload_is_joined_from_chunks_stays_in_its_folder_and_is_limited():
    arrived = []
    upload = Upload("Files", arrived.append, limit=10)
    request(upload, "chunk", b"abc", name="../../out.jpg", offset=0, size=6)
    request(upload, "chunk", b"def", name="../../out.jpg", offset=3, size=6)
    assert [(path.name, path.read_bytes()) for path in arrived] == [("out.jpg", b"abcdef")]
    assert arrived[0].resolve().is_relative_to(Path(upload._folder.name).resolve())
    [(reply, _)] = request(upload, "chunk", b"12345", name="claims-little.jpg", offset=0, size=1)
    assert "more than" in reply["problem"] and len(arrived) == 1


@pytest.mark.parametrize("path", ["/home/a b/c/x.mp4", r"C:\Users\a b\x.mp4", "/home/o'b/tv 12:30/x.mp4"])
def test_folders_are_cut_from_messages(path):
    assert without_folders(f"Cannot read {path}: it is 3/4 empty") == "Cannot read x.mp4: it is 3/4 empty"
