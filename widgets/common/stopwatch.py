"""The time that long work has left. It needs no widget, so the server's own processes can use it."""

import time

MINUTES_FROM = 90  # seconds; a longer wait is told in minutes


class Stopwatch:
    """Turns reports of progress into a sentence with the time remaining."""

    def __init__(self) -> None:
        self._stage = ""
        self._started = 0.0
        self._done_at_start = 0

    def read(self, stage: str, done: int, total: int) -> str:
        if stage != self._stage or done < self._done_at_start:
            self._stage = stage
            self._started = time.monotonic()
            self._done_at_start = done
        sentence = f"{stage[:1].upper()}{stage[1:]}: {done:,} of {total:,}"
        if done in (self._done_at_start, total):
            return sentence
        seconds_per_step = (time.monotonic() - self._started) / (done - self._done_at_start)
        seconds = seconds_per_step * (total - done)
        left = f"{max(1, seconds):.0f} s" if seconds < MINUTES_FROM else f"{seconds / 60:.0f} min"
        return f"{sentence}, about {left} left"
