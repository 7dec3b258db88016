"""The model's parameters. What depends on an encoder is in `calibration`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameters:
    """Evidence is counted in nats: the natural logarithm of a likelihood ratio."""

    caution: float = 10.0  # a match must beat the luck of this many strangers, besides the people found
    strictness: float = 5.0  # nats more, where a face or a voice decides on its own
    on_screen: float = 2.0  # the odds that the one face of a shot is its speaker's, in an edited recording
    unedited: float = 30.0  # the same where a recording has a single face track
    off_screen: float = 0.25  # the share of a person's turns during which the picture does not show them


DEFAULTS = Parameters()
