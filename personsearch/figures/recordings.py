"""Figures along the time of recordings: speaker turns, and who is seen and heard."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from personsearch.figures.parts import Extent, Figure, Part, axis, bars, figure, heatmap, line, points, rule
from personsearch.figures.retrieval import require
from personsearch.figures.style import escape, rgba
from personsearch.tables import clock

if TYPE_CHECKING:
    from personsearch.voice.turns import Turns

UNEVEN = 5  # the longest recording over the shortest, beyond which they do not share an axis of seconds
MOST_SLIVERS = 150  # no stretch is drawn so thin that more than these would fit in a row
SPECTROGRAM_RANGE = 60  # dB below the loudest that still show
ROW_THICKNESS = 0.56  # of the bar behind a timeline's row; rows are 1 apart
_STRETCH = {"orientation": "h", "hovertemplate": "%{hovertext}<extra></extra>"}  # a bar from one time to another


def bic(
    turns: "Turns",
    extent: Extent | None = None,
    mel: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    playing: int | None = None,
) -> Figure:
    """The BIC curve of `voice.find_turns` over the turns, whose numbers from 1 are their `customdata`.

    `extent` is the range to show in seconds, `mel` its spectrogram in dB with a row for each frame, `truth` the
    seconds at which the speaker really changes, and `playing` a turn to stress.

    >>> from personsearch import figures, media, voice
    >>> sound = media.sound(collection.source(0))
    >>> figure = figures.bic(voice.find_turns(voice.mfcc(sound), voice.speech_frames(sound)))
    """
    last_second = turns.spans[-1][1] if turns.spans else 1
    start, end = extent or (0, last_second)
    inside = (start <= turns.times) & (turns.times <= end)
    times = turns.times[inside]
    values = turns.bic[inside]
    kept = np.isin(times, turns.changes)
    dropped = np.isin(times, turns.candidates) & ~kept

    # The curve has some room above and below it, and under that is a lane for the turns.
    low = 1.1 * values.min(initial=-10)
    high = 1.25 * values.max(initial=10)
    lane_height = 0.13 * (high - low)
    parts = [
        _turn_bars(turns, (start, end), low - lane_height / 2, lane_height, playing),
        rule(y=0),
        line(times, values, "ΔBIC", "text", mode="lines", line_width=1.6),
        points(times[kept], values[kept], "Change of speaker", "accent", 11),
        points(times[dropped], values[dropped], "Dropped on a second look", "text", symbol="circle-open"),
    ]
    if truth is not None:
        parts.append(points(truth, np.full(np.size(truth), 0.95 * high), "True change", "yes", 10, "diamond"))
    if mel is not None:
        loudest = float(np.nan_to_num(mel, nan=-200).max())
        decibels = (loudest - SPECTROGRAM_RANGE, loudest)
        faint = {"opacity": 0.75, "hoverinfo": "skip"}
        parts.append(heatmap(np.transpose(mel), (start, end), (low, high), "", "voice", decibels, **faint))
    x = axis("Seconds", (start, end))
    y = axis("ΔBIC", (low - lane_height, high))
    return figure(*parts, title="One Gaussian against two", x=x, y=y)


def _turn_bars(turns: "Turns", extent: Extent, y: float, height: float, playing: int | None) -> Part:
    """A numbered bar for each turn within `extent`. Neighbours differ in shade, and the one `playing` is darkest."""
    start, end = extent
    spans = pd.DataFrame(
        turns.spans, index=pd.RangeIndex(1, len(turns.spans) + 1), columns=["start", "end"], dtype=float
    )
    spans = spans[(spans["start"] < end) & (spans["end"] > start)].clip(start, end)
    numbers = spans.index
    opacities = [0.6 if number == playing else 0.18 + (number % 2) / 7 for number in numbers]
    style: Part = {
        "base": spans["start"],
        "width": height,
        "text": numbers,
        "textposition": "inside",
        "marker_color": [rgba("accent", opacity) for opacity in opacities],
        "ids": numbers,
        "tips": [f"Turn {number}" for number in numbers],
        "textfont_color": rgba("text"),
    }
    return bars(spans["end"] - spans["start"], np.full(len(spans), y), "Turn", **style, **_STRETCH)


def timeline(table: pd.DataFrame, durations: "pd.Series[float] | None" = None, playing: int | None = None) -> Figure:
    """When someone is seen (upper lane) and heard (lower lane), from `search.appearances` or `collection.timeline`.

    Each file, or each person in it, has a row. `durations` are the files' seconds, by file. A stretch's `customdata`
    is its position in the table, and one that is only suggested is hatched. `playing` is the position of one to
    outline. Where short files would be slivers beside long ones, each row takes the whole width and states its length.

    >>> from personsearch import figures
    >>> figure = figures.timeline(collection.search(0).appearances(), collection.recordings["duration"])
    """
    require(table, "appearances", "file", "start", "end", "seen", "heard")
    table = table.reset_index(drop=True)
    keys = list(table.filter(["file", "person"]).astype(object).fillna("unknown").itertuples(index=False))
    rows = {key: place for place, key in enumerate(dict.fromkeys(keys))}  # by file, or by file and person
    table["row"] = [rows[key] for key in keys]

    # A row is as long as its file, or failing that, as the end of the file's last stretch.
    files = [key[0] for key in rows]
    known_lengths = [0.0 if durations is None else durations.get(file, 0.0) for file in files]
    last_ends = table.groupby("file")["end"].max().reindex(files).to_numpy(float)
    lengths = np.fmax(known_lengths, last_ends)  # (rows,) seconds

    in_per_cent = bool(len(rows) > 1 and lengths.max() > UNEVEN * lengths.min())
    units_per_second = 100 / lengths.clip(1e-9) if in_per_cent else np.ones(len(rows))
    full_width = 100 if in_per_cent else lengths.max(initial=1)
    scale = units_per_second[table["row"]]  # (stretches,)
    seconds = table["end"] - table["start"]
    table["left"] = table["start"] * scale
    table["width"] = np.maximum(seconds * scale, full_width / MOST_SLIVERS)
    table.loc[lengths[table["row"]] == 0, "width"] = full_width  # a photo has no length

    row_widths = np.full(len(rows), full_width) if in_per_cent else known_lengths
    behind = bars(
        row_widths, range(len(rows)), "", "border", width=ROW_THICKNESS, opacity=0.5, orientation="h", hoverinfo="skip"
    )
    names = [
        _row_name(key, place, length if in_per_cent else None)
        for (key, place), length in zip(rows.items(), lengths, strict=True)
    ]
    x = axis("Per cent of each recording" if in_per_cent else "Seconds", (-0.005 * full_width, 1.01 * full_width))
    y = axis("", (len(rows) - 0.6, -0.7), ticks=[], fixedrange=True)  # the first row at the top
    drawn = figure(behind, *_lanes(table), x=x, y=y, annotations=names, height=190 + 56 * len(rows))
    if playing is not None:
        drawn.add_shape(**_outline(table.iloc[playing]))
    return drawn


def _lanes(table: pd.DataFrame) -> list[Part]:
    """Bars for the stretches that are seen and for those that are heard, with the suggested ones apart."""
    is_suggested = table.get("status", pd.Series("", table.index)).eq("suggested")
    parts = []
    for sense, colour, shift in ("seen", "face", -0.125), ("heard", "voice", 0.125):
        in_lane = table[table[sense]].sort_values(["row", "start"])
        for _, stretches in in_lane.groupby(is_suggested):
            status = stretches["status"].iloc[0] if "status" in stretches else ""
            label = f"{sense}, {status}" if status else sense
            style: Part = {
                "ids": stretches.index,
                "tips": [_tip(stretch) for stretch in stretches.to_dict("records")],
                "base": stretches["left"],
                "marker_pattern": {"shape": "/" if status == "suggested" else "", "size": 5, "solidity": 0.45},
            }
            y = stretches["row"] + shift
            parts.append(bars(stretches["width"], y, label, colour, width=0.22, **style, **_STRETCH))
    return parts


def _row_name(key: tuple[object, ...], place: int, seconds: float | None) -> Part:
    """The text above a row: its file, its person if it has one, and its length if the axis does not tell it."""
    words = [str(part) for part in key]
    if seconds is not None:
        words.append(clock(seconds))
    style = {"xref": "paper", "x": 0, "yanchor": "bottom", "showarrow": False, "font": {"color": rgba("text")}}
    return style | {"y": place - ROW_THICKNESS / 2, "text": escape(" · ".join(words))}


def _outline(stretch: "pd.Series[Any]") -> Part:
    """A rectangle around a stretch, over the lanes that it is in."""
    lane_height = 0.26
    above = lane_height if stretch["seen"] else 0.0
    below = lane_height if stretch["heard"] else 0.0
    return {
        "type": "rect",
        "line": {"color": rgba("text"), "width": 2.5},
        "x0": stretch["left"],
        "x1": stretch["left"] + stretch["width"],
        "y0": stretch["row"] - above,
        "y1": stretch["row"] + below,
    }


def _tip(stretch: dict[Any, Any]) -> str:
    senses = [sense for sense in ("seen", "heard") if stretch[sense]]
    words = [f"{clock(stretch['start'])}–{clock(stretch['end'])}", " and ".join(senses)]
    if "status" in stretch:
        words += [stretch["status"], f"score {stretch['score']:.2f}"]
    return f"{stretch['file']}: {', '.join(words)}"
