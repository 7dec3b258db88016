"""Turns one clean clip into files as people have them.

Each maker takes a `Clip` and a path, and the key under which it is listed is the file's name.
"""

import io
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

import av
import cv2
import numpy as np
from PIL import Image

from personsearch import media

RATE = 16_000
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
QUICK = {"libx264": {"preset": "superfast", "crf": "20"}, "libvpx": {"deadline": "realtime", "cpu-used": "8"}}


@dataclass(frozen=True)
class Clip:
    images: list
    samples: np.ndarray
    rate: int = 10

    @property
    def seconds(self):
        return len(self.images) / self.rate

    @classmethod
    def read(cls, path, seconds):
        images = [frame.image() for frame in media.frames(path, cls.rate, 0, seconds)]
        samples = media.sound(path, 0, seconds)
        return cls(images, np.pad(samples, (0, round(seconds * RATE) - len(samples))))


def write(
    clip,
    path,
    *,
    video="libx264",
    audio="aac",
    container=None,
    muxer=None,
    tags=(),
    fps=None,
    keep=lambda number: True,
    change=lambda image: image,
    tracks=lambda samples: [[samples]],
    sample_rate=RATE,
    late=0,
    options=None,
    prepare=lambda stream: None,
    layout="yuv420p",
    source="rgb24",
):
    """Encode `clip`. `change` alters each image, `keep` drops frames, and `tracks` lists each track's channels."""
    fps, packets = fps or clip.rate, []
    with av.open(str(path), "w", container, options=muxer) as output:
        output.metadata.update(tags)
        if video:
            pictures = output.add_stream(video, fps, QUICK.get(video, {}) | (options or {}), bit_rate=2_000_000)
            pictures.height, pictures.width = change(clip.images[0]).shape[:2]
            pictures.pix_fmt, pictures.codec_context.thread_count = layout, 1
            pictures.codec_context.gop_size = fps
            prepare(pictures)
        sounds = [np.array(channels, np.float32) for channels in tracks(clip.samples)] if audio else []
        layouts = [{1: "mono", 2: "stereo", 6: "5.1"}[len(channels)] for channels in sounds]
        streams = [output.add_stream(audio, sample_rate, layout=name) for name in layouts]
        for number in filter(keep, range(round(clip.seconds * fps) if video else 0)):
            frame = av.VideoFrame.from_ndarray(change(clip.images[number * clip.rate // fps]), source)
            frame.pts, frame.time_base = number + late * fps, Fraction(1, fps)
            packets += pictures.encode(frame)
        packets += pictures.encode(None) if video else []
        for stream, channels, name in zip(streams, sounds, layouts, strict=True):
            for first in range(0, channels.shape[1], 800):
                frame = av.AudioFrame.from_ndarray(channels[:, first : first + 800].copy(), "fltp", name)
                frame.sample_rate, frame.pts, frame.time_base = RATE, first + late * RATE, Fraction(1, RATE)
                packets += stream.encode(frame)
            packets += stream.encode(None)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))


def turned(degrees, mirrored=False):
    return partial(
        write,
        change=lambda image: np.rot90(image[:, ::-1] if mirrored else image, -degrees // 90).copy(),
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )


def resized(width, height):
    return lambda image: cv2.resize(image, (width(image.shape[1]), height(image.shape[0])))


def narrow(stream):
    stream.codec_context.sample_aspect_ratio = Fraction(2)


def combed(image):
    """Every other line comes from another moment, here one in which all has moved sideways."""
    woven = np.repeat(image, 2, axis=0).repeat(2, axis=1)
    woven[1::2] = np.roll(woven[1::2], 40, axis=1)
    return woven


def hdr(transfer):
    """The same light in BT.2100's terms, with white at 203 nits."""

    def change(image):
        nits = 203 * (image / 255) ** 2.2 @ BT709_TO_BT2020.T
        if transfer == "smpte2084":
            power = (nits / 10_000) ** (2610 / 16384)
            code = ((3424 + 77216 * power) / (4096 + 76544 * power)) ** (2523 / 32)
        else:
            scene = (nits / 1000) ** (1 / 1.2)
            logarithm = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
            code = np.where(scene <= 1 / 12, np.sqrt(3 * scene), logarithm)
        return (code * 65535).astype(np.uint16)

    options = {"x264-params": f"transfer={transfer}:colorprim=bt2020"}
    return partial(write, change=change, source="rgb48le", layout="yuv420p10le", options=options)


def four_k(clip, path):
    slow = replace(clip, images=clip.images[:: clip.rate // 2], rate=2)
    rows, columns = clip.images[0].shape[:2]
    size = resized(lambda _: 3840, lambda _: 3840 * rows // columns // 2 * 2)
    write(slow, path, change=size, options={"preset": "ultrafast"})


def size_change(clip, path):
    """Two transport streams end to end, as when a broadcast switches to a source of another size."""
    first, second = path.with_suffix(".1"), path.with_suffix(".2")
    write(clip, first, container="mpegts", audio=None, late=1, keep=lambda number: number < clip.rate)
    double = resized(lambda width: 2 * width, lambda height: 2 * height)
    write(clip, second, container="mpegts", audio=None, late=1, keep=lambda number: number >= clip.rate, change=double)
    with av.open(str(path), "w") as output, av.open(str(first)) as a, av.open(str(second)) as b:
        pictures = output.add_stream_from_template(a.streams.video[0])
        sound = output.add_stream("aac", RATE, layout="mono")
        whole = av.AudioFrame.from_ndarray(clip.samples[None], "fltp", "mono")
        whole.sample_rate, whole.pts = RATE, RATE
        packets = [packet for packet in [*a.demux(), *b.demux()] if packet.size]
        for packet in packets:
            packet.stream = pictures
        packets += sound.encode(whole) + sound.encode(None)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    first.unlink()
    second.unlink()


def black_lead_in(clip, path):
    write(replace(clip, images=[0 * image for image in clip.images[:4]] + clip.images[4:]), path)


def cover_art(clip, path):
    with av.open(str(path), "w") as output:
        sound = output.add_stream("libmp3lame", 44_100, layout="mono")
        cover = output.add_stream("mjpeg")
        (cover.height, cover.width), cover.pix_fmt = clip.images[0].shape[:2], "yuvj420p"
        cover.disposition = av.stream.Disposition.attached_pic
        whole = av.AudioFrame.from_ndarray(clip.samples[None], "fltp", "mono")
        whole.sample_rate, whole.pts = RATE, 0
        output.mux(cover.encode(av.VideoFrame.from_ndarray(clip.images[0], "rgb24")) + cover.encode(None))
        output.mux(sound.encode(whole) + sound.encode(None))


def photo(orientation):
    """Stored so that EXIF's orientation of this number puts it right."""
    stored = {
        1: lambda image: image,
        2: np.fliplr,
        3: lambda image: np.rot90(image, 2),
        6: np.rot90,
        8: lambda image: np.rot90(image, -1),
    }[orientation]

    def make(clip, path):
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(stored(clip.images[len(clip.images) // 2])).save(path, exif=exif, quality=92)

    return make


def tone(samples):
    return 0.3 * np.sin(2 * np.pi * 1000 * np.arange(len(samples)) / RATE)


def hiss(samples):
    return np.random.default_rng(0).normal(0, 0.05, len(samples))


def broadcast(**settings):
    return partial(
        write, **{"video": "mpeg2video", "fps": 25, "sample_rate": 48_000, "options": {"bf": "2"}} | settings
    )


# The same picture and sound at the same times.
VIDEOS = {
    "clean.mp4": write,
    "turned-90.mp4": turned(90),
    "turned-180.mov": turned(180),
    "turned-270.mp4": turned(270),
    "mirrored.mp4": turned(0, mirrored=True),
    "variable-rate.mkv": partial(write, keep=lambda number: number % 5 == 0 or number % 7 < 3),
    "starts-late.mp4": partial(write, late=10),
    "starts-late.mkv": partial(write, late=100),
    "starts-late.ts": partial(write, late=3600),
    "wide-pixels.mp4": partial(write, change=resized(lambda width: width // 2, int), prepare=narrow),
    "interlaced.mts": partial(
        write, container="mpegts", change=combed, layout="yuv422p", options={"x264-params": "tff=1"}
    ),
    "hdr-pq.mkv": hdr("smpte2084"),
    "hdr-hlg.mov": hdr("arib-std-b67"),
    "odd-size.mp4": partial(write, change=resized(lambda width: width + 1, lambda rows: rows - 1), layout="yuv444p"),
    "4k.mp4": four_k,
    "size-change.ts": size_change,
    "black-lead-in.mp4": black_lead_in,
    "very-quiet.mov": partial(write, audio="pcm_s24le", tracks=lambda samples: [[samples / 1000]]),
    "telephone.mp4": partial(write, sample_rate=8000),
    "surround.mp4": partial(write, tracks=lambda s: [[hiss(s), -hiss(s), s, 0 * s, tone(s), 0 * s]]),
    "right-only.mp4": partial(write, tracks=lambda samples: [[0 * samples, samples]]),
    "beside-a-tone.mp4": partial(write, tracks=lambda samples: [[tone(samples), samples]]),
    "opposite-phase.mp4": partial(write, tracks=lambda samples: [[samples, -samples]]),
    "second-track.mkv": partial(write, tracks=lambda samples: [[tone(samples)], [samples]]),
    "CAPITALS.MP4": partial(write, container="mp4", tags={"title": "No mere copy of clean.mp4"}),
    "prores.mov": partial(write, video="prores", layout="yuv422p10le", audio="pcm_s16le"),
    "no-duration.webm": partial(write, video="libvpx", audio="libopus", sample_rate=48_000, muxer={"live": "1"}),
    "old.avi": partial(write, video="mpeg4", audio="pcm_s16le"),
    "flash.flv": partial(write, video="flv", audio="libmp3lame", sample_rate=44_100),
    "dvd.mpg": broadcast(audio="mp2"),
    "camcorder.MTS": broadcast(video="libx264", audio="ac3", container="mpegts"),
    "studio.mxf": broadcast(audio="pcm_s16le", tags={"timecode": "10:00:00:00"}),
    "really-matroska.mp4": partial(write, container="matroska"),
}
MUTE = {
    "no-sound.mp4": partial(write, audio=None),
    "digital-silence.mp4": partial(write, tracks=lambda samples: [[0 * samples]]),
}
SOUNDS = {
    "sound.wav": partial(write, video=None, audio="pcm_s16le"),
    "sound.mp3": partial(write, video=None, audio="libmp3lame", sample_rate=44_100),
    "sound.m4a": partial(write, video=None),
    "sound.FLAC": partial(write, video=None, audio="flac", container="flac"),
    "sound.opus": partial(write, video=None, audio="libopus", sample_rate=48_000),
    "cover-art.mp3": cover_art,
}
PHOTOS = {f"exif-{number}.jpg": photo(number) for number in (1, 2, 3, 6, 8)} | {"exif-6.png": photo(6)}

NAMES = ["日本語 ñ.mp4", 'it\'s "quoted".mp4', "<b>x&y.mp4", "=1+1.mp4", "-y.mp4", "take:1.mp4", "pipe:0", "100%d.mp4"]


def truncated(make, share=0.6):
    def cut(clip, path):
        make(clip, path)
        path.write_bytes(path.read_bytes()[: round(share * path.stat().st_size)])

    return cut


def pointing(text):
    """A file that names a good video beside it."""

    def make(clip, path):
        write(clip, path.with_name("elsewhere.ts"))
        path.write_text(text)

    return make


def huge_video(clip, path):
    """A header that claims 16,000 pixels each way."""
    write(clip, path, video="mjpeg", layout="yuvj420p", audio=None)
    rows, columns = clip.images[0].shape[:2]
    data = path.read_bytes().replace(
        np.array([rows, columns], ">u2").tobytes(), np.array([16_000] * 2, ">u2").tobytes()
    )
    path.write_bytes(data.replace(np.array([columns, rows], "<u4").tobytes(), np.array([16_000] * 2, "<u4").tobytes()))


def huge_photo(side):
    def make(clip, path):
        data = io.BytesIO()
        Image.new("L", (33, 17)).save(data, "JPEG")
        path.write_bytes(data.getvalue().replace(b"\x00\x11\x00\x21", side.to_bytes(2) * 2))

    return make


TRUNCATED = {
    "cut.mp4": truncated(partial(write, muxer={"movflags": "faststart"})),
    "cut.mkv": truncated(write),
    "cut.avi": truncated(VIDEOS["old.avi"]),
    "cut.flv": truncated(VIDEOS["flash.flv"]),
    "cut.ts": truncated(write),
}
# Each with a word of the cause that the user is told.
BROKEN = {
    "empty.mp4": (lambda clip, path: path.touch(), "empty"),
    "text.mp4": (lambda clip, path: path.write_text("Minutes of the meeting\n" * 200), "known format"),
    "text.txt": (lambda clip, path: path.write_text("Minutes of the meeting\n" * 200), "known format"),
    "random.avi": (lambda clip, path: path.write_bytes(np.random.default_rng(0).bytes(50_000)), "known format"),
    "random.mp3": (lambda clip, path: path.write_bytes(np.random.default_rng(0).bytes(50_000)), "known format"),
    "no-contents.mp4": (truncated(write), "cut off"),
    "half.png": (truncated(photo(1)), "damaged"),
    "list.m3u8": (pointing("#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nelsewhere.ts\n#EXT-X-ENDLIST\n"), "playlist"),
    "concat.mp4": (pointing("ffconcat version 1.0\nfile elsewhere.ts\n"), "playlist"),
    "huge.avi": (huge_video, "megapixels"),
    "huge.jpg": (huge_photo(17_000), "megapixels"),
    "hugest.jpg": (huge_photo(60_000), "megapixels"),
}
