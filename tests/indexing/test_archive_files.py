"""Files as archives really hold them, made here from real clips. Each must give the right people at the right times."""

import io
import shutil
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

import personsearch as ps
from personsearch import media

PEOPLE, RATE, SECONDS = ("01", "06"), 12, 3


def write(path, images=(), tracks=(), offset=0, rate=RATE, **tags):
    """`tracks` are (channels, samples), and the time stamps start at `offset` seconds."""
    with av.open(path, "w") as file:
        file.metadata.update(tags)
        video = file.add_stream("libx264", rate, options={"preset": "ultrafast", "g": "6"}) if len(images) else None
        sounds = [file.add_stream("aac", 16_000, layout=["mono", "stereo"][len(track) - 1]) for track in tracks]
        if video:
            video.height, video.width = images[0].shape[:2]
        packets = []
        for number, image in enumerate(images):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image))
            frame.pts, frame.time_base = offset * rate + number, Fraction(1, rate)
            packets += video.encode(frame)
        for stream, track in zip(sounds, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.array(track, np.float32), "fltp", stream.layout)
            frame.sample_rate, frame.pts, frame.time_base = 16_000, offset * 16_000, Fraction(1, 16_000)
            packets += [*stream.encode(frame), *stream.encode()]
        file.mux(sorted([*packets, *(video.encode() if video else [])], key=lambda one: one.dts * one.time_base))
    return path.read_bytes()


def jpeg(image):
    Image.fromarray(image).save(stored := io.BytesIO(), "JPEG", quality=90)
    return stored.getvalue()


@pytest.fixture(scope="module")
def archive(shared, tmp_path_factory):
    """The collection, and for each person their appearances."""
    folder, source = tmp_path_factory.mktemp("archive"), shared / "data" / "reported"
    clips = [source / "cast" / f"p{person}.mp4" for person in PEOPLE]
    pictures = [[frame.image(320) for frame in media.frames(clip, RATE, 0, SECONDS)] for clip in clips]
    one, two = (np.resize(media.sound(clip), SECONDS * 16_000) for clip in clips)
    silence, face = np.zeros_like(one), pictures[0][18]
    for clip in clips:
        shutil.copyfile(clip, folder / clip.name)
    for name, offsets in {"restart": (0, 0), "back": (500, 20), "ahead": (20, 3000)}.items():
        parts = zip(pictures, (one, two), offsets, strict=True)
        joined = b"".join(write(folder / f"{name}.ts", images, [[sound]], at) for images, sound, at in parts)
        (folder / f"{name}.ts").write_bytes(joined)
    blend = [
        (a * (1 - k / RATE) + b * (k / RATE)).astype(np.uint8)
        for k, (a, b) in enumerate(zip(pictures[0][-RATE:], pictures[1], strict=False))
    ]
    write(folder / "dissolve.mp4", [*pictures[0][:6], *pictures[0][:-RATE], *blend, *pictures[1][RATE:]])
    write(folder / "tracks.mp4", tracks=[[np.append(one, silence)], [np.append(silence, two)]])
    write(folder / "dubbed.mp4", tracks=[[one], [0.8 * two * one.std() / two.std()]])
    microphones = np.array([np.append(np.tile(one, 20), silence), np.append(np.tile(silence, 20), two)])
    hiss = np.random.default_rng(0).normal(0, 1e-4, (2, 21 * len(one)))
    write(
        folder / "question.m4a",
        tracks=[hiss + microphones],
    )
    chord = sum(np.sin(2 * np.pi * pitch * np.arange(2 * len(one)) / 16_000) for pitch in (220, 277, 330))
    write(folder / "music.m4a", tracks=[[np.append(one, two) + chord * one.std() / chord.std() / 3]])
    for quarters in (1, 2, 3):
        (folder / f"turned-{quarters}.jpg").write_bytes(jpeg(np.rot90(face, quarters)))
    write(folder / "turned.mp4", [np.rot90(image) for image in pictures[0]])
    (folder / "no-end.jpg").write_bytes(jpeg(face)[:-2])
    (folder / "no-end-then-video.jpg").write_bytes(jpeg(face)[:-2] + clips[1].read_bytes())
    Image.fromarray(face).resize((12_000, 9000), Image.Resampling.NEAREST).save(folder / "huge.jpg")
    shutil.copyfile(source / "heic-photos" / "IMG_0001.HEIC", folder / "phone.HEIC")  # no free library writes one
    for hidden in ("@eaDir/p01.mp4/thumb.jpg", "#recycle/old.jpg", ".private/me.jpg", "raw.CR2", "._p01.mp4"):
        (folder / hidden).parent.mkdir(parents=True, exist_ok=True)
        (folder / hidden).write_bytes(jpeg(pictures[1][18]))
    collection = ps.index(folder, folder.parent / "archive.psx", models=shared / "models")
    return collection, [collection.search(source / "queries" / f"p{person}.mp4").appearances() for person in PEOPLE]


def who(archive, file, sense, *times):
    """At each time, the numbers of the people who are seen, or heard."""
    rows = [found[(found["file"] == file) & found[sense]] for found in archive[1]]
    return [
        [at for at, own in enumerate(rows) if ((own["start"] <= time) & (time <= own["end"])).any()] for time in times
    ]


@pytest.mark.parametrize("file", ["restart.ts", "back.ts", "ahead.ts"])
def test_joined_transport_streams_run_on_one_clock(archive, file):
    collection = archive[0]
    assert collection.recordings.at[file, "duration"] == pytest.approx(6, abs=0.3)
    assert (
        who(archive, file, "seen", 1, 2.5, 3.6, 5.5)
        == who(archive, file, "heard", 1, 2.5, 3.6, 5.5)
        == [[0], [0], [1], [1]]
    )
    path = collection.recordings.at[file, "path"]
    whole, late = (list(media.frames(path, 2, start)) for start in (0, 5))
    assert np.array_equal(whole[10].image(), late[0].image())
    assert np.corrcoef(media.sound(path)[80_000:88_000], media.sound(path, 5, 5.5))[0, 1] > 0.99


def test_a_dissolve_parts_two_people(archive):
    assert who(archive, "dissolve.mp4", "seen", 1, 2.2, 3.8, 5) == [[0], [0], [1], [1]]


def test_a_second_microphone_is_heard_and_a_second_language_is_not(archive):
    assert (
        who(archive, "tracks.mp4", "heard", 1.5, 4.5) == who(archive, "question.m4a", "heard", 31, 61.5) == [[0], [1]]
    )
    assert who(archive, "dubbed.mp4", "heard", 1.5) == [[0]]


def test_speech_is_heard_over_music(archive):
    assert who(archive, "music.m4a", "heard", 1.5, 4.5) == [[0], [1]]


@pytest.mark.parametrize(
    "file",
    [
        "turned-1.jpg",
        "turned-2.jpg",
        "turned-3.jpg",
        "turned.mp4",
        "no-end.jpg",
        "no-end-then-video.jpg",
        "huge.jpg",
        "phone.HEIC",
    ],
)
def test_a_picture_shows_its_person_and_serves_as_a_query(archive, file):
    collection = archive[0]
    assert who(archive, file, "seen", 0) == [[0, 1] if "then-video" in file else [0]]  # its video shows someone else
    assert "p01.mp4" in set(collection.search(collection.recordings.at[file, "path"]).appearances()["file"])


def test_a_turned_face_is_outlined_where_it_plays(archive):
    boxes = {file: archive[0].box(clip) for clip, file in archive[0].clips["file"].items()}
    x, y, width, height = boxes["no-end.jpg"]
    assert boxes["turned-1.jpg"] == pytest.approx((y, 1 - x - width, height, width), abs=0.03)


def test_what_is_passed_over_is_counted(archive):
    (note,) = archive[0].notes
    assert all(f"1 ({reason})" in note for reason in ("in @eaDir", "in #recycle", "hidden", ".cr2 is not read"))


def test_a_broadcast_wav_starts_at_its_time_reference(tmp_path):
    plain = media.wav(np.zeros(16_000, np.float32))
    extension = bytes(338) + struct.pack("<Q", 36_001 * 16_000) + bytes(256)
    body = b"WAVEbext" + struct.pack("<I", len(extension)) + extension + plain[12:]
    (tmp_path / "take.wav").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    assert media.probe(tmp_path / "take.wav").timecode == "10:00:01:00"


@pytest.mark.parametrize(("counted", "timecode"), [(50, "10:00:00:20"), (25, "10:00:00:40")])
def test_a_timecode_track_may_count_at_its_own_rate(tmp_path, counted, timecode):
    path, images = tmp_path / "take.mov", np.zeros((5, 32, 32, 3), np.uint8)
    data = bytearray(write(path, images, rate=50, timecode="10:00:00:20"))
    entry, sample = data.rindex(b"tmcd"), data.index(struct.pack(">I", 36_000 * 50 + 20))
    data[entry + 20 : entry + 29] = struct.pack(">IIB", 12_800, 12_800 // counted, counted)
    data[sample : sample + 4] = struct.pack(">I", 36_000 * counted + 20)
    path.write_bytes(data)
    assert media.probe(path).timecode == timecode
