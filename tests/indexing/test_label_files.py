"""Label files as people save them, and labels from folder names."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from personsearch.errors import InputError
from personsearch.indexing.label_files import Label, folder_labels, read_labels

ROOT = Path("/videos")
FILES = [ROOT / name for name in ("ada/one.mp4", "bond/one.mp4", "zoë/two.mp4")]
CLEAN = "file,person,session\nada/one.mp4,Ada,studio\nbond/one.mp4,007,studio\nzoë/two.mp4,NA,call\n"
EXPECTED = [Label(FILES[0], "Ada", "studio"), Label(FILES[1], "007", "studio"), Label(FILES[2], "NA", "call")]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("labels") / "labels.csv"

    def read(text, encoding="utf-8", files=FILES):
        path.write_bytes(text.encode(encoding))
        return read_labels(path, files, [ROOT])

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Who is who, by file\n\n" + CLEAN,
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("file,person,session", "File name,PERSON,Session"),
        CLEAN.replace("ada/one.mp4", "ADA/One.MP4"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace(".mp4", ""),
        CLEAN.replace("ë", "e\u0308"),
        CLEAN.replace("zoë/", ""),
        CLEAN.replace("ada/", "./ada/"),
        CLEAN.replace("ada/", "videos/ada/"),
        CLEAN.replace("ada/", "/videos/ada/"),
        CLEAN.replace("ada/", "C:\\Users\\me\\Films\\ada\\"),
        CLEAN.replace("007,studio", "007,Studio"),
        CLEAN + CLEAN,
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, text):
    labels = read(text)
    assert labels.rows == EXPECTED
    assert labels.unmatched == []


def test_rows_that_match_no_file_are_reported_and_never_given_to_a_namesake(read):
    labels = read(CLEAN + "eve/two.mp4,Eve,call\nC:\\Films\\eve\\two.mp4,Eve,call\nthree.mp4,Eve,call\n")
    assert labels.rows == EXPECTED
    assert labels.unmatched == ["eve/two.mp4", "C:\\Films\\eve\\two.mp4", "three.mp4"]


def test_exact_letter_case_wins(read):
    files = [ROOT / "a.mp4", ROOT / "A.mp4"]
    assert read("file,person\nA.mp4,Ada\n", files=files).rows == [Label(files[1], "Ada")]


def test_times_in_seconds_or_on_a_clock(read):
    rows = read("file;person;Start (s);End (s)\ntwo;Ada;;2,5\ntwo;Bo;1:02.5;1:00:00\ntwo;Ada;4000;\n").rows
    assert [(row.start, row.end) for row in rows] == [(None, 2.5), (62.5, 3600), (4000, None)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header row"),
        ("ada/one.mp4,Ada\n", "no header row"),
        ("file,person\nada/one.mp4,\n", "no row that names a person"),
        ("file,person\n,Ada\n", "line 2: 'Ada' has no file name"),
        ("file,person\none.mp4,Ada\n", "line 2: one.mp4 could be .*ada.* or .*bond"),
        ("file,person\ntwo.mp4,Ada\ntwo.mp4,Bo\n", "line 3: two.mp4 is 'Bo' here but 'Ada' on line 2"),
        ("file,person\ntwo.mp4,Lovelace, Ada\n", "line 2: the cells do not line up"),
        ('file,person\ntwo.mp4,"Ada\nada/one.mp4,Bo\n', "do not line up"),
        ("file,person,start,end\ntwo.mp4,Ada,soon,3\n", "line 2: 'soon' is not a time"),
        ("file,person,start,end\ntwo.mp4,Ada,5,3\n", "not after the start"),
        ('file,person,start,end\ntwo.mp4,Ada,0,"1,234"\n', "could be 1.234 or 1234"),
    ],
)
def test_what_cannot_be_read_safely_names_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
def test_the_encodings_that_excel_saves_are_read(read, encoding):
    assert not CLEAN.isascii() and read(CLEAN, encoding) == read(CLEAN, "utf-8")


def test_a_missing_label_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv cannot be read"):
        read_labels(tmp_path / "absent.csv", FILES, [ROOT])


@given(st.text('ab0,;"=|ë\\', min_size=1), st.sampled_from(",;\t"))
def test_any_name_that_a_spreadsheet_writes_comes_back(tmp_path_factory, name, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="", encoding="utf-8") as table:
        csv.writer(table, delimiter=delimiter).writerows([("file", "person"), ("two.mp4", name)])
    assert read_labels(path, FILES, [ROOT]).rows == [Label(FILES[2], name)]


def test_folders_name_people_and_then_sessions():
    files = [ROOT / "Ada/a.mp4", ROOT / "Bo/call/b.mp4", ROOT / "loose.mp4"]
    assert folder_labels(files, [ROOT]).rows == [Label(files[0], "Ada"), Label(files[1], "Bo", "call")]


def test_each_of_several_flat_folders_is_a_person():
    rows = folder_labels(FILES[:2], [ROOT / "ada", ROOT / "bond"]).rows
    assert [row.person for row in rows] == ["ada", "bond"]


def test_one_flat_folder_has_no_labels_to_give():
    with pytest.raises(InputError, match="one folder per person"):
        folder_labels(FILES[:1], [ROOT / "ada"])


def test_a_no_break_space_or_wide_letters_are_the_plain_ones(read):
    files = [ROOT / "a talk.mp4", FILES[2]]
    labels = read("file,person\na\u00a0talk.mp4,Ada\ntwo.mp4,\uff21\uff44\uff41\n", files=files)
    assert labels.rows == [Label(file, "Ada") for file in files]
