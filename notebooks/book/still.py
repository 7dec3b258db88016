"""A widget as it first appears, in plain HTML. Charts keep their data, and sounds and single clips still play."""

import base64
import json
from html import escape
from typing import Any

import pandas as pd

from personsearch.errors import InputError
from personsearch.results.display import strip
from personsearch_widgets.clips.grid import ClipGrid
from personsearch_widgets.common.background import Background
from personsearch_widgets.common.panel import Banner, Text
from personsearch_widgets.common.pictures import Pictures
from personsearch_widgets.common.plot import Plot
from personsearch_widgets.common.table import Table
from personsearch_widgets.lessons.exercise import Choice, Exercise, Number, parts
from personsearch_widgets.lessons.ranking import Reorder

MOST_TILES = 16


def still(widget: Any) -> str:
    """Waits for the work that a page would start. An `InputError` if the widget shows an error instead."""
    for job in [part for part in parts(widget) if isinstance(part, Background)]:
        job.wait()
    return _html(widget)


def _html(widget: Any) -> str:
    if widget.layout.display == "none":
        return ""
    match widget:
        case Banner() if widget.error:
            raise InputError(widget.error)
        case Exercise() if not widget.error:
            return _exercise(widget)
        case Text():
            classes = " ".join(widget._dom_classes)
            return f'<div class="{classes}">{escape(widget.value)}</div>' if widget.value else ""
        case Plot():
            state = {name: getattr(widget, name) for name in ("title", "note", "height", "palette")}
            state["spec"] = widget.figure.to_json()
            return f'<div data-plot="{escape(json.dumps(state))}"></div>'
        case Pictures():
            return _card(widget, strip([(each["data"], each["caption"]) for each in widget.pictures], widget.height))
        case Table():
            table = pd.DataFrame(widget.content["rows"], columns=widget.content["columns"])
            return _card(widget, table.to_html(index=False, border=0))
        case ClipGrid() if len(widget.tiles) == 1:
            poster = _address("image/jpeg", widget.tiles[0]["poster"])
            video = widget.collection.preview(widget.ids[0])
            return _media("video", "video/mp4", video, f'class="book-clip" poster="{poster}"')
        case ClipGrid():
            return strip([(tile["poster"], _caption(tile)) for tile in widget.tiles[:MOST_TILES]], 104)
        case Reorder():
            return strip([(item["poster"], "relevant" if item["relevant"] else "") for item in widget.items], 72)
    return _stock(widget)


def _stock(widget: Any) -> str:
    """Boxes, sounds and videos. A control becomes its name and value, and a button nothing."""
    if widget._model_name in ("AudioModel", "VideoModel"):
        tag = widget._model_name.removesuffix("Model").lower()
        return _media(tag, f"{tag}/{widget.format}", bytes(widget.value))
    if hasattr(widget, "children"):
        inside = "".join(map(_html, widget.children))
        kind = "book-row" if widget._model_name == "HBoxModel" else "book-column"
        return f'<div class="{kind}">{inside}</div>' if inside else ""
    if getattr(widget, "description", "") and hasattr(widget, "value"):
        value = getattr(widget, "label", widget.value)
        if isinstance(value, bool):
            value = "yes" if value else "no"
        return f'<span class="book-control">{escape(widget.description)} <b>{escape(str(value))}</b></span>'
    return ""


def _exercise(exercise: Exercise) -> str:
    asked = f"<p>{escape(exercise.question)}</p>" if exercise.question else ""
    if isinstance(exercise, Choice):
        options = "".join(f"<li>{escape(option)}</li>" for option in exercise.choice.options)
        asked += f'<ol type="a">{options}</ol>'
    solution = exercise.solution.value
    if isinstance(exercise, Number) and callable(exercise.answer):
        solution = f"It is {exercise.answer():g}. {solution}"
    tag = "pre" if "ps-code" in exercise.solution._dom_classes else "p"
    folded = f"<details><summary>Solution</summary><{tag}>{escape(solution)}</{tag}></details>" if solution else ""
    return f'<div class="book-answer">{asked}{folded}</div>'


def _caption(tile: dict[str, Any]) -> str:
    answers: dict[object, str] = {True: "✓ same person", False: "someone else"}
    return answers.get(tile.get("answer")) or tile.get("caption") or f"clip {tile['clip']}"


def _card(widget: Pictures | Table, inside: str) -> str:
    title = f'<div class="ps-figure-title">{escape(widget.title)}</div>'
    note = f'<div class="ps-figure-note">{escape(widget.note)}</div>'
    return f'<div class="ps-figure">{title}{note}{inside}</div>'


def _media(tag: str, kind: str, data: bytes, attributes: str = "") -> str:
    return f'<{tag} {attributes} controls src="{_address(kind, data)}"></{tag}>'


def _address(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"
