"""Subtitles as people really have them, and whose each line is."""

import av
import pandas as pd
import pytest
from archives import title_of

from personsearch import media

SAID = "Zoë’s <script> & {this} = 1 < 2"
SRT = f"1\n00:00:00,200 --> 00:00:02,000\n{{\\an8}}<i>{SAID}</i>\n<font color='red'>Again</font>\n\n"
VTT = (
    "WEBVTT\n\nNOTE by hand\n\nfirst\n00:00.200 --> 00:02.000 line:0\n"
    "<v Ann>Zoë’s &lt;script&gt; &amp; {this}<00:00:01.000> <c.loud>= 1 &lt; 2</c>\nAgain\n\n"
    "NOTE no speech\n\nsecond\n00:03.000 --> 00:03.000\nNever shown\n"
)
ASS = (
    "[Script Info]\nScriptType: v4.00+\n\n[V4+ Styles]\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Comment: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,A note\n"
    "Dialogue: 0,0:00:00.20,0:00:02.00,Default,,0,0,0,,{\\i1}Zoë’s, well{\\i0}\\NAgain\n"
)


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
@pytest.mark.parametrize(("text", "said"), [(SRT, SAID), (VTT, SAID), (ASS, "Zoë’s, well")], ids=["srt", "vtt", "ass"])
def test_each_format_gives_the_words_alone_however_it_was_saved(tmp_path, text, said, encoding, newline):
    (tmp_path / "a.srt").write_text(text, encoding=encoding, newline=newline)
    assert media.read_subtitles(tmp_path / "a.srt") == [(0.2, 2.0, f"{said} Again")]


def put_inside(video, subtitles, target):
    with av.open(video) as one, av.open(subtitles) as other, av.open(target, "w") as both:
        streams = {
            id(source): [both.add_stream_from_template(each) for each in source.streams] for source in (one, other)
        }
        for source in one, other:
            for packet in (packet for packet in source.demux() if packet.size):
                packet.stream = streams[id(source)][packet.stream.index]
                both.mux(packet)
    video.unlink()
    subtitles.unlink()


def test_each_recording_gets_its_own_subtitles_once_and_a_bad_file_is_named(archive):
    videos = archive.add("a0 a1 b0 b1 c0 c1").videos
    (videos / "c1.mp4").rename(videos / "c0.two.mp4")
    cue = "1\n00:00:00,200 --> 00:00:03,000\n{}\n".format
    for name, text in {
        "a0.srt": cue("One"),
        "a0.vtt": VTT,
        "a0.de.srt": cue("Eins"),
        "A1.en.SRT": cue("Two café"),
        "b0.srt": "\x00\x01 no subtitles",
        "b0.mp4.vtt": "WEBVTT\n\n00:00.200 --> 00:03.000\nThree\n\n01:00.000 --> 01:01.000\nAfter the end",
        "inside.srt": cue("Four, <i>inside</i>"),
        "c0.two.srt": cue("Five"),
    }.items():
        (videos / name).write_text(text, encoding="utf-8")
    put_inside(videos / "b1.mp4", videos / "inside.srt", videos / "b1.mkv")
    collection = archive.index()
    collection.rename(title_of(collection, "a0"), "Ada")
    collection.rename(title_of(collection, "b0"), "Bo")
    collection.hide(title_of(collection, "c0"))

    with pytest.warns(UserWarning, match="b0.srt: not subtitles"):
        lines = collection.lines()
    assert list(lines) == ["file", "start", "end", "person", "text"]
    assert lines.fillna("")[["file", "person", "text"]].values.tolist() == [
        ["a0.mp4", "Ada", "One"],
        ["a1.mp4", "Ada", "Two café"],
        ["b0.mp4", "Bo", "Three"],
        ["b0.mp4", "", "After the end"],
        ["b1.mkv", "Bo", "Four, inside"],
        ["c0.two.mp4", "", "Five"],
    ]
    assert lines["start"][4] == pytest.approx(0.2, abs=0.1)
    assert collection.lines("CAFE", subtitles=lines)["text"].tolist() == ["Two café"]
    assert collection.lines("e", "Bo", subtitles=lines)["text"].tolist() == ["Three", "Four, inside"]
    assert collection.lines(".*", subtitles=lines).empty


def test_a_line_goes_to_whoever_is_heard_and_not_to_whoever_is_seen(programme, footage):
    truth = pd.read_csv(footage.programme / "truth.csv").query("heard == 1")
    subtitles = truth[["start", "end"]].assign(file=programme.recordings.index[0], text=truth["person"])
    lines = programme.lines(subtitles=subtitles).dropna()
    usual = lines.groupby("text")["person"].transform(lambda people: people.mode()[0])
    assert len(lines) > 0.85 * len(truth) and (lines["person"] == usual).mean() > 0.95
    assert usual.nunique() == truth["person"].nunique()
