"""From judged clips to time ranges, and from those to other programs' formats."""

import csv
import io
import json
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import opentimelineio as otio
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from personsearch.identity import stretches
from personsearch.indexing.records import CLIP
from personsearch.results import export

NAME, FILE = "=cmd|<b>Ada</b> --> x", "-take: 1 & 2.mov"
COLUMNS = ["file", "start", "end", "seen", "heard", "score", "status", "clip"]


def exported(format, rate="25", timecode=None, has_video=True):
    found = pd.DataFrame([(FILE, 3661.0, 3663.5, True, False, 0.91234, "suggested", 0)], columns=COLUMNS)
    source = {"duration": 4000.0, "frame_rate": rate, "timecode": timecode, "path": f"/videos/{FILE}"}
    recordings = pd.DataFrame([source | {"has_video": has_video, "has_audio": True}], index=[FILE], dtype=object)
    return export.write({NAME: found}, recordings, format)


def test_a_spreadsheet_gets_no_formula_and_a_program_the_text_itself():
    (row,) = csv.DictReader(io.StringIO(exported("csv")))
    assert (row["name"], row["file"], row["start"]) == (f"'{NAME}", f"'{FILE}", "3661.0")
    (row,) = json.loads(exported("json"))
    assert (row["name"], row["file"], row["seen"], row["heard"], row["score"]) == (NAME, FILE, True, False, 0.912)


def test_subtitles_show_markup_as_text():
    cue = "01:01:01.000 --> 01:01:03.500\n=cmd|&lt;b&gt;Ada&lt;/b&gt; --&gt; x (seen, suggested)\n"
    assert exported("vtt") == f"WEBVTT\n\n{cue}"


@pytest.mark.parametrize(
    ("rate", "timecode"),
    [("25", None), ("25", "10:00:00:00"), ("24000/1001", "01:02:03:04"), ("30000/1001", "01:23:00;02")],
)
def test_a_cut_list_counts_true_frames_from_the_sources_timecode(rate, timecode):
    per_second = float(Fraction(rate))
    origin = otio.opentime.from_timecode(timecode, per_second).value if timecode else 0
    for track in otio.adapters.read_from_string(exported("otio", rate, timecode)).tracks:
        (clip,) = track
        assert clip.source_range.start_time.rate == per_second
        assert clip.source_range.start_time.value == origin + round(3661 * per_second)
        assert clip.source_range.end_time_exclusive().value == origin + round(3663.5 * per_second)
        assert clip.media_reference.target_url == "file:///videos/-take%3A%201%20%26%202.mov"
        assert (clip.name, clip.markers[0].name) == (FILE, f"{NAME} (seen, suggested)")
    written = json.loads(exported("otio", rate, timecode))
    assert written["global_start_time"]["rate"] == per_second
    assert written["tracks"]["children"][0]["children"][0]["OTIO_SCHEMA"] == "Clip.2"


def test_a_sound_file_leaves_a_gap_in_the_picture():
    picture, sound = otio.adapters.read_from_string(exported("otio", None, has_video=False)).tracks
    assert (picture[0].schema_name(), sound[0].schema_name()) == ("Gap", "Clip")
    assert picture.duration() == sound.duration()


scores = st.sampled_from([0.1, 0.9, np.nan])


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 9), st.integers(1, 4), scores, scores), min_size=1))
def test_ranges_cover_exactly_the_time_of_the_clips_and_never_overlap(rows):
    clips = pd.DataFrame(rows, columns=["file", "start", "length", "seen", "heard"])
    clips["end"] = clips["start"] + clips["length"]
    records = np.zeros(len(clips), CLIP)
    records["start"], records["end"] = clips["start"], clips["end"]
    file, names = clips["file"].factorize()
    contents = SimpleNamespace(
        clips=records, tracks=records, turns=records, file=file, files=pd.DataFrame({"file": names})
    )
    hits = {name: np.flatnonzero(clips[sense] > 0.5) for name, sense in [("face", "seen"), ("voice", "heard")]}
    found = stretches.ranges(contents, {name: (ids, 0 * ids, 0.9 + 0 * ids) for name, ids in hits.items()})

    def seconds(table):
        return [(row.file, time) for row in table.itertuples() for time in range(int(row.start), int(row.end))]

    assert len(seconds(found)) == len(set(seconds(found)))
    for sense in ("seen", "heard"):
        assert set(seconds(found[found[sense]])) == set(seconds(clips[clips[sense] > 0.5]))


def test_a_cut_list_can_name_its_sources_by_plain_paths():
    (clip,) = otio.adapters.read_from_string(exported("otio-paths")).tracks[0]
    assert clip.media_reference.target_url == f"/videos/{FILE}"
