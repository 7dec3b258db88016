"""Speaker turns at work: the BIC curve over the spectrogram of one recording, and each turn to play."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import ipywidgets
import numpy as np
import pandas as pd

import personsearch as ps
from personsearch import figures, media, voice
from personsearch.evaluation.speaker_changes import TOLERANCE, count_changes, speaker_changes
from personsearch.paths import resolved
from personsearch.progress import Progress, track
from personsearch.tables import clock
from personsearch.voice import turns
from personsearch.voice.cepstrum import BANDS, Floats, cosine_basis, mel_spectrogram
from personsearch.voice.speech import Mask

from ..clips.player import Screen
from ..common.background import Background
from ..common.download import Download
from ..common.panel import Panel, Text, row, set_visible
from ..common.plot import Plot
from ..common.table import Table

PROGRAMME = "Synthetic programme"
MOST_RECORDINGS = 500  # in the menu, longest first
WORTH_OPENING = 15.0  # seconds: a collection with nothing longer opens on the synthetic programme
SHOWN = 60  # seconds on the chart
CHUNK = 120  # seconds decoded at once


@dataclass(frozen=True)
class Recording:
    """A row for each frame of a file's sound. `truth` has the times at which the speaker changes, if they are known."""

    path: Path
    mel: Floats
    mfcc: Floats
    speech: Mask
    truth: turns.Values | None

    @classmethod
    def read(cls, path: Path, progress: Progress, truth: turns.Values | None = None) -> "Recording":
        info = media.probe(path)
        if not info.has_audio:
            raise ps.InputError(f"{path.name} has no sound.")
        count = int(info.duration / voice.HOP) + 1  # frames
        per_chunk = round(CHUNK / voice.HOP)
        mel = np.full((count, BANDS), np.nan, np.float32)
        speech = np.zeros(count, bool)
        firsts = range(0, count, per_chunk)
        for first in track(firsts, "Listening", len(firsts), progress):
            samples = media.sound(path, first * voice.HOP, first * voice.HOP + CHUNK)
            chunk = mel_spectrogram(samples)[: min(per_chunk, count - first)]
            mel[first : first + len(chunk)] = chunk
            speech[first : first + len(chunk)] = voice.speech_frames(samples)[: len(chunk)]
        mfcc = mel @ cosine_basis().T  # (frames, coefficients)
        return cls(path, mel, mfcc, speech, truth)


class TurnsView(Panel):
    """The speaker turns of `source`: a file, any recording of a collection, or else the synthetic programme.

    `turns` is the result, in seconds, once `work.wait()` has returned.

    >>> from personsearch_widgets import TurnsView
    >>> view = TurnsView(collection.source(0))
    """

    def __init__(self, source: ps.Collection | str | os.PathLike[str] | None = None) -> None:
        super().__init__()
        self.work = Background(self)
        self.summary = Text(kind="stat")
        self.score = Text()
        self.choice = ipywidgets.Dropdown(options=_recordings(source), description="Recording")
        self.window = ipywidgets.FloatSlider(turns.WINDOW, min=1, max=8, step=0.5, description="Window (s)")
        self.penalty = ipywidgets.FloatSlider(turns.PENALTY, min=0.2, max=2, step=0.05, description="Penalty λ")
        self.start = ipywidgets.SelectionSlider(options=[0], description="Show from")
        self.chart = Plot(height=340)
        self.chart.note = (
            "Paper features: MFCCs alone. The spectrogram runs from 0 Hz up to 8 kHz. Click a turn to play it."
        )
        self.table = Table(title="Turns on the chart", digits=1)
        self.player = Screen()
        self.chart.on_pick(self.guard(self.play))
        self.table.on_pick(self.guard(self.play), "Play")
        self.download = Download("Download RTTM", "turns.rttm", self.rttm)
        self._results = Panel([self.summary, self.score, self.chart, row(self.table, self.player)])
        self.children = [row(self.choice, self.download), row(self.window, self.penalty, self.start)]
        self.children += (self.work, self._results)
        self.watch([self.choice], self._open)
        self.watch([self.window, self.penalty], lambda: self.work.run(self._find))
        self.watch([self.start], self._draw)
        self._open()

    def rttm(self) -> str:
        if self.recording is None:
            raise ps.InputError("There are no turns yet.")
        return voice.rttm(self.recording.path.stem, self.turns.spans)

    def play(self, number: int) -> None:
        """Play a turn, counted from 1."""
        assert self.recording is not None
        start, end = self.turns.spans[number - 1]
        self.player.show_stretch(partial(media.preview, self.recording.path), f"Turn {number}", start, end)
        self._draw(number)

    def _open(self) -> None:
        self.recording: Recording | None = None
        set_visible(self._results, False)
        set_visible(self.start, False)
        self.work.run(self._find)

    def _read(self, progress: Progress) -> Recording:
        if self.choice.value != PROGRAMME:
            return Recording.read(self.choice.value, progress)
        programme = ps.datasets.synthetic_programme(progress=progress)
        return Recording.read(programme.path, progress, speaker_changes(programme.truth.query("heard")))

    def _find(self, progress: Progress) -> None:
        recording = self.recording or self._read(progress)
        found = voice.find_turns(recording.mfcc, recording.speech, self.window.value, self.penalty.value)
        progress("Finding turns", 1, 1)  # gives way here if the user has moved on
        if self.recording is None:
            duration = int(len(recording.mel) * voice.HOP)
            step = SHOWN // 2  # so that one view overlaps the next by half
            starts = range(0, max(1, duration - step), step)
            self.start.options = [(clock(start), start) for start in starts]
            set_visible(self.start, len(starts) > 1)
            self.download.filename = f"{recording.path.stem}.rttm"
            self.player.showing = {}
        self.turns = found
        self.recording = recording
        self._summarise(recording)
        self._draw()
        set_visible(self._results, True)

    def _summarise(self, recording: Recording) -> None:
        count = len(self.turns.spans)
        seconds = recording.speech.sum() * voice.HOP
        noun = "turn" if count == 1 else "turns"
        self.summary.value = f"{count} {noun} in {seconds:.0f} s of speech" if count else "No speech"
        self.score.value = ""
        if recording.truth is not None:
            counts = count_changes(self.turns.changes, recording.truth)
            self.score.value = (
                f"{counts.right} of the {counts.true} true changes are found within {TOLERANCE} s, "
                f"and {counts.found - counts.right} false: F is {counts.f:.2f}."
            )

    def _draw(self, playing: int | None = None) -> None:
        recording = self.recording
        if recording is None:
            return
        found = self.turns
        first = round(self.start.value / voice.HOP)
        mel = recording.mel[first : first + round(SHOWN / voice.HOP)]
        start, end = first * voice.HOP, (first + len(mel)) * voice.HOP
        spans = {number: span for number, span in enumerate(found.spans, 1) if span[0] < end and span[1] > start}
        self.chart.show(figures.bic(found, (start, end), mel, recording.truth, playing))
        rows = pd.DataFrame(spans.values(), pd.Index(spans, name="Turn"), ["From (s)", "To (s)"])
        self.table.show(rows, strong=[playing])


def _recordings(source: ps.Collection | str | os.PathLike[str] | None) -> list[tuple[str, Path | str]]:
    """The menu's entries. The first is the one that opens."""
    programme: list[tuple[str, Path | str]] = [(PROGRAMME, PROGRAMME)]
    if isinstance(source, str | os.PathLike):
        return [(Path(source).name, resolved(source)), *programme]
    if source is None or not source.has_media:
        return programme
    longest = source.recordings.query("has_audio").nlargest(MOST_RECORDINGS, "duration")
    recordings: list[tuple[str, Path | str]] = [
        (f"{file} ({clock(seconds)})", Path(path))
        for file, seconds, path in zip(longest.index, longest["duration"], longest["path"], strict=True)
    ]
    if longest["duration"].max() >= WORTH_OPENING:
        return recordings + programme
    return programme + recordings
