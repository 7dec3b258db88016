"""Pictures and sound out of files, and previews back in: the only package that knows PyAV.

Pictures are RGB uint8, upright, with square pixels. Sound is mono float32 at 16 kHz. Times are seconds from the start
of the file, on one clock for picture and sound.
"""

from personsearch.media.audio import SAMPLE_RATE, sound
from personsearch.media.encode import LONGEST_PREVIEW, jpeg, preview, wav, write_video
from personsearch.media.formats import EXTENSIONS, MAX_PIXELS, PHOTO_EXTENSIONS, MediaError
from personsearch.media.info import MediaInfo, probe
from personsearch.media.montage import Shape, Stretch, montage
from personsearch.media.picture import Frame
from personsearch.media.source import Source, opened
from personsearch.media.subtitles import SUBTITLE_EXTENSIONS, Line, read_subtitles, subtitles_inside
from personsearch.media.video import frames, later_pictures

__all__ = [
    "EXTENSIONS",
    "LONGEST_PREVIEW",
    "MAX_PIXELS",
    "PHOTO_EXTENSIONS",
    "SAMPLE_RATE",
    "SUBTITLE_EXTENSIONS",
    "Frame",
    "Line",
    "MediaError",
    "MediaInfo",
    "Shape",
    "Source",
    "Stretch",
    "frames",
    "jpeg",
    "later_pictures",
    "montage",
    "opened",
    "preview",
    "probe",
    "read_subtitles",
    "sound",
    "subtitles_inside",
    "wav",
    "write_video",
]
