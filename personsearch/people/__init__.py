"""Who is who, as the user said: people, their marks, and one log of changes."""

from personsearch.people.effects import Change
from personsearch.people.feedback import Round
from personsearch.people.log import Step
from personsearch.people.marks import Verdict
from personsearch.people.people import People
from personsearch.people.questions import Question

__all__ = ["Change", "People", "Question", "Round", "Step", "Verdict"]
