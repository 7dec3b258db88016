"""Appearances for other programs: spreadsheets, players and video editors."""

import html
import math
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import pandas as pd

from personsearch import tables
from personsearch.errors import InputError

FORMATS = ("csv", "json", "vtt", "otio")
NO_PICTURE_RATE = 25.0  # an edit list counts in frames, even of a sound file
PHOTO_SECONDS = 3.0


def write(found: Mapping[str, pd.DataFrame], recordings: pd.DataFrame, format: str) -> str:
    """The appearances of each named person, in one of FORMATS."""
    rows = pd.concat([table.drop(columns="clip").assign(name=name) for name, table in found.items()], ignore_index=True)
    rows = rows[["name", *rows.columns[:-1]]].round({"start": 3, "end": 3, "score": 3})
    if format == "vtt":
        return _webvtt(rows)
    if format == "otio":
        return _timeline(rows, recordings)
    if format in ("csv", "json", "table"):
        return tables.render(rows, format)
    raise InputError(f"There is no format {format!r}. Choose one of: {', '.join(FORMATS)}.")


def _caption(row: Mapping[Any, Any]) -> str:
    how = " and ".join(key for key in ("seen", "heard") if row[key])
    return f"{row['name']} ({how}, {row['status']})"


def _webvtt(rows: pd.DataFrame) -> str:
    """Cues by time. They are one recording's subtitles, so with several, each cue names its file."""
    several, cues = rows["file"].nunique() > 1, ["WEBVTT\n"]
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


def _timeline(rows: pd.DataFrame, recordings: pd.DataFrame) -> str:
    """An OpenTimelineIO cut list: the appearances end to end, in whole frames from each source's own timecode."""
    import opentimelineio as otio
    from opentimelineio.opentime import RationalTime, TimeRange

    picture, sound = otio.schema.Track("Picture", kind="Video"), otio.schema.Track("Sound", kind="Audio")
    for row in rows.to_dict("records"):
        source = recordings.loc[row["file"]]
        rate = float(Fraction(source["frame_rate"])) if source["frame_rate"] else NO_PICTURE_RATE
        origin = _timecode_frames(source["timecode"], rate) if source["timecode"] else 0
        first = round(row["start"] * rate)
        frames = max(1, round(_end(row) * rate) - first)
        used = TimeRange(RationalTime(origin + first, rate), RationalTime(frames, rate))
        length = max(first + frames, round(source["duration"] * rate))
        whole = TimeRange(RationalTime(origin, rate), RationalTime(length, rate))
        for track, present in [(picture, source["has_video"]), (sound, source["has_audio"])]:
            media = otio.schema.ExternalReference(Path(source["path"]).absolute().as_uri(), whole)
            clip = otio.schema.Clip(_caption(row), media, used)
            track.append(clip if present else otio.schema.Gap(duration=used.duration))
    return str(otio.schema.Timeline("Appearances", [picture, sound]).to_json_string())


def _timecode_frames(timecode: str, rate: float) -> int:
    """The frame number of HH:MM:SS:FF. A semicolon means drop-frame, which skips labels in nine minutes of ten."""
    hours, minutes, seconds, frames = map(int, timecode.replace(";", ":").replace(".", ":").split(":"))
    nominal, minutes = math.ceil(rate - 0.01), 60 * hours + minutes
    dropped = 0 if timecode.count(":") == 3 else round(nominal / 15) * (minutes - minutes // 10)
    return (60 * minutes + seconds) * nominal + frames - dropped
