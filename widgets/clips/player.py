"""One clip, or any stretch of its recording, with the face that is meant outlined."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import traitlets

import personsearch as ps
from personsearch.tables import clock

from ..common.assets import script, style
from ..common.panel import Interactive

Preview = Callable[[float, float], bytes]
SHORTEST_PART = 0.2  # seconds that are worth another preview


class Face(NamedTuple):
    """Where a face is, and the seconds of the recording for which that holds."""

    box: list[float]
    start: float
    end: float


def outline(collection: ps.Collection, clip: int) -> list[float] | None:
    """The clip's face as fractions of the picture, in a form that can be sent to the browser."""
    box = collection.box(clip)
    return None if box is None else [float(side) for side in box]


class Screen(Interactive):
    """A video with its caption, and controls to play it."""

    _esm, _css = script("clips/player.js"), style("clips/screen.css")
    showing = traitlets.Dict().tag(sync=True)

    _go_on: Callable[[], None] | None = None

    def show(self, video: bytes, name: str, start: float, end: float, **more: object) -> None:
        """Play `video`, which is the stretch of `name` from `start` to `end`."""
        self.showing = {}  # so that playing the same again is a change
        self.showing = {"video": video, "caption": f"{name} · {clock(start)}–{clock(end)}", **more}

    def show_stretch(self, preview: Preview, name: str, start: float, end: float, face: Face | None = None) -> None:
        """Play a stretch of any length, one `preview(start, end)` after another. The caption tells which is on."""
        from personsearch.media import LONGEST_PREVIEW

        until = min(end, start + LONGEST_PREVIEW)
        more: dict[str, object] = {}
        if face:  # outside its own clip, the face is somewhere else
            more |= {"box": face.box, "boxed": [face.start - start, face.end - start]}
        if end - until > SHORTEST_PART:
            more["goes_on"] = f", and then on to {clock(end)}"
            self._go_on = partial(self.show_stretch, preview, name, until, end, face)
        self.show(preview(start, until), name, start, until, **more)

    def _on_ended(self) -> None:
        if self._go_on and "goes_on" in self.showing:
            self._go_on()


class Player(Screen):
    """A video player for the clips of a collection.

    >>> from personsearch_widgets import Player
    >>> Player(collection).play(0, start=0.5, end=1.5)
    """

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.collection = collection

    def play(self, clip: int, start: float | None = None, end: float | None = None, outlined: bool = True) -> None:
        """Play a clip, or the range from `start` to `end` seconds of its file, with its face `outlined` or not."""
        clip = self.collection.catalogue.check_id(clip)
        [row] = self.collection.clips.loc[[clip]].to_dict("records")
        clip_start, clip_end = float(row["start"]), float(row["end"])
        start = clip_start if start is None else start
        end = clip_end if end is None else end
        box = outline(self.collection, clip) if outlined else None
        face = Face(box, clip_start, clip_end) if box else None
        self.show_stretch(partial(self.collection.preview, clip), row["file"], start, end, face)

    def play_file(self, file: str, start: float, end: float) -> None:
        """Play the range from `start` to `end` seconds of one of the collection's recordings."""
        from personsearch import media

        end = min(end, self.collection.recordings["duration"][file])
        self.show_stretch(partial(media.preview, self.collection.catalogue.recording(file)), file, start, end)
