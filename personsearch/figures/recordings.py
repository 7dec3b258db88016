"""Figures along the time of recordings: speaker turns, and who is seen and heard."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from personsearch.figures.parts import Extent, Figure, axis, bars, figure, heatmap, line, points, rule
from personsearch.figures.retrieval import require
from personsearch.figures.style import escape, rgba

if TYPE_CHECKING:
    from personsearch.voice.turns import Turns

UNEVEN = 5  # the longest recording over the shortest, beyond which they do not share an axis of seconds
_STRETCH = {"orientation": "h", "hovertemplate": "%{hovertext}<extra></extra>"}


def clock(seconds: float) -> str:
    """1:05, or 2:01:05."""
    minutes, second = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}" if minutes >= 60 else f"{minutes}:{second:02}"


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
    start, end = extent or (0, turns.spans[-1][1] if turns.spans else 1)
    inside = (start <= turns.times) & (turns.times <= end)
    times, values = turns.times[inside], turns.bic[inside]
    low, high = 1.1 * values.min(initial=-10), 1.25 * values.max(initial=10)
    kept, lane = np.isin(times, turns.changes), 0.13 * (high - low)
    dropped = np.isin(times, turns.candidates) & ~kept
    spans = pd.DataFrame(turns.spans, pd.RangeIndex(1, len(turns.spans) + 1), ["start", "end"], float)
    spans = spans[(spans["start"] < end) & (spans["end"] > start)].clip(start, end)
    style: dict[str, Any] = {"base": spans["start"], "width": lane, "text": spans.index, "textposition": "inside"}
    style["marker_color"] = [rgba("accent", 0.6 if turn == playing else 0.18 + turn % 2 / 7) for turn in spans.index]
    style |= {"ids": spans.index, "tips": [f"Turn {turn}" for turn in spans.index], "textfont_color": rgba("text")}
    parts = [
        bars(spans["end"] - spans["start"], np.full(len(spans), low - lane / 2), "Turn", **style, **_STRETCH),
        rule(y=0),
        line(times, values, "ΔBIC", "text", mode="lines", line_width=1.6),
        points(times[kept], values[kept], "Change of speaker", "accent", 11),
        points(times[dropped], values[dropped], "Dropped on a second look", "text", symbol="circle-open"),
    ]
    if truth is not None:
        parts.append(points(truth, np.full(np.size(truth), 0.95 * high), "True change", "yes", 10, "diamond"))
    if mel is not None:
        loudest, faint = float(np.nan_to_num(mel, nan=-200).max()), {"opacity": 0.75, "hoverinfo": "skip"}
        parts.append(
            heatmap(np.transpose(mel), (start, end), (low, high), "", "voice", (loudest - 60, loudest), **faint)
        )
    x, y = axis("Seconds", (start, end)), axis("ΔBIC", (low - lane, high))
    return figure(*parts, title="One Gaussian against two", x=x, y=y)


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
    rows = {key: place for place, key in enumerate(dict.fromkeys(keys))}
    table["row"] = [rows[key] for key in keys]
    known = [0.0 if durations is None else durations.get(row[0], 0.0) for row in rows]
    lengths = np.fmax(known, table.groupby("file")["end"].max().reindex([row[0] for row in rows]).to_numpy(float))
    stretched = bool(len(rows) > 1 and lengths.max() > UNEVEN * lengths.min())
    scale = 100 / lengths.clip(1e-9) if stretched else np.ones(len(rows))
    longest = 100 if stretched else lengths.max(initial=1)
    table["left"], seconds = table["start"] * scale[table["row"]], table["end"] - table["start"]
    table["width"] = np.maximum(seconds * scale[table["row"]], longest / 150)
    table.loc[lengths[table["row"]] == 0, "width"] = longest  # a photo has no length
    behind = np.full(len(rows), longest) if stretched else known
    parts = [bars(behind, range(len(rows)), "", "border", width=0.56, opacity=0.5, orientation="h", hoverinfo="skip")]
    suggested = table.get("status", pd.Series("", table.index)).eq("suggested")
    for sense, colour, shift in ("seen", "face", -0.125), ("heard", "voice", 0.125):
        for _, own in table[table[sense]].sort_values(["row", "start"]).groupby(suggested):
            status = own["status"].iloc[0] if "status" in own else ""
            style = {"ids": own.index, "tips": [_tip(hit) for hit in own.to_dict("records")], "base": own["left"]}
            style["marker_pattern"] = {"shape": "/" * (status == "suggested"), "size": 5, "solidity": 0.45}
            label = f"{sense}, {status}" if status else sense
            parts.append(bars(own["width"], own["row"] + shift, label, colour, width=0.22, **style, **_STRETCH))
    above = {"xref": "paper", "x": 0, "yanchor": "bottom", "showarrow": False, "font": {"color": rgba("text")}}
    names = [
        above | {"y": place - 0.28, "text": escape(" · ".join([*map(str, row), *[clock(length)] * stretched]))}
        for (row, place), length in zip(rows.items(), lengths, strict=True)
    ]
    x = axis("Per cent of each recording" if stretched else "Seconds", (-0.005 * longest, 1.01 * longest))
    y = axis("", (len(rows) - 0.6, -0.7), [], fixedrange=True)
    drawn = figure(*parts, x=x, y=y, annotations=names, height=190 + 56 * len(rows))
    if playing is not None:
        left, width, row, seen, heard = table.iloc[playing][["left", "width", "row", "seen", "heard"]]
        edges = {"x0": left, "x1": left + width, "y0": row - 0.26 * seen, "y1": row + 0.26 * heard}
        drawn.add_shape(type="rect", line={"color": rgba("text"), "width": 2.5}, **edges)
    return drawn


def _tip(hit: dict[Any, Any]) -> str:
    words = [f"{clock(hit['start'])}–{clock(hit['end'])}", " and ".join(key for key in ("seen", "heard") if hit[key])]
    words += [hit["status"], f"score {hit['score']:.2f}"] if "status" in hit else []
    return f"{hit['file']}: {', '.join(words)}"
