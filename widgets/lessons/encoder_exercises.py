"""The exercises of the lesson on modern encoders."""

import math

from .exercise import Choice, Number, Task
from .training import TrainingLab


def half_of_the_gain(lab: TrainingLab) -> Task:
    return Task(
        "Set the slider to the fewest training people who give at least half of the best gain in AP.",
        lab.most_of_the_gain,
        "Take the height halfway between the curve's start and its top, and find the first point that reaches it. "
        "What a room does to one person it does to the next, which is why other people's clips help at all.",
    )


def distance_from_cosine(cosine: float = 0.5) -> Number:
    distance = math.sqrt(2 - 2 * cosine)
    return Number(
        f"Two vectors of length 1 have a cosine of {cosine:g}. How far apart are they?",
        distance,
        hint="Multiply out the square of their difference.",
        solution=f"The squared distance is 1 + 1 − 2 × {cosine:g}, so the distance is {distance:g}. It falls as the "
        "cosine rises, so both give one ranking, and every learner of this course works on these vectors unchanged.",
    )


def meaning_of_a_match() -> Choice:
    answer = "A lead, to be checked by other means"
    return Choice(
        "In an archive of a million clips, one face comes out far nearer to your photo than the rest. What is it?",
        {
            "Proof that it is the same person": "The more strangers there are, the nearer the nearest of them comes.",
            "Proof, if the voice agrees too": "Relatives can share both, and either can be forged.",
            answer: "Something is always nearest, even if the person is not in the archive. "
            "Error rates also differ between groups of people.",
        },
        answer,
    )
