"""From sound to a voice vector: a whole clip under rising noise, and one frame of it step by step."""

import math
from collections.abc import Callable

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch import media, voice
from personsearch.figures.parts import Part, axis, bars, heatmap, line, points, shade
from personsearch.retrieval import minkowski
from personsearch.voice import cepstrum
from personsearch.voice.cepstrum import BANDS, COEFFICIENTS, FRAME, HOP, RATE, Floats

from ..clips.grid import ClipGrid
from ..clips.picker import ClipPicker
from ..common.background import Background
from ..common.panel import Panel, Text, row
from ..common.plot import Plot
from .exercise import Outcome
from .explore import ONE_AT_A_TIME
from .material import Material

LONGEST = 8.0  # seconds of a clip that are shown
PAGE = 8
NOISE_LEVELS = [("none", math.inf), *((f"−{ratio} dB" if ratio else "0 dB", ratio) for ratio in range(40, -1, -5))]
FREQUENCIES = np.fft.rfftfreq(FRAME, 1 / RATE)
LEAD_IN = 0.3  # seconds that are shown before a long clip's first speech
PLAYED_PEAK = 0.5  # of full scale
LEAST_PEAK = 1e-9  # so that silence is not divided by zero
WAVE_BLOCK = 80  # samples, or 5 ms, that are drawn as one stroke of the waveform
MEL_RANGE = 70  # dB below the loudest level that the spectrogram's colours cover


class Sound(ipywidgets.Audio):  # type: ignore[misc]
    """Silent at first; from then on it plays whatever it is given."""

    value: bytes

    def __init__(self) -> None:
        super().__init__(format="wav", autoplay=False, loop=False, layout={"flex": "0 1 300px", "height": "36px"})
        self.value = self._silence = media.wav(np.zeros(RATE // 10, np.float32))  # a browser fails on no bytes

    def load(self, samples: Floats) -> None:
        with self.hold_sync():
            self.autoplay = self.value != self._silence
            peak = max(np.abs(samples).max(), LEAST_PEAK)
            self.value = media.wav(samples * np.float32(PLAYED_PEAK / peak))


class SoundLab(Panel):
    """A lesson that works on the sound of one clip."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.collection = collection
        self.sound = Sound()
        self.work = Background(self)

    def _once_shown(self, start: Callable[[], object], *handlers: tuple[ipywidgets.Widget, Callable[[], None]]) -> None:
        """`start` loads librosa, for which a page's first paint must not wait. The controls work from then on."""
        before = [control.value for control, _ in handlers]

        def job(_progress: object) -> None:
            with ONE_AT_A_TIME:
                try:
                    start()
                finally:  # after a fault, another clip may still do
                    for control, handler in handlers:
                        self.watch([control], handler)
                for (control, handler), value in zip(handlers, before, strict=True):
                    if control.value != value:  # moved in the meantime
                        handler()

        self.work.run(job)

    def _voices(self) -> list[int]:
        voices: list[int] = np.flatnonzero(self.collection.clips["has_voice"]).tolist()
        if not voices:
            raise ps.InputError("No clip of this collection has a voice.")
        return voices

    def _read(self, clip: int) -> Floats:
        """The clip's sound, from just before its first speech if it is long."""
        path = self.collection.source(clip)
        clips = self.collection.clips
        start, end = float(clips["start"][clip]), float(clips["end"][clip])
        if end - start > LONGEST:
            first_speech = self.collection.extent(clip, "voice")[0]
            start = float(np.clip(first_speech - LEAD_IN, start, end - LONGEST))
        return media.sound(path, start, min(end, start + LONGEST))


class OneFrame(SoundLab):
    """One frame on its way to the MFCCs, and the sound of what they keep: `whisper(mfcc)` gives its samples."""

    def __init__(self, collection: ps.Collection, whisper: Callable[[Floats], Floats]) -> None:
        super().__init__(collection)
        self._whisper = whisper
        self.moment = ipywidgets.FloatSlider(min=0, step=HOP, description="Moment (s)")
        self.kept = ipywidgets.IntSlider(COEFFICIENTS, min=1, max=COEFFICIENTS, description="Coefficients")
        self.kept.continuous_update = False  # each change plays a sound
        self.frame = Plot("1. Cut out and fade", axis("Milliseconds"), axis(ticks=[]), height=200)
        self.spectrum = Plot("2. Power spectrum", axis("Hz"), axis("dB"), height=200)
        self.bands = Plot("3. Mel bands", y=axis("dB"), height=200)
        self.coefficients = Plot("4. Cosine transform", axis("Coefficient", dtick=1), axis(), height=200)
        with self.reporting():
            self.picker = ClipPicker(collection, ids=self._voices())
            handlers = (self.picker, self._open), (self.moment, self._show), (self.kept, self._rebuild)
            self._once_shown(self._open, *handlers)
            controls = row(self.moment, self.kept, self.sound)
            charts = row(self.frame, self.spectrum), row(self.bands, self.coefficients)
            self.children = [self.picker, controls, *charts, self.work]

    def _open(self) -> None:
        samples = self._read(self.picker.value)
        samples = samples / np.abs(samples).max()
        self.frames = cepstrum.split_frames(samples)
        self.steps = voice.mfcc_steps(samples)
        self.moment.max = (len(self.frames) - 1) * HOP
        self.moment.value = self.steps.power.sum(axis=1).argmax() * HOP  # the loudest frame is a vowel
        self._rebuild()

    def _rebuild(self) -> None:
        self.sound.load(self._whisper(self.steps.mfcc[:, : self.kept.value]))
        self._show()

    def _show(self) -> None:
        frame = round(self.moment.value / HOP)
        kept = self.kept.value
        steps = self.steps
        milliseconds = 1000 * np.arange(FRAME) / RATE
        self.frame.draw(
            line(milliseconds, self.frames[frame], "The sound", "muted", line_width=0.8),
            line(milliseconds, steps.windowed[frame], "Under the Hamming window", "voice", line_width=1.4),
        )
        self.spectrum.draw(
            line(FREQUENCIES, cepstrum.decibels(steps.power[frame]), colour="voice", line_width=1.2),
            note="In a vowel, the fine ripple is the pitch, and the broad hills are the shape of the mouth.",
        )
        mfcc = steps.mfcc[frame]
        bands = np.arange(BANDS)
        outline = mfcc[:kept] @ cepstrum.cosine_basis(kept)  # (bands,)
        noun = "coefficients" if kept > 1 else "coefficient"
        self.bands.draw(
            points(bands, steps.mel[frame], f"{BANDS} levels", "voice"),
            line(bands, outline, f"Rebuilt from {kept} {noun}", "text"),
            x=_band_axis(),
        )
        numbers = np.arange(1, COEFFICIENTS)
        self.coefficients.draw(
            bars(numbers[: kept - 1], mfcc[1:kept], colour="voice", width=0.7),
            bars(numbers[kept - 1 :], mfcc[kept:], colour="muted", width=0.7),
            note=f"Coefficient 0, the loudness, is {mfcc[0]:.0f}.",
        )


class VoiceLab(SoundLab):
    """A clip `with_noise(samples, dB)`, from its waveform to the voices nearest to it. `nearest` are their ids."""

    def __init__(self, collection: ps.Collection, with_noise: Callable[[Floats, float], Floats]) -> None:
        super().__init__(collection)
        self._with_noise = with_noise
        self.noise = ipywidgets.SelectionSlider(options=NOISE_LEVELS, description="Noise", continuous_update=False)
        self.wave = Plot("1. Find the speech", y=axis(ticks=[]), height=170)
        self.mel = Plot("2. Mel levels of every frame", height=170)
        self.mfcc = Plot("3. MFCCs of the speech", y=axis("Coefficient", dtick=1), height=170)
        self.bars = Plot("4. Their mean: the voice vector", axis("Coefficient", dtick=1), axis(), height=170)
        self.grid = ClipGrid(collection, size=104, label="The nearest voices")
        self.summary = Text(kind="stat")
        self.nearest: list[int] = []
        with self.reporting():
            self.material = Material(collection)
            self.picker = ClipPicker(collection, ids=self._voices())
            self._once_shown(self._show, (self.picker, self._show), (self.noise, self._show))
            charts = [row(self.wave, self.mel), row(self.mfcc, self.bars)]
            self.children = [self.picker, row(self.noise, self.sound), *charts, self.summary, self.grid, self.work]

    def _show(self) -> None:
        clip = self.picker.value
        samples = self._with_noise(self._read(clip), self.noise.value)
        steps = voice.mfcc_steps(samples)
        speech = voice.speech_frames(samples)
        self.sound.load(samples)
        self._draw_sound(samples, steps, speech)
        numbers = np.arange(1, COEFFICIENTS)
        clean = bars(numbers, self._stored[clip], "In the index", "muted")
        if not speech.any():
            self.nearest = []
            self.summary.value = "No speech is left to describe"
            self.bars.draw(clean)
            return self.grid.show([])
        vector = self._vector(steps.mfcc[speech])
        self.bars.draw(clean, bars(numbers, vector, "As heard now", "voice"))
        order = self._ranking(vector)
        self.nearest = order[:PAGE]
        same = self.material.others(clip)
        captions = ["the same person" if same[other] else f"clip {other}" for other in self.nearest]
        if clip in self.nearest:
            captions[self.nearest.index(clip)] = "the clip itself"
        self.grid.show(self.nearest, captions)
        self.summary.value = f"Among {len(order):,} voices, its clean self comes in place {order.index(clip) + 1}"

    @property
    def _stored(self) -> Floats:
        return np.asarray(self.collection.paper.space().modalities["voice"].values, np.float32)

    def _vector(self, mfcc: Floats) -> Floats:
        return np.asarray(self.collection.paper.example(None, mfcc.mean(axis=0)).voice, np.float32)

    def _ranking(self, vector: Floats) -> list[int]:
        """The voices, nearest first. Clips that share a speaker turn tie, and the chosen clip wins a tie."""
        distances = minkowski(self._stored, vector)
        is_other_clip = np.arange(len(distances)) != self.picker.value
        order = np.lexsort((is_other_clip, distances))  # by the last key first
        return [int(clip) for clip in order[: np.isfinite(distances).sum()]]

    def _draw_sound(self, samples: Floats, steps: voice.MfccSteps, speech: voice.speech.Mask) -> None:
        extent = (0.0, len(speech) * HOP)
        seconds = axis("Seconds", extent)
        block_count = len(samples) // WAVE_BLOCK
        blocks = samples[: block_count * WAVE_BLOCK].reshape(-1, WAVE_BLOCK)
        times = np.arange(block_count) * WAVE_BLOCK / RATE
        peaks = np.abs(blocks).max(axis=1)
        speech_edges = np.flatnonzero(np.diff(speech, prepend=False, append=False))
        runs = speech_edges.reshape(-1, 2) * HOP  # (runs, 2): from and to, in seconds
        self.wave.draw(
            *[shade(tuple(run), None, "" if place else "Speech", "voice") for place, run in enumerate(runs)],
            line(times.repeat(2), np.column_stack([peaks, -peaks]), colour="text", line_width=0.7),
            x=seconds,
        )
        loudest = float(steps.mel.max())
        self.mel.draw(
            heatmap(steps.mel.T, extent, (-0.5, BANDS - 0.5), "dB", "heat", (loudest - MEL_RANGE, loudest)),
            x=seconds,
            y=_band_axis(),
        )
        spoken = np.where(speech, steps.mfcc[:, 1:].T, np.nan)
        rows = (0.5, COEFFICIENTS - 0.5)
        self.mfcc.draw(heatmap(spoken, extent, rows, "Value", "diverging", range=(-40, 40)), x=seconds)

    def lost_itself(self) -> Outcome:
        """Whether the noisy clip's nearest voice is another than its own clean one."""
        if self.error:
            return False, self.error
        if not self.nearest:
            return False, "That is so much noise that no speech is found. Use a little less."
        if self.nearest[0] == self.picker.value:
            return False, "The clip still finds itself first. Add more noise."
        if not self._finds_itself_without_noise():
            return False, "This clip does not find itself first even without noise. Choose another."
        return True, f"The words and the speaker are the same, and yet clip {self.nearest[0]} is nearer."

    def _finds_itself_without_noise(self) -> bool:
        clean = self._read(self.picker.value)  # may be only a part of the turn that the index describes
        speech = voice.speech_frames(clean)
        if not speech.any():
            return False
        vector = self._vector(voice.mfcc(clean)[speech])
        return bool(self._ranking(vector)[0] == self.picker.value)


def _band_axis() -> Part:
    """Mel bands by number, marked with their frequencies."""
    centres = cepstrum.mel_edges()[1:-1]
    marks = {float(np.interp(hertz, centres, np.arange(BANDS))): f"{hertz:,}" for hertz in (250, 1000, 2000, 4000)}
    return axis("Hz", ticks=marks)
