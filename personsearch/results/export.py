"""Appearances for other programs: spreadsheets, players, video editors and tools for annotation."""

import html
import json
import math
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import pandas as pd

from personsearch import tables
from personsearch.errors import InputError
from personsearch.features.catalogue import Catalogue
from personsearch.identity import Presence
from personsearch.results import annotations, appearances
from personsearch.results.intervals import joined
from personsearch.results.turns import BREATH, as_rttm
from personsearch.retrieval.arrays import Mask

FORMATS = ("csv", "json", "vtt", "otio", "otio-paths", "eaf", "textgrid", "rttm")
NO_PICTURE_RATE = 25.0  # an edit list counts in frames, even of a sound file
PHOTO_SECONDS = 3.0  # for which a photo is shown
RATE_TOLERANCE = 0.01  # frames a second above a whole rate that still count as that rate
FRAMES_PER_DROPPED_LABEL = 15  # drop-frame skips 2 labels a minute at 30 frames a second, and 4 at 60
MEDIA = "DEFAULT_MEDIA"  # the key of a clip's usual source

Item = dict[str, object]


def of(catalogue: Catalogue, people: Mapping[str, Presence], format: str, threshold: float, allowed: Mask) -> str:
    """The text of a file in one of FORMATS, for these people by name, within the `allowed` clips."""
    contents = catalogue.contents
    if format == "rttm":
        turns = [
            appearances.turns_of(contents, each, threshold, allowed).assign(speaker=name)
            for name, each in people.items()
        ]
        return as_rttm(joined(pd.concat(turns), ["speaker"], BREATH))
    found = {name: appearances.of(contents, presence, threshold, allowed) for name, presence in people.items()}
    if format not in ("eaf", "textgrid"):
        return write(found, catalogue.recordings, format)

    files = catalogue.clips["file"][allowed].unique()
    if len(files) != 1:
        raise InputError(f"An ELAN or a Praat file is of one recording, and there are {len(files):,}. Say which file.")
    recording = catalogue.recordings.loc[files[0]]
    if not recording["duration"]:
        raise InputError(f"{files[0]} has no length, so there is no time in it to annotate.")
    if format == "eaf":
        return annotations.as_eaf(annotations.tiers(found), Path(recording["path"]), recording["has_video"])
    return annotations.as_textgrid(annotations.tiers(found), float(recording["duration"]))


def write(found: Mapping[str, pd.DataFrame], recordings: pd.DataFrame, format: str) -> str:
    """The text of a table, of subtitles or of a cut list. `found` holds each name's appearances, with times in seconds.

    >>> from personsearch.results import export
    >>> export.write({"Ada": collection.search(0).appearances()}, collection.recordings, "vtt")[:6]
    'WEBVTT'
    """
    named = [table.drop(columns="clip").assign(name=name) for name, table in found.items()]
    rows = pd.concat(named, ignore_index=True)
    name_first = ["name", *rows.columns[:-1]]
    rows = rows[name_first].round({"start": 3, "end": 3, "score": 3})
    if format == "vtt":
        return _webvtt(rows)
    if format in ("otio", "otio-paths"):
        return _timeline(rows, recordings, as_url=format == "otio")
    if format in ("csv", "json", "table"):
        return tables.render(rows, format)
    raise InputError(f"There is no format {format!r}. Choose one of: {', '.join(FORMATS)}.")


def _caption(row: Mapping[Any, Any]) -> str:
    return f"{row['name']} ({annotations.how(row)})"


def _webvtt(rows: pd.DataFrame) -> str:
    """Cues by time. They are one recording's subtitles, so with several, each cue names its file."""
    several = rows["file"].nunique() > 1
    cues = ["WEBVTT\n"]
    for row in rows.sort_values(["start", "file"]).to_dict("records"):
        lines = [_caption(row), row["file"]] if several else [_caption(row)]
        text = "\n".join(html.escape(tables.printable(line), quote=False) for line in lines)
        cues.append(f"{_clock(row['start'])} --> {_clock(_end(row))}\n{text}\n")
    return "\n".join(cues)


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _end(row: Mapping[Any, Any]) -> float:
    return float(row["end"] if row["end"] > row["start"] else row["start"] + PHOTO_SECONDS)


def _timeline(rows: pd.DataFrame, recordings: pd.DataFrame, as_url: bool) -> str:
    """An OpenTimelineIO cut list: the appearances end to end, in whole frames from each source's own timecode.

    The format asks for a URL to each source, but DaVinci Resolve is reported to find only a plain path.
    """
    picture: list[Item] = []
    sound: list[Item] = []
    for row in rows.to_dict("records"):
        source = recordings.loc[row["file"]]
        clip, gap = _clip_and_gap(row, source, as_url)
        picture.append(clip if source["has_video"] else gap)
        sound.append(clip if source["has_audio"] else gap)
    tracks = [
        _item("Track.1", "Picture", children=picture, kind="Video"),
        _item("Track.1", "Sound", children=sound, kind="Audio"),
    ]
    stack = _item("Stack.1", "tracks", children=tracks)
    rates = [_rate(recordings.loc[file]) for file in rows["file"][:1]]
    start = _time(0, rates[0] if rates else NO_PICTURE_RATE)
    return json.dumps(_object("Timeline.1", "Appearances", global_start_time=start, tracks=stack), indent=4)


def _rate(source: Any) -> float:
    return float(Fraction(source["frame_rate"])) if source["frame_rate"] else NO_PICTURE_RATE


def _clip_and_gap(row: Mapping[Any, Any], source: Any, as_url: bool) -> tuple[Item, Item]:
    """An appearance as a clip, and a gap as long for a track that its `source`, a row of the recordings, lacks."""
    rate = _rate(source)
    origin = _timecode_frames(source["timecode"], rate) if source["timecode"] else 0
    first = round(row["start"] * rate)
    frames = max(1, round(_end(row) * rate) - first)
    source_frames = max(first + frames, round(source["duration"] * rate))

    path = Path(source["path"]).absolute()
    address = path.as_uri() if as_url else str(path)
    name, available, used = (
        Path(row["file"]).name,
        _range(origin, source_frames, rate),
        _range(origin + first, frames, rate),
    )
    media = _object("ExternalReference.1", name, target_url=address, available_range=available)
    # Editors look for a source by its clip's name, so who is there goes into a marker.
    clip = _item("Clip.2", name, used, media_references={MEDIA: media}, active_media_reference_key=MEDIA)
    clip["markers"] = [_object("Marker.2", _caption(row), color="BLUE", marked_range=used, comment="")]
    gap = _item("Gap.1", "", _range(0, frames, rate))
    return clip, gap


def _object(schema: str, name: str, **fields: object) -> Item:
    """The format is plain JSON, so writing it needs no library, and OpenTimelineIO has wheels for too few platforms."""
    return {"OTIO_SCHEMA": schema, "metadata": {}, "name": name, **fields}


def _item(schema: str, name: str, source_range: Item | None = None, **fields: object) -> Item:
    return _object(schema, name, source_range=source_range, effects=[], markers=[], enabled=True, **fields)


def _range(first: int, frames: int, rate: float) -> Item:
    return {"OTIO_SCHEMA": "TimeRange.1", "start_time": _time(first, rate), "duration": _time(frames, rate)}


def _time(frames: int, rate: float) -> Item:
    return {"OTIO_SCHEMA": "RationalTime.1", "rate": rate, "value": float(frames)}


def _timecode_frames(timecode: str, rate: float) -> int:
    """The frame number of HH:MM:SS:FF. A semicolon means drop-frame, which skips labels in nine minutes of ten."""
    hours, minutes, seconds, frames = map(int, timecode.replace(";", ":").replace(".", ":").split(":"))
    minutes += 60 * hours
    nominal_rate = math.ceil(rate - RATE_TOLERANCE)  # 30 for 29.97
    labels = (60 * minutes + seconds) * nominal_rate + frames
    is_drop_frame = timecode.count(":") != 3
    if not is_drop_frame:
        return labels
    dropping_minutes = minutes - minutes // 10
    return labels - round(nominal_rate / FRAMES_PER_DROPPED_LABEL) * dropping_minutes
