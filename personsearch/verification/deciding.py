"""Accept or reject every clip, knowing only which clips enrol the person.

The post-classifier needs true and false claims, and there are no labels. For true ones, each enrolment clip is put to
models made without it. For false ones, the other clips serve, less those that look true (`self_training`).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.progress import Progress
from personsearch.retrieval.descriptors import HOP
from personsearch.verification import faces, self_training, voices
from personsearch.verification.experts import Experts, Frames, Opinions, Person, Templates
from personsearch.verification.post_classifier import MODALITIES, PostClassifier, Scores

MOST_FOLDS = 8
FEWEST_OTHERS = 4


@dataclass(frozen=True, eq=False)
class Verdicts:
    """The decision on every clip, and what it rests on. Arrays are by clip id."""

    enrolled: list[int]
    person: Person
    opinions: Opinions
    held_out: Opinions
    """The true claims that the classifier learnt from."""
    classifier: PostClassifier
    scores: dict[str, Scores]
    """By modality: positive to accept, NaN without an opinion."""
    notes: list[str]
    """What limits these verdicts, in words for the user."""

    def accepted(self, modality: str = "both") -> NDArray[np.bool_]:
        """Enrolment clips are the person by definition. A clip with no opinion is rejected."""
        accepted = self.scores[modality] > 0
        accepted[self.enrolled] = True
        return accepted

    def table(self) -> pd.DataFrame:
        """By clip id: face_score, voice_score, score and accepted. The notes are in `attrs["notes"]`."""
        face, voice = self.opinions.T
        columns = {"face_score": face, "voice_score": voice, "score": self.scores["both"], "accepted": self.accepted()}
        table = pd.DataFrame(columns).rename_axis("clip")
        table.attrs["notes"] = self.notes
        return table


def verify(
    templates: Sequence[Templates],
    mfccs: Sequence[voices.Frames],
    enrol: Iterable[int],
    dimensions: int = faces.DIMENSIONS,
    progress: Progress | None = None,
) -> Verdicts:
    """Enrol a person from the clips `enrol`, with `dimensions` self-eigenfaces, and decide on every clip.

    `templates` and `mfccs` hold each clip's frames, as a collection's methods of those names give them.

    >>> from personsearch.verification import verify
    >>> own = np.flatnonzero(collection.clips["person"][:80] == collection.clips["person"][0])
    >>> verify(collection.templates()[:80], collection.mfccs()[:80], enrol=own).table().columns.tolist()
    ['face_score', 'voice_score', 'score', 'accepted']
    """
    return decide(Experts(templates, mfccs), enrol, dimensions, progress)


def decide(
    experts: Experts, enrol: Iterable[int], dimensions: int = faces.DIMENSIONS, progress: Progress | None = None
) -> Verdicts:
    """`verify` with experts that are kept, so that the background models are made once for many people.

    >>> from personsearch.verification import Experts, decide
    >>> experts = Experts(collection.templates()[:30], collection.mfccs()[:30])
    >>> [decide(experts, [clip]).enrolled for clip in (0, 1)]
    [[0], [1]]
    """
    enrolled = sorted(set(enrol))
    if not enrolled:
        raise InputError("Give at least one clip to enrol the person from.")
    if enrolled[0] < 0 or enrolled[-1] >= len(experts):
        raise InputError(f"Clips to enrol from must have ids from 0 to {len(experts) - 1}.")
    if dimensions < 0:
        raise InputError(f"The number of self-eigenfaces cannot be {dimensions}.")
    held_out = _held_out(experts, enrolled, dimensions)
    others = np.setdiff1d(np.arange(len(experts)), enrolled)
    notes = _shortages(experts, enrolled, others, held_out)
    if len(notes) == 2:
        raise InputError("Too little to verify with. " + " ".join(notes.values()))
    full = experts.enrol(enrolled, dimensions)
    person = Person(None if "face" in notes else full.face, None if "voice" in notes else full.voice)
    [opinions] = experts.opinions([person], range(len(experts)), progress)
    classifier = self_training.train(held_out, opinions[others])
    scores = {modality: classifier.score(opinions, modality) for modality in MODALITIES}

    messages = [
        f"{note} The verdicts rest on the {'voice' if name == 'face' else 'face'}." for name, note in notes.items()
    ]
    if len(enrolled) == 1:
        messages.append("One clip shows a person in one light and one room: enrol from more to find them elsewhere.")
    elif not (classifier.score(held_out) > 0).any():
        messages.append(
            "The enrolment clips are no more like each other than like the rest. They may show different people, or "
            "most of the collection may show this one: either way, few clips will be accepted."
        )
    if blind := int(np.isnan(scores["both"][others]).sum()):
        messages.append(f"Clips with nothing to compare, and so rejected: {blind}.")
    return Verdicts(enrolled, person, opinions, held_out, classifier, scores, messages)


def _held_out(experts: Experts, enrolled: list[int], dimensions: int) -> Opinions:
    """Opinions of the enrolment clips from models that have not seen them."""
    templates = _parts([experts.templates[clip] for clip in enrolled], faces.FEWEST_FRAMES)
    mfccs = _parts([experts.mfccs[clip] for clip in enrolled], voices.FEWEST_FRAMES)
    count = max(len(templates), len(mfccs))  # the shorter list is filled up with parts that have no frames
    templates += [templates[0][:0]] * (count - len(templates))
    mfccs += [mfccs[0][:0]] * (count - len(mfccs))
    folds = min(count, MOST_FOLDS)
    opinions = []
    for fold in range(folds):
        rest = [part for part in range(count) if part % folds != fold]
        person = experts.model([templates[part] for part in rest], [mfccs[part] for part in rest], dimensions)
        opinions.append(experts.judge([person], templates[fold::folds], mfccs[fold::folds])[0])
    return np.vstack(opinions)


def _parts(clips: list[Frames], fewest: int) -> list[Frames]:
    """What to hold out in turn: whole clips if the rest can do without one, or else the frames beyond the `fewest`."""
    lengths = [len(frames) for frames in clips]
    if any(length and sum(lengths) - length >= fewest for length in lengths):
        return clips
    frames = np.concatenate(clips)
    cut = max(len(frames) // 2, fewest)
    return [frames[:cut], frames[cut:]]


def _shortages(experts: Experts, enrolled: list[int], others: NDArray[np.intp], held_out: Opinions) -> dict[str, str]:
    """Why a modality cannot be used, for each that cannot."""
    frames = sum(len(experts.templates[clip]) for clip in enrolled)
    seconds = HOP * sum(len(experts.mfccs[clip]) for clip in enrolled)
    too_little = {
        "face": f"Enrolling a face takes {faces.FEWEST_FRAMES + 1} frames of it, and these clips have {frames}.",
        "voice": f"Enrolling a voice takes over {HOP * voices.FEWEST_FRAMES:.1f} s of speech, "
        f"and these clips have {seconds:.1f} s.",
    }
    notes = {}
    for name, clips, tried in zip(too_little, (experts.templates, experts.mfccs), held_out.T, strict=True):
        if np.isnan(tried).all():
            notes[name] = too_little[name]
        elif (count := sum(len(clips[clip]) > 0 for clip in others)) < FEWEST_OTHERS:
            notes[name] = (
                f"Telling a {name} from others takes {FEWEST_OTHERS} more clips with one, and there are {count}."
            )
    return notes
