"""The time that long work has left. It needs no widget, so the server's own processes can use it."""

import time


class Stopwatch:
    """Turns reports of progress into a sentence with the time remaining."""

    def __init__(self) -> None:
        self._stage, self._started, self._done_at_start = "", 0.0, 0

    def read(self, stage: str, done: int, total: int) -> str:
        if stage != self._stage or done < self._done_at_start:
            self._stage, self._started, self._done_at_start = stage, time.monotonic(), done
        sentence = f"{stage[:1].upper()}{stage[1:]}: {done:,} of {total:,}"
        if done in (self._done_at_start, total):
            return sentence
        seconds = (time.monotonic() - self._started) / (done - self._done_at_start) * (total - done)
        left = f"{max(1, seconds):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"
        return f"{sentence}, about {left} left"
