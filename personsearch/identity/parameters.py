"""What the model assumes of people and of how they are filmed. What depends on an encoder is in `encoders`."""

from dataclasses import dataclass, fields

from personsearch.checks import check_number


@dataclass(frozen=True)
class Parameters:
    """The priors of the model. None of them depends on what a collection holds.

    >>> from personsearch.identity import Parameters
    >>> Parameters(strangers=1000).in_scene
    3.0
    """

    strangers: float = 40.0
    """The prior odds against a track or a turn being a given person's. Higher values ask for more evidence."""
    in_scene: float = 3.0
    """The same odds, where the person is known to be elsewhere in that scene."""
    seen_in_scene: float = 1.0
    """The same odds for a voice, where the person is seen in its scene. They are low, as most speakers are shown."""
    mirrors: float = 0.001
    """The odds that two faces in one frame are one person."""
    on_screen: float = 10.0
    """How much likelier a person's face is to fill the picture while they speak than while they do not."""
    unedited: float = 30.0
    """The same ratio for the only face of a recording whose lips were not read."""
    off_screen: float = 0.25
    """The share of a person's turns during which the picture shows only others."""

    def __post_init__(self) -> None:
        for field in fields(self):
            check_number(field.name, getattr(self, field.name))
        check_number("off_screen", self.off_screen, least=0.01, most=1)


DEFAULTS = Parameters()
