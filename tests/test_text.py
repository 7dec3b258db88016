"""Text on its way in from files, and out to spreadsheets."""

import csv
import io
import subprocess
import sys
from pathlib import PurePosixPath, PureWindowsPath

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import personsearch as ps
from personsearch import tables
from personsearch.indexing.store.database import address
from personsearch.text import read_text

names = st.text(st.characters(categories=["L", "M", "N"]), min_size=1, max_size=12)


@given(st.one_of(names, st.sampled_from(["Иван", "שרה", "Zoë"])), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
def test_valid_unicode_is_always_read_as_that(tmp_path_factory, name, encoding):
    text, path = f"file,person\na.mp4,{name}\nb.mp4,Bob\n", tmp_path_factory.getbasetemp() / "labels.csv"
    path.write_text(text, encoding=encoding)
    assert read_text(path) == text


@given(st.lists(st.text('a\r\n,"é ', min_size=1).map("x{}".format), min_size=1))
def test_a_cell_stays_one_cell(cells):
    text = tables.to_csv(pd.DataFrame({"file": cells, "number": 1}))
    assert [row["file"] for row in csv.DictReader(io.StringIO(text, newline=""))] == cells


def test_a_csv_file_has_the_mark_that_excel_needs_and_a_pipe_has_none(own, tmp_path):
    own.rename("Person 1", "Zoë")
    command = [sys.executable, "-m", "personsearch", "export", own.path, "--format", "csv"]
    with (tmp_path / "a.csv").open("wb") as file:
        subprocess.run(command, stdout=file, check=True)
    assert (tmp_path / "a.csv").read_bytes() == b"\xef\xbb\xbf" + subprocess.check_output(command)


def test_half_a_character_in_a_name_gets_a_message(own):
    for refused in (
        lambda: own.rename("Person 1", "Zo\udceb"),
        lambda: own.search(0).save("Zo\udceb"),
        lambda: own.search(name="Zo\udceb"),
    ):
        with pytest.raises(ps.InputError, match="not valid text"):
            refused()


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\nas\share\a b.psx"), "file:////nas/share/a%20b.psx?mode=ro"),
        (PureWindowsPath(r"C:\a.psx"), "file:///C:/a.psx?mode=ro"),
        (PurePosixPath("/a?b#.psx"), "file:///a%3Fb%23.psx?mode=ro"),
    ],
)
def test_sqlite_gets_an_address_without_a_host(path, uri):
    assert address(path, "mode=ro") == uri
