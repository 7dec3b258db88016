"""The exercises of the tour and of the lessons on queries, feedback and fusion, where no cell gives them away."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from personsearch.retrieval import minkowski
from personsearch.retrieval.arrays import Floats
from personsearch.retrieval.fusion import to_unit_range

from .exercise import Choice, Code, Number, Outcome, Task

if TYPE_CHECKING:
    from .fusion import RuleLab
    from .learning import LearnerMaps
    from .query import QueryLab
    from .tour import FirstSearch

OfTwoArrays = Callable[[Floats, Floats], Floats]


def find_the_person(search: "FirstSearch") -> Task:
    return Task(
        "Find at least three quarters of the person's other clips.",
        search.nearly_all_found,
        "Mark every clip on the page, the wrong ones too, and press Refine. Repeat. When a face is hidden, listen.",
    )


def effort_saved() -> Number:
    factor = 1060 / (3 * 25)
    return Number(
        "The paper allows 4 s to play and judge a clip. How many times faster is a search of 3 pages of 25 clips "
        "than viewing all 1,060 clips of its collection?",
        factor,
        tolerance=0.5,
        hint="The 4 s cancel.",
        solution=f"1,060 / (3 × 25) = {factor:.1f}. That counts only the effort: such a search may also miss clips.",
    )


def use_of_labels() -> Choice:
    answer = "Nothing: they only score the results"
    return Choice(
        "The synthetic clips come with labels that say who is in them. What does the search do with those?",
        {
            "It trains the face and voice vectors on them": "The vectors come from the picture and the sound alone, "
            "so they work on people whom nobody has named.",
            answer: "The search knows only the query and your marks. Labels let us count its hits and simulate a user.",
            "It breaks ties with them": "Any use of labels would make results look better than on unlabelled video.",
        },
        answer,
    )


def distance_by_hand() -> Number:
    distance = float(minkowski(np.array([1.0, 5.0]), np.array([4.0, 1.0]), p=1))
    return Number(
        "How far is (1, 5) from (4, 1) at p = 1?",
        distance,
        hint="Take the size of each difference before adding.",
        solution=f"|1 − 4| + |5 − 1| = {distance:g}. The paper prints the formula without the absolute value, "
        "which lets differences cancel.",
    )


def mislead(lab: "QueryLab") -> Task:
    return Task(
        "Find a query whose very nearest clip is someone else.",
        lab.misled,
        "Press Another until the first clip is wrong. It is quickest by voice, or with a face that is partly hidden.",
    )


def other_sessions() -> Choice:
    answer = "More examples, from other sessions"
    return Choice(
        "A person's clips from other sessions lie as far from the query as many strangers do. What would help most?",
        {
            "Another order p": "Any p treats all dimensions alike, whether they describe the person or the room.",
            "A longer page": "You would see more clips, but in the same order.",
            answer: "Several examples show which differences are the room's and which the person's. "
            "Relevance feedback collects them.",
        },
        answer,
    )


def write_cosine(distance: OfTwoArrays) -> Code:
    return Code(
        "Make the function return the cosine distance from each row of vectors to the point.",
        distance,
        _is_cosine,
        "def cosine(vectors, point):\n"
        "    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(point)\n"
        "    return 1 - vectors @ point / lengths",
    )


def _is_cosine(distance: OfTwoArrays) -> Outcome:
    cases = {"points the same way": (5, 0), "is at a right angle": (0, 3), "points the other way": (-1, 0)}
    given = np.asarray(distance(np.array(list(cases.values()), float), np.array([2.0, 0.0])))
    if given.shape != (len(cases),):
        return False, f"Return one distance for each row. For {len(cases)} rows, the shape was {given.shape}."
    for expected, (case, value) in enumerate(zip(cases, given, strict=True)):
        if not np.isclose(value, expected):
            return False, f"A vector that {case} should be at distance {expected}, not {value:.3g}."
    return True, "Use it with collection.search(query, learner='none', distance=cosine)."


def make_a_mistake(maps: "LearnerMaps") -> Task:
    return Task(
        "Users make mistakes. Mark a clip of someone else as relevant, far from the query.",
        maps.has_a_mistake,
        "The Gaussian has one centre, so it moves and stretches over everything in between. "
        "The SVM can add an island around the mistake and keep the rest.",
    )


def only_crosses() -> Choice:
    return Choice(
        "A whole page turns out to be wrong, and you mark it so. Whose scores change?",
        {
            "The Gaussian's": "It is estimated from the relevant clips alone, and those are the same as before.",
            "The SVM's": "The crosses push the scores down around them, so the next page comes from somewhere else.",
            "Both": "Look for the clips that are not relevant in the Gaussian's equation.",
        },
        "The SVM's",
    )


def examples_needed(dimensions: int = 40) -> Number:
    return Number(
        "A full covariance matrix can be inverted only if its examples spread in every direction. "
        f"At least how many relevant clips does that take in {dimensions} dimensions?",
        dimensions + 1,
        tolerance=0,
        hint="Two points span a line, and three a plane.",
        solution=f"n points span at most n − 1 directions about their mean, so it takes {dimensions + 1}. "
        "A search rarely has that many, which is why this Gaussian is diagonal and shrunk.",
    )


def normalise_by_hand() -> Number:
    z = (-2 + 5) / 2
    score = float(to_unit_range(np.array(z)))
    return Number(
        "The face scores have mean −5 and standard deviation 2. What does the 3-sigma rule make of a score of −2?",
        score,
        hint="Find z first.",
        solution=f"z = (−2 + 5) / 2 = {z:g}, and {z:g} / 6 + 0.5 = {score:g}.",
    )


def hidden_face() -> Choice:
    return Choice(
        "In one clip a hand hides the person's face, but the voice is clear. Which rule is kindest to that clip?",
        {
            "sum": "The good voice makes up for only part of the bad face.",
            "product": "One low factor pulls the whole product down.",
            "min": "It keeps the worse score, so the hidden face decides.",
            "max": "One good score is enough. The price is that it also lets in everyone who merely looks, "
            "or merely sounds, alike.",
        },
        "max",
    )


def spoil_the_sum(rules: "RuleLab") -> Task:
    return Task(
        "Spoil the voice until the sum does worse than the face alone.",
        rules.sum_loses,
        "Normalisation gives noise the same spread as signal, so a fixed rule trusts a useless voice as much as a "
        "good face. To avoid that, a rule has to weigh the modalities.",
    )


def write_weighted(rule: OfTwoArrays) -> Code:
    return Code(
        "Change the rule so that the face counts twice as much as the voice.",
        rule,
        _is_weighted,
        "def weighted(face, voice):\n    return (2 * face + voice) / 3",
    )


def _is_weighted(rule: OfTwoArrays) -> Outcome:
    fused = np.asarray(rule(np.array([0.4, 0.5, 0.4, 0.6, 0.2]), np.array([0.4, 0.4, 0.6, 0.0, 0.8])))
    if fused.shape != (5,):
        return False, f"Return one score for each clip. For 5 clips, the shape was {fused.shape}."
    base, better_face, better_voice, *traded = fused
    if not min(better_face, better_voice) > base:
        return False, "A better face, and a better voice, must each raise the fused score."
    if not np.isclose(better_face, better_voice) or not np.allclose(traded, base):
        return False, "A gain of 0.1 in the face should be worth just as much as a gain of 0.2 in the voice."
    return True, "Use it with collection.search(query, fusion=weighted)."
