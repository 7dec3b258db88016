"""Every awkward file gives the pictures and sound of the clean clip, at the same times."""

import io
import os
import pickle
import wave
from fractions import Fraction
from functools import cache

import av
import awkward
import cv2
import numpy as np
import pytest
import sounds
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from personsearch import media
from personsearch.errors import InputError

MAKERS = awkward.VIDEOS | awkward.MUTE | awkward.SOUNDS | awkward.PHOTOS | awkward.TRUNCATED


def card(number):
    """A picture with no symmetry, whose bar tells the frame's number."""
    image = np.full((96, 128, 3), (60, 90, 140), np.uint8)
    image[:32, :48], image[40:56, 80:] = (200, 140, 110), (40, 160, 60)
    image[64:, : 4 * (number + 1)] = 200
    return image


def number_of(image):
    return round((cv2.resize(image, (128, 96))[72:92, :, 0].mean(axis=0) > 130).sum() / 4) - 1


def difference(image, expected):
    return np.abs(cv2.resize(image, expected.shape[1::-1], interpolation=cv2.INTER_AREA) - expected.astype(int)).mean()


def align(samples, expected):
    """By how many seconds `samples` lags, and how alike the two then are."""
    size = len(samples) + len(expected)
    products = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(expected, size).conj(), size)
    lag = np.abs(products).argmax()
    likeness = abs(products[lag]) / np.linalg.norm(samples) / np.linalg.norm(expected)
    return ((lag + size // 2) % size - size // 2) / media.SAMPLE_RATE, likeness


CLIP = awkward.Clip([card(number) for number in range(30)], sounds.talker(3))


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward")

    @cache
    def make(name):
        MAKERS[name](CLIP, folder / name)
        return folder / name

    return make


@pytest.mark.parametrize("name", MAKERS)
def test_a_file_that_is_opened_once_gives_what_its_path_gives(made, name):
    def read(source):
        info, spans = media.probe(source), [(0, None), (1.5, None), (0, 1), (0, None)]
        return info, [
            [(each.time, each.image().tobytes()) for each in media.frames(source, 4, *span)] for span in spans
        ]

    with media.opened(made(name)) as source:
        assert read(source) == read(made(name))


@pytest.mark.parametrize("name", awkward.VIDEOS | awkward.MUTE)
def test_pictures_are_upright_and_on_time(made, name):
    info = media.probe(made(name))
    assert info.has_video and not info.is_still and not info.cut_short
    assert info.duration == pytest.approx(3, abs=0.2)
    assert info.width / info.height == pytest.approx(4 / 3, abs=0.03)
    frames = list(media.frames(made(name), rate=2, end=3))
    assert [frame.time for frame in frames] == [0, 0.5, 1, 1.5, 2, 2.5]
    for frame in frames[1:]:
        image = frame.image()
        number = number_of(image)
        # Where a container cannot hide the sound encoder's delay, the picture starts that much into the file.
        assert 10 * frame.time - number in ((0, 1) if name != "4k.mp4" else (0,))
        assert image.dtype == np.uint8 and max(image.shape) <= 640
        assert difference(image, CLIP.images[number]) < 5
        assert frame.thumbnail().shape == (36, 64)
        assert difference(cv2.cvtColor(CLIP.images[number], cv2.COLOR_RGB2GRAY), frame.thumbnail()) < (
            12 if "interlaced" in name else 5
        )


@pytest.mark.parametrize("name", awkward.VIDEOS | awkward.SOUNDS)
def test_the_speech_is_found_and_on_time(made, name):
    samples = media.sound(made(name))
    assert samples.dtype == np.float32 and media.probe(made(name)).has_audio
    lag, likeness = align(samples, CLIP.samples)
    assert abs(lag) < 0.07 and likeness > 0.95
    chunk = media.sound(made(name), 1.5, 2.5)
    lag, likeness = align(chunk, samples[24_000:40_000])
    assert len(chunk) == 16_000 and abs(lag) < 0.002 and likeness > 0.95


@pytest.mark.parametrize("name", awkward.VIDEOS)
def test_chunks_give_what_the_whole_gives(made, name):
    whole = list(media.frames(made(name), 6))
    chunks = [frame for edges in [(0, 1.2), (1.2, 2.5), (2.5, None)] for frame in media.frames(made(name), 6, *edges)]
    assert [frame.time for frame in chunks] == [frame.time for frame in whole]
    assert all(np.array_equal(a.thumbnail(), b.thumbnail()) for a, b in zip(whole, chunks, strict=True))


@pytest.mark.parametrize("name", [name for name in MAKERS if name != "4k.mp4"])
def test_previews_are_h264_with_audible_aac(made, name, tmp_path):
    info, path = media.probe(made(name)), tmp_path / "preview.mp4"
    path.write_bytes(media.preview(made(name), 0.5, 1.0))
    with av.open(str(path)) as preview:
        codecs = [stream.codec_context.name for stream in preview.streams]
        assert codecs == ["h264", "aac"][: 1 + info.has_audio] and preview.streams.video[0].pix_fmt == "yuv420p"
    if name in awkward.VIDEOS | awkward.SOUNDS:
        samples = media.sound(path)
        lag, likeness = align(samples, media.sound(made(name), 0.5, 1.0))
        assert abs(lag) < 0.01 and likeness > 0.9 and np.abs(samples).max() > 0.1
    if name in awkward.VIDEOS:
        assert number_of(next(media.frames(path)).image()) in (4, 5)


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """A video with B-frames, bursts of frames and long holds, and the numbers of the frames that it has."""
    path, kept = tmp_path_factory.mktemp("uneven") / "uneven.mp4", [0, 1, 2, 3, 4, 5, 6, 19, 20, 22, 23, 24, 25, 28, 29]
    options = {"x264-params": "bframes=3:b-adapt=0:keyint=6:open-gop=1"}
    awkward.write(CLIP, path, audio=None, keep=kept.__contains__, options=options)
    return path, kept


@given(rate=st.sampled_from([0.4, 1, 2, 3, 6, 10, 25]), start=st.floats(0, 2.9))
def test_each_tick_gets_exactly_the_frame_on_screen(uneven, rate, start):
    path, kept = uneven
    ticks = [tick / rate for tick in range(75) if start - 1e-7 <= tick / rate < 3]
    frames = list(media.frames(path, rate, start, 3))
    assert [frame.time for frame in frames] == ticks
    assert [number_of(frame.image()) for frame in frames] == [max(n for n in kept if n <= 10 * t + 0.01) for t in ticks]


def test_a_slide_show_holds_each_picture(tmp_path):
    media.write_video(tmp_path / "slides.mp4", CLIP.images[:3], 0.1, None)
    frames = list(media.frames(tmp_path / "slides.mp4", 1, 8, 100))
    assert [frame.time for frame in frames] == list(range(8, 30))
    assert [number_of(frame.image()) for frame in frames] == [0] * 2 + [1] * 10 + [2] * 10


def test_sound_files_have_no_picture_and_mute_ones_no_sound(made):
    for name in awkward.SOUNDS:
        assert not media.probe(made(name)).has_video and not list(media.frames(made(name)))
    assert not media.probe(made("no-sound.mp4")).has_audio and not len(media.sound(made("no-sound.mp4")))
    assert not media.sound(made("digital-silence.mp4")).any()


def test_a_gap_in_the_sound_stays_a_gap(tmp_path):
    with av.open(str(tmp_path / "gap.mka"), "w", "matroska") as output:
        stream = output.add_stream("pcm_s16le", 16_000, layout="mono")
        for second in (0, 2):
            frame = av.AudioFrame.from_ndarray(np.full((1, 16_000), 0.25, np.float32), "fltp", "mono")
            frame.sample_rate, frame.pts = 16_000, second * 16_000
            output.mux(stream.encode(frame))
    assert media.sound(tmp_path / "gap.mka").reshape(3, -1).mean(axis=1) == pytest.approx([0.25, 0, 0.25], abs=1e-3)


@pytest.mark.parametrize("name", awkward.PHOTOS)
def test_photos_are_upright(made, name):
    assert media.probe(made(name)) == media.MediaInfo(0, True, False, True, 128, 96)
    (frame,) = media.frames(made(name))
    assert frame.time == 0 and difference(frame.image(), CLIP.images[15]) < 3
    assert frame.image(64).shape == (48, 64, 3) and not len(media.sound(made(name)))


def test_photos_of_sixteen_bits_or_with_transparency(tmp_path):
    Image.fromarray(np.full((8, 8), 0x8000, np.uint16)).save(tmp_path / "deep.png")
    Image.new("RGBA", (8, 8)).save(tmp_path / "clear.png")
    assert (next(media.frames(tmp_path / "deep.png")).image() == 128).all()
    assert (next(media.frames(tmp_path / "clear.png")).image() == 255).all()


@pytest.mark.parametrize(("tag", "read"), [("01:02:03;04", "01:02:03;04"), ("N/A", None)])
def test_matroskas_timecode_is_read_unless_it_is_none(tmp_path, tag, read):
    awkward.write(CLIP, tmp_path / "tagged.mkv", tags={"timecode": tag})
    assert media.probe(tmp_path / "tagged.mkv").timecode == read


def test_a_title_that_is_not_utf_8_does_no_harm(tmp_path):
    path = tmp_path / "old.avi"
    awkward.write(CLIP, path, video="mpeg4", audio="pcm_s16le", tags={"title": "Cafe society"})
    path.write_bytes(path.read_bytes().replace(b"Cafe society", "Café society".encode("cp1252")))
    assert b"Caf\xe9" in path.read_bytes() and media.probe(path).has_video


def test_frame_rate_and_timecode(made):
    info = media.probe(made("studio.mxf"))
    assert (info.frame_rate, info.timecode) == (Fraction(25), "10:00:00:00")


@pytest.mark.parametrize("name", [*awkward.NAMES, os.fsdecode(b"caf\xe9.mp4")])
def test_a_name_is_only_a_name(made, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(made("clean.mp4").read_bytes())
    assert media.probe(name) == media.probe(made("clean.mp4"))
    assert len(list(media.frames(name))) == 6 and len(media.sound(name, 1, 2)) == 16_000


@pytest.mark.parametrize("name", awkward.TRUNCATED)
def test_a_truncated_file_keeps_what_decodes(made, name):
    info, frames = media.probe(made(name)), list(media.frames(made(name)))
    assert 1 < info.duration < 2.3
    assert info.cut_short or name == "cut.ts"  # a transport stream promises no length
    assert 2 <= len(frames) <= 5 and number_of(frames[1].image()) in (4, 5)
    assert align(media.sound(made(name), 0, 1), CLIP.samples[:16_000])[1] > 0.9


@pytest.mark.parametrize("name", awkward.BROKEN)
def test_a_broken_file_is_refused_with_its_cause(name, tmp_path):
    make, cause = awkward.BROKEN[name]
    make(CLIP, tmp_path / name)
    with pytest.raises(media.MediaError, match=f"{name}: .*{cause}") as refusal:
        media.probe(tmp_path / name)
    assert str(pickle.loads(pickle.dumps(refusal.value))) == str(refusal.value)  # it has to leave a worker


def test_what_is_not_a_file_is_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    for name, cause in [("pipe.mp4", "ordinary"), (".", "ordinary"), ("gone.mp4", "No such file")]:
        with pytest.raises(media.MediaError, match=cause):
            media.probe(tmp_path / name)


@given(
    name=st.sampled_from(["clean.mp4", "camcorder.MTS", "old.avi", "second-track.mkv", "flash.flv", "exif-6.png"]),
    seed=st.integers(0, 999),
)
def test_damage_anywhere_gives_a_result_or_a_media_error(made, name, seed):
    data, rng = np.fromfile(made(name), np.uint8), np.random.default_rng(seed)
    data[rng.integers(len(data), size=40)] = rng.integers(256, size=40)
    data.tofile(path := made(name).with_name("damaged"))
    try:
        end = min(media.probe(path).duration, 10)
        assert all(frame.image().ndim == 3 for frame in media.frames(path, 2, 0, end))
        assert np.isfinite(media.sound(path, 0, end)).all()
    except media.MediaError as error:
        assert error.cause


def test_a_preview_is_capped_and_refuses_an_empty_range(tmp_path):
    media.write_video(tmp_path / "long.mp4", CLIP.images[:5], 0.1, None)
    (tmp_path / "preview.mp4").write_bytes(media.preview(tmp_path / "long.mp4", 5))
    assert media.probe(tmp_path / "preview.mp4").duration == pytest.approx(media.LONGEST_PREVIEW)
    with pytest.raises(InputError, match=r"lasts 50\.0 s"):
        media.preview(tmp_path / "long.mp4", 60, 70)


def test_written_video_is_reproducible(tmp_path):
    for name in "ab":
        media.write_video(tmp_path / name, iter(CLIP.images), 10, CLIP.samples)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    assert [number_of(frame.image()) for frame in media.frames(tmp_path / "a", 10, 0, 3)] == list(range(30))
    assert align(media.sound(tmp_path / "a"), CLIP.samples) == pytest.approx((0, 1), abs=0.01)


def test_jpeg_and_wav():
    assert difference(np.array(Image.open(io.BytesIO(media.jpeg(CLIP.images[0])))), CLIP.images[0]) < 3
    with wave.open(io.BytesIO(media.wav(np.array([0, 0.5, -2], np.float32)))) as file:
        assert file.getframerate() == 16_000
        assert np.frombuffer(file.readframes(3), np.int16).tolist() == [0, 16384, -32767]
