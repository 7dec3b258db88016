"""Long work in a thread, so that a page answers meanwhile and a new request can cancel the old."""

import threading
import time
from collections.abc import Callable

import traitlets

from personsearch.figures import parts
from personsearch.progress import Progress

from .assets import script, style
from .panel import Interactive, Panel
from .stopwatch import Stopwatch

Job = Callable[[Progress], object]
REPORT_EVERY = 0.15  # seconds


class Cancelled(BaseException):
    """Raised in a job that is no longer wanted. It is no Exception, so nothing on the way takes it for a fault."""


class Background(Interactive):
    """A progress bar that runs one job at a time. A job is cancelled at its next report of progress.

    Nothing runs until the bar is on a page, or `wait` is called: Voilà loses what is sent while the page is loading.
    """

    _esm, _css = script("common/background.js"), style("common/background.css")
    status = traitlets.Dict({"text": "", "share": 0.0, "state": "idle"}).tag(sync=True)

    def __init__(self, panel: Panel) -> None:
        super().__init__()
        self._panel = panel
        self._live = False  # whether jobs may run yet
        self._job: Job | None = None
        self._wanted: threading.Thread | None = None  # any other thread cancels itself
        self._turn = threading.Lock()

    def run(self, job: Job) -> None:
        """Cancel what is running, and call `job(progress)` once it has ended. Errors go to the panel's banner."""
        self._job = job
        if self._live:
            self._wanted = thread = threading.Thread(target=self._work, args=[job], daemon=True)
            thread.start()

    def wait(self) -> None:
        """Return when the last job has ended: for scripts and tests."""
        self._on_ready()
        thread = self._wanted
        if thread is not None:
            thread.join()
        with self._turn:  # a stopped job may still be on its way out
            return

    def _work(self, job: Job) -> None:
        stopwatch = Stopwatch()
        reported = time.monotonic()

        def progress(stage: str, done: int, total: int) -> None:
            nonlocal reported
            if self._wanted is not threading.current_thread():
                raise Cancelled
            text = stopwatch.read(stage, done, total)
            if time.monotonic() - reported > REPORT_EVERY:
                reported = time.monotonic()
                self._show("busy", text, done / max(total, 1))

        with self._turn:
            try:
                progress("Starting", 0, 1)
                self._show("busy")
                with self._panel.reporting():
                    job(progress)
                self._show("idle")
            except Cancelled:
                if self._wanted is None:
                    self._show("stopped", "Stopped. What is shown may be incomplete.")

    def _show(self, state: str, text: str = "", share: float = 0) -> None:
        self.status = {"state": state, "text": text, "share": share}

    def _on_ready(self) -> None:
        if not self._live:
            self._live = True
            parts.figure(parts.line([0], [0]))  # loading plotly while a job loads scikit-learn can deadlock
            self._on_resume()

    def _on_resume(self) -> None:
        if self._job is not None:
            self.run(self._job)

    def _on_stop(self) -> None:
        self._wanted = None
