"""Audio to the rescue: each expert by itself, the line between their opinions, and the clips that it saves."""

import math
from contextlib import suppress

import ipywidgets
import numpy as np

import personsearch as ps
from personsearch.evaluation import verification
from personsearch.figures.parts import Part, axis, histogram, line, points, rule
from personsearch.figures.verification import MOST_POINTS, boundary_line, opinion_axis
from personsearch.verification import Boundary, Experts, Person, decide, faces, voices
from personsearch.verification.post_classifier import Scores

from ..common.panel import Panel, Text, row
from ..common.pictures import Pictures
from ..common.plot import Plot
from ..inspect.enrolment import Enrolment
from ..inspect.face_frame import face_picker
from ..inspect.verification_figures import OpinionScatter, Rescues, SelfEigenfaces
from .exercise import Outcome
from .face import as_picture

FRAMES_SHOWN = 6
PEOPLE_TRIED = 7
SHARES = np.linspace(0, 1, 21)  # the voice's, in a weighted sum of the two opinions
AS_GOOD_AS_BEST = 0.002  # an equal error rate within this of the lowest passes the exercise
HISTOGRAM_BINS = 30
FACE, VOICE = 0, 1  # the columns of the opinions


def typical(enrolment: Enrolment) -> Enrolment:
    """Move `enrolment` to a typical person, and return it.

    For a few people it counts how many more clips are decided rightly with the voice, and takes the median.
    """
    if enrolment.error or not enrolment.collection.labelled:
        return enrolment
    people = [person for _, person in enrolment.person.options]
    stride = math.ceil(len(people) / PEOPLE_TRIED)
    gains = {}
    for person in people[::stride]:
        enrolment.person.value = person
        with suppress(ps.InputError):  # too few frames to enrol from
            verdicts = decide(enrolment.experts, enrolment.value, progress=lambda *_: None)
            right_by_both = np.sum(verdicts.accepted() == enrolment.truth)
            right_by_face = np.sum(verdicts.accepted("face") == enrolment.truth)
            gains[person] = right_by_both - right_by_face
    by_gain = sorted(gains, key=lambda person: gains[person])
    enrolment.person.value = by_gain[len(by_gain) // 2] if by_gain else people[0]
    return enrolment


class EnrolledLab(Panel):
    """A part of the lesson that follows one choice of person and enrolment clips."""

    def __init__(self, enrolment: Enrolment) -> None:
        super().__init__()
        self.enrolment = enrolment
        with self.reporting():
            enrolment.check()
            self.watch([enrolment, *self._build()], self._show)
            self._show()

    def _build(self) -> list[ipywidgets.Widget]:
        """Lay the lab out, and return its controls."""
        raise NotImplementedError

    def _show(self) -> None:
        raise NotImplementedError

    def _histograms(self, person: Person, column: int) -> tuple[list[Part], str]:
        """One expert's opinions of the clips not enrolled from, as histograms, and how well they separate."""
        enrolment = self.enrolment
        clips = np.setdiff1d(np.arange(len(enrolment.experts)), enrolment.value)
        opinions = enrolment.experts.opinions([person], clips.tolist(), lambda *_: None)[0, :, column]
        has_opinion = np.isfinite(opinions)
        clips, opinions = clips[has_opinion], opinions[has_opinion]
        edges = np.histogram_bin_edges(opinions, HISTOGRAM_BINS)
        truth = enrolment.truth
        if truth is None or len(set(truth[clips])) < 2:
            return [histogram(opinions, edges, "Other clips", "muted")], ""
        genuine = truth[clips]
        histograms: list[Part] = [
            histogram(opinions[~genuine], edges, "Someone else", "muted"),
            histogram(opinions[genuine], edges, "The person", "yes"),
        ]
        return histograms, f"Equal error rate for this person: {verification.equal_error_rate(opinions, genuine):.1%}"


class FaceExpert(EnrolledLab):
    """Any clip's frames, as the enrolled person's self-eigenfaces rebuild them."""

    def _build(self) -> list[ipywidgets.Widget]:
        enrolment = self.enrolment
        candidates = enrolment.collection.clips["has_face"]
        if enrolment.truth is not None:
            candidates = candidates & enrolment.truth
        not_enrolled = np.setdiff1d(np.flatnonzero(candidates), enrolment.value)
        self.picker = face_picker(enrolment.collection, int(not_enrolled[0]) if len(not_enrolled) else None)
        self.dimensions = ipywidgets.IntSlider(faces.DIMENSIONS, max=40, description="Self-eigenfaces")
        self.model = SelfEigenfaces()
        self.frames = Pictures(title="The clip's frames, above what the person's model makes of them", height=176)
        self.chart = Plot("The face's opinion of every other clip", axis("Opinion"), axis("Share"), height=170)
        self.children = [self.dimensions, self.model, self.picker, row(self.frames, self.chart)]
        return [self.picker, self.dimensions]

    def _show(self) -> None:
        experts = self.enrolment.experts
        clips = self.enrolment.value
        model = experts.model([experts.templates[clip] for clip in clips], [], self.dimensions.value).face
        self.model.show(experts, clips, model)
        if model is None:
            raise ps.InputError("These enrolment clips have too few frames of a face. Enrol from more.")
        frames = faces.vectors(experts.templates[self.picker.value])
        if not len(frames):
            raise ps.InputError(f"The face of clip {self.picker.value} has no template. Choose another.")
        fits = faces.confidence(frames, model, experts.mean_face)
        shown = frames[:FRAMES_SHOWN]
        pairs = [np.vstack([as_picture(frame), as_picture(model.reconstruct(frame))]) for frame in shown]
        self.frames.show(pairs, [f"{fit:.2f}" for fit in fits])
        self.frames.note = f"The median, and so the clip's opinion, is {np.median(fits):.2f}."
        histograms, note = self._histograms(Person(model, None), FACE)
        self.chart.draw(*histograms, rule(x=float(np.median(fits)), colour="face", text="this clip"), note=note)


class VoiceExpert(EnrolledLab):
    """The background model's means, drawn towards the person's speech."""

    def _build(self) -> list[ipywidgets.Widget]:
        self.relevance = ipywidgets.SelectionSlider(options=[1, 2, 4, 8, 16, 32, 64, 256], value=16)
        self.relevance.description = "Relevance r"
        self.means = Plot("The Gaussians' means", axis("MFCC 1"), axis("MFCC 2"), height=300)
        self.chart = Plot("The voice's opinion of every other clip", axis("Opinion"), axis("Share"), height=300)
        self.children = [self.relevance, row(self.means, self.chart)]
        return [self.relevance]

    def _show(self) -> None:
        experts = self.enrolment.experts
        speech = np.vstack([voices.features(experts.mfccs[clip]) for clip in self.enrolment.value])
        if len(speech) < voices.FEWEST_FRAMES:
            raise ps.InputError("These enrolment clips have too little speech. Enrol from more.")
        anybody = experts.background_voice
        person = voices.adapt(anybody, speech, self.relevance.value)
        old, new = anybody.means, person.means  # (Gaussians, dimensions)
        some = speech[:: _stride(len(speech))]
        steps = np.stack([old, new, np.full_like(new, np.nan)], axis=1).reshape(-1, new.shape[1])  # NaN lifts the pen
        self.means.draw(
            points(some[:, 0], some[:, 1], "The person's frames", "muted", size=3.2, opacity=0.4),
            line(steps[:, 0], steps[:, 1], colour="voice", mode="lines", line_width=1.2),
            points(old[:, 0], old[:, 1], "Anybody", "text", symbol="circle-open", size=6),
            points(new[:, 0], new[:, 1], "Adapted", "voice", size=7),
            note=f"Two of {speech.shape[1]} dimensions; {len(speech):,} frames of speech.",
        )
        histograms, note = self._histograms(Person(None, person), VOICE)
        self.chart.draw(*histograms, note=note)


class VoiceWeight(Panel):
    """Everybody's claims, under a weighted sum of the two opinions."""

    def __init__(self, collection: ps.Collection) -> None:
        super().__init__()
        self.share = ipywidgets.FloatSlider(0, max=1, step=SHARES[1], description="Voice's share", readout_format=".0%")
        self.summary = Text(kind="stat")
        self.plane = Plot("Every claim", height=320)
        self.curve = Plot("Equal error rate", axis("Voice's share"), height=320)
        self.rates: list[float] = []
        with self.reporting():
            trials = verification.trials(collection, splits=1, progress=lambda *_: None).dropna()
            self._opinions = trials[["face", "voice"]].to_numpy()  # (claims, 2)
            self._genuine = trials["genuine"].to_numpy()
            if len(set(self._genuine)) < 2:
                raise ps.InputError("This needs people whose clips have both a face and a voice.")
            self._learnt = verification.equal_error_rate(trials["both"], self._genuine)
            self.rates = [verification.equal_error_rate(self._scores(share), self._genuine) for share in SHARES]
            self.watch([self.share], self._show)
            self.children = [row(self.share, self.summary), row(self.plane, self.curve)]
            self._show()

    @property
    def rate(self) -> float:
        """The equal error rate at the chosen share."""
        return float(np.interp(self.share.value, SHARES, self.rates))

    def _scores(self, share: float) -> Scores:
        return np.asarray(self._opinions @ [1 - share, share], np.float64)

    def _show(self) -> None:
        share = self.share.value
        genuine = self._genuine
        x = opinion_axis("Voice's score", self._opinions[:, VOICE])
        y = opinion_axis("Face's score", self._opinions[:, FACE])
        # At this threshold, the share of false claims that pass is the equal error rate.
        threshold = np.quantile(self._scores(share)[~genuine], 1 - self.rate)
        false = self._opinions[~genuine]
        false = false[:: _stride(len(false))]
        true = self._opinions[genuine]
        true = true[:: _stride(len(true))]
        self.plane.draw(
            points(false[:, VOICE], false[:, FACE], "False claims", "muted", size=4, opacity=0.5),
            points(true[:, VOICE], true[:, FACE], "True claims", "yes", symbol="diamond"),
            boundary_line(Boundary(np.array([1 - share, share]), -float(threshold)), x, y, "Your line"),
            x=x,
            y=y,
            note="Each opinion is scaled so that true claims lie near 1 and false ones near −1.",
        )
        self.curve.draw(
            line(SHARES, self.rates, "A weighted sum", "both", mode="lines"),
            rule(y=self._learnt, label="Least squares, trained on other people"),
            points([share], [self.rate], colour="both", size=12),
            y=axis("", (0, 1.1 * max(*self.rates, self._learnt, 0.01))),
        )
        self.summary.value = f"Equal error rate {self.rate:.1%}"

    def is_best(self) -> Outcome:
        """Whether the chosen share errs about as little as any."""
        if not self.rates:
            raise ps.InputError(self.error)
        if self.rate > min(self.rates) + AS_GOOD_AS_BEST:
            return False, f"Yours is {self.rate:.1%}, and another share gets {min(self.rates):.1%}."
        return True, f"{self.rate:.1%}, against {self.rates[0]:.1%} by face alone and {self.rates[-1]:.1%} by voice."


class PoorCamera(EnrolledLab):
    """The verdicts as the picture gets worse and the sound stays."""

    def _build(self) -> list[ipywidgets.Widget]:
        self.noise = ipywidgets.IntSlider(0, max=60, step=5, description="Noise on every face", continuous_update=False)
        self.scatter = OpinionScatter(self.enrolment.collection)
        self.rescues = Rescues(self.enrolment.collection)
        self.children = [self.noise, self.scatter, self.rescues]
        return [self.noise]

    def _show(self) -> None:
        clean = self.enrolment.experts
        rng = np.random.default_rng(0)
        noisy = [np.clip(rng.normal(frames, self.noise.value), 0, 255).astype(np.uint8) for frames in clean.templates]
        experts = Experts(noisy, clean.mfccs)
        if any(map(len, clean.mfccs)):
            experts.background_voice = clean.background_voice  # the sound is the same, and this takes the longest
        self.verdicts = decide(experts, self.enrolment.value)
        self.scatter.show(self.verdicts, self.enrolment.truth)
        self.rescues.show(self.verdicts, self.enrolment.truth)


def _stride(count: int) -> int:
    """The step that thins `count` points to as many as a chart takes."""
    return count // MOST_POINTS + 1
