"""The exercises of the lessons on evaluation and on tuning, where no cell gives them away."""

from personsearch.evaluation import average_precision

from ..experiments.tuning_view import TuningView
from .exercise import Choice, Number, Task
from .ranking import RankingLab
from .tuning import clear_difference


def ap_by_hand() -> Number:
    return Number(
        "Of five clips, those at ranks 2 and 5 are relevant. What is the AP?",
        average_precision([False, True, False, False, True]),
        hint="Average the precision at the two relevant clips.",
        solution="The precisions are 1/2 and 2/5, and AP is their mean.",
    )


def split_the_measures(ranking: RankingLab) -> Task:
    return Task(
        "Reorder the clips above until AP is over 0.8 while NAR is over 0.15.",
        lambda: (ranking.ap > 0.8 and ranking.nar > 0.15, f"AP is {ranking.ap:.3f} and NAR is {ranking.nar:.3f}."),
        solution="Put three relevant clips first and the fourth last. AP hardly minds one lost clip; NAR does.",
    )


def why_the_parrot_gains() -> Choice:
    answer = "It is scored on clips whose answers it was given"
    return Choice(
        "Why does the parrot's AP rise under the paper protocol?",
        {
            answer: "The user works, and the learner gets the credit.",
            "It generalises from the marks": "It cannot: the order of the unmarked clips never changes.",
            "The two protocols use different formulas for AP": "The formula is the same. The scored ranking differs.",
        },
        answer,
    )


def narrow_the_interval() -> Choice:
    answer = "As many clips of new people"
    return Choice(
        "You can record twice as many clips. What narrows the interval over people most surely?",
        {
            "More clips of the same people": "That pins down each person's AP, but not how much people differ.",
            answer: "The width falls with the square root of the number of people.",
            "Resampling queries instead": "That may print a narrower interval, but it answers an easier question.",
        },
        answer,
    )


def memorised_marks() -> Choice:
    answer = "Nothing"
    return Choice(
        "With the smallest sigma, the marked clips are ranked perfectly. What does that say about the unseen ones?",
        {
            "They are ranked well too": "Look at the maps. Each mark sits on an island, out of all others' reach.",
            answer: "A narrow kernel can memorise any marks, so only clips that it has not seen can test it.",
            "They are ranked in reverse": "With no mark in reach, they all get nearly the same score.",
        },
        answer,
    )


def choosing_twice() -> Choice:
    answer = "It flatters again"
    return Choice(
        "Your chosen setting disappoints on the other people, so you pick their best one. What is its score worth?",
        {
            "It is fair, since they were held out": "They were, until they chose. Now they are choosers too.",
            answer: "A fair figure now needs a third group of people.",
            "It is too low": "The best of many scores errs upwards.",
        },
        answer,
    )


def find_a_clear_difference(tuning: TuningView) -> Task:
    return Task(
        "Pin a setting, then find one that is clearly better or clearly worse with the same page size and rounds.",
        lambda: clear_difference(tuning),
        solution="Press Pin, then change the modality or set the learner to no learning.",
    )
