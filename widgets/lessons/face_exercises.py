"""The exercises of the lessons on eigenfaces and on verification, where no cell gives them away."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from personsearch.errors import InputError
from personsearch.face import template
from personsearch.face.eigenfaces import Vectors

from .exercise import Choice, Code, Number, Outcome, Task

if TYPE_CHECKING:
    from .face import EigenfaceLab, FacePipeline
    from .rescue import VoiceWeight


def stretch_by_hand() -> Number:
    stretched = float(template.stretch([[40, 70, 160]], (1, 3))[0, 1])
    return Number(
        "A block's darkest pixel is 40 and its brightest 160. What does a pixel of 70 become?",
        stretched,
        hint="The darkest becomes 0 and the brightest 1.",
        solution=f"(70 − 40) / (160 − 40) = {stretched:g}. With half the light it is (35 − 20) / (80 − 20): the same.",
    )


def fool_it(pipeline: "FacePipeline") -> Task:
    return Task(
        "Disturb the frame so that a face is still found, but its own clip is no longer the nearest.",
        pipeline.fooled,
        "Choose the block 'whole' and turn the side light right up, or cover an eye and add noise. Small blocks remove "
        "uneven light, but they stretch the noise on a smooth cheek to full contrast.",
    )


def half_the_variance(lab: "EigenfaceLab") -> Number:
    def needed() -> int:
        if lab.error:
            raise InputError(lab.error)
        return int(np.searchsorted(lab.shares, 0.5)) + 1

    return Number(
        "How many eigenfaces does it take to hold half of this collection's variance?",
        needed,
        tolerance=1,
        hint="Move 'Eigenfaces kept' and read the chart.",
        solution="Raise 'Eigenfaces kept' until the chart says 50%. Then see how few of them AP needs.",
    )


def write_rebuild(rebuild: Callable[..., Vectors]) -> Code:
    return Code(
        "Make the function rebuild a face from the mean and the eigenfaces, which are the rows of a matrix.",
        rebuild,
        _rebuilds,
        "def rebuild(face, mean, eigenfaces):\n"
        "    weights = eigenfaces @ (face - mean)\n"
        "    return mean + weights @ eigenfaces",
    )


def _rebuilds(rebuild: Callable[..., Vectors]) -> Outcome:
    mean, eigenfaces = np.array([1.0, 2.0, 3.0]), np.array([[0.6, 0.8, 0.0], [0.0, 0.0, 1.0]])
    within, across = mean + np.array([5.0, 2.0]) @ eigenfaces, np.array([0.8, -0.6, 0.0])
    cases = [
        (mean, mean, "The mean face should come back unchanged. Subtract it first, and add it again last."),
        (within, within, "A face that is the mean plus some eigenfaces should come back unchanged."),
        (within + across, within, "What lies along no eigenface should be lost."),
    ]
    for face, expected, complaint in cases:
        given = np.asarray(rebuild(face.copy(), mean.copy(), eigenfaces.copy()))
        if given.shape != expected.shape:
            return False, f"Return one value for each pixel. For 3 pixels, the shape was {given.shape}."
        if not np.allclose(given, expected):
            return False, complaint
    return True, "The distance from a face to this is the reconstruction error, on which verification rests."


def why_the_median() -> Choice:
    answer = "A few bad frames cannot move it far"
    return Choice(
        "Why is a clip's opinion the median over its frames?",
        {
            "It is always higher than the mean": "It can lie on either side of the mean.",
            answer: "A blink, a turn or a misplaced pupil gives a huge error. The median only needs half of the "
            "frames to be good.",
            "It picks the frame that fits best": "That is the maximum, which one lucky frame of a stranger would win.",
        },
        answer,
    )


def adapt_by_hand() -> Number:
    frames, relevance, mean = 48, 16, 2.0
    moved = frames * mean / (frames + relevance)
    return Number(
        f"A Gaussian's mean is 0. It accounts for {frames} of the person's frames, whose mean is {mean:g}. Where does "
        f"it move at r = {relevance}?",
        moved,
        hint="The old mean counts as r frames.",
        solution=f"({frames} × {mean:g} + {relevance} × 0) / ({frames} + {relevance}) = {moved:g}. A Gaussian that "
        "accounts for none of the person's frames stays where it was, and so adds nothing to the ratio.",
    )


def beat_both(lab: "VoiceWeight") -> Task:
    return Task(
        "Find a share for the voice at which the equal error rate is lowest.",
        lab.is_best,
        "Follow the curve to its lowest point. The weaker expert helps because it errs on other clips than the "
        "stronger one. You chose the share on the trials that score it, which flatters you; least squares did not.",
    )


def reject_everybody() -> Number:
    clips, own = 240, 10
    accuracy = 100 * (clips - own) / clips
    return Number(
        f"Of {clips} clips, {own} show the person. What percentage does a system get right if it rejects every clip?",
        accuracy,
        tolerance=0.5,
        hint="It is right about every clip of somebody else.",
        solution=f"{clips - own} / {clips} = {accuracy:.1f}%, without finding anyone. Its balanced accuracy, the mean "
        "over true and false claims, is 50%.",
    )
