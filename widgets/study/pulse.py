"""A page that looks for news by itself."""

from collections.abc import Callable

from ..common.assets import script
from ..common.panel import Interactive


class Pulse(Interactive):
    """Calls `beat()` every two seconds while it is on a page. The browser keeps the time, so no thread is needed."""

    _esm = script("study/pulse.js")

    def __init__(self, beat: Callable[[], object]) -> None:
        super().__init__()
        self._beat = beat

    def _on_beat(self) -> None:
        try:
            self._beat()
        finally:
            self.send({})
