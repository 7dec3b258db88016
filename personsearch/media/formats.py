"""Which files are read, and the checks that come before any decoder sees one."""

import mimetypes
import stat
from pathlib import Path

from personsearch.errors import InputError

# Extensions only pick files out of a folder. What a file is follows from its content.
_VIDEO = "3g2 3gp asf avi divx dv f4v flv m2t m2ts m4v mkv mod mov mp4 mpeg mpg mts mxf ogv qt rm ts vob webm wmv"
_SOUND = "aac ac3 aif aiff amr au caf flac m4a m4b mka mp2 mp3 oga ogg opus w64 wav weba wma"
_PHOTO = "avif bmp gif heic heif hif jfif jpeg jpg png tif tiff webp"
PHOTO_EXTENSIONS = frozenset(f".{name}" for name in _PHOTO.split())
EXTENSIONS = PHOTO_EXTENSIONS | {f".{name}" for name in f"{_VIDEO} {_SOUND}".split()}
_UNREAD = "3fr aa aax ape arw cr2 cr3 crw dng dsf dts exr h264 hevc jp2 jxl mpo nef nrw orf pef psd r3d raf rw2 srw wv"
_OTHER_MEDIA = {f".{name}" for name in _UNREAD.split()} | {
    extension for extension, kind in mimetypes.types_map.items() if kind.startswith(("image/", "audio/", "video/"))
}
UNREAD_EXTENSIONS = frozenset(_OTHER_MEDIA - EXTENSIONS)

# FFmpeg's readers of self-contained files. The rest include playlists and scripts, which open what they name.
DEMUXERS = "aac,ac3,aiff,amr,asf,au,avi,caf,dv,eac3,flac,flv,matroska,mov,mp3,mpeg,mpegts,mpegvideo,mxf,ogg,rm,w64,wav"
PHOTO_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "HEIF")

MAX_PIXELS = 8192 * 8192
MAX_PHOTO_PIXELS = {"JPEG": 16384 * 16384, "HEIF": 128_000_000}  # as phones take them; a JPEG is decoded small


class MediaError(InputError):
    """A file cannot be read as video, sound or a photo."""

    def __init__(self, path: str | Path, cause: str) -> None:
        super().__init__(path, cause)
        self.path, self.cause = Path(path), cause

    def __str__(self) -> str:
        return f"{self.path.name}: {self.cause}"


def check_file(path: str | Path) -> Path:
    """The absolute path of a file with something in it. FFmpeg would take a relative `a:b.mp4` for a protocol."""
    try:
        status = Path(path).stat()
    except OSError as error:
        raise MediaError(path, f"cannot be opened ({error.strerror})") from error
    if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device may never end
        raise MediaError(path, "not an ordinary file")
    if not status.st_size:
        raise MediaError(path, "the file is empty")
    return Path(path).absolute()


def check_size(path: Path, width: int, height: int, limit: int = MAX_PIXELS) -> None:
    """Refuse a picture that would take too much memory to decode."""
    if width * height > limit:
        raise too_large(path, limit)


def too_large(path: Path, limit: int = MAX_PIXELS) -> MediaError:
    """The refusal of a picture over `limit` pixels."""
    return MediaError(path, f"the picture is too large (the limit is {limit / 1e6:.0f} megapixels a frame)")
