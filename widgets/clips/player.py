"""One clip, or any stretch of its recording, with the face that is meant outlined."""

import traitlets

import personsearch as ps
from personsearch.tables import clock

from ..common.assets import script, style
from ..common.panel import Interactive


def outline(collection: ps.Collection, clip: int) -> list[float] | None:
    """The clip's face as fractions of the picture, in a form that can be sent to the browser."""
    box = collection.box(clip)
    return None if box is None else [float(side) for side in box]


class Screen(Interactive):
    """A video with its caption, and controls to play it."""

    _esm, _css = script("clips/player.js"), style("clips/screen.css")
    showing = traitlets.Dict().tag(sync=True)

    def show(self, video: bytes, name: str, start: float, end: float, **face: object) -> None:
        """Play `video`, which is the stretch of `name` from `start` to `end`."""
        self.showing = {}  # so that playing the same again is a change
        self.showing = {"video": video, "caption": f"{name} · {clock(start)}–{clock(end)}", **face}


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
        video = self.collection.preview(clip, start, end)
        box = outline(self.collection, clip) if outlined else None
        boxed = [clip_start - start, clip_end - start]  # outside its own clip, the face is somewhere else
        self.show(video, row["file"], start, end, box=box, boxed=boxed)

    def play_file(self, file: str, start: float, end: float) -> None:
        """Play the range from `start` to `end` seconds of one of the collection's recordings."""
        from personsearch import media

        self.show(media.preview(self.collection.catalogue.recording(file), start, end), file, start, end)
