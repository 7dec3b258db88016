"""Who is seen and heard: fixed calibrations, one grouping into people, and every answer read from those."""

from personsearch.identity.calibration import Calibration
from personsearch.identity.cast import NOBODY, Cast
from personsearch.identity.evidence import Evidence
from personsearch.identity.model import Identities
from personsearch.identity.parameters import Parameters
from personsearch.identity.presence import Presence

__all__ = ["NOBODY", "Calibration", "Cast", "Evidence", "Identities", "Parameters", "Presence"]
