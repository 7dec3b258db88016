"""Who is seen and heard: one calibration, one grouping into people, and every answer read from those."""

from personsearch.identity.calibration import Calibration
from personsearch.identity.grouping import NOBODY, Cast
from personsearch.identity.model import Identities
from personsearch.identity.parameters import Parameters
from personsearch.identity.presence import Evidence, Presence

__all__ = ["NOBODY", "Calibration", "Cast", "Evidence", "Identities", "Parameters", "Presence"]
