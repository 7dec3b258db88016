"""The looks and the voice of each member of the synthetic cast, as numbers."""

from dataclasses import dataclass

import numpy as np

Colour = tuple[float, float, float]

TROUPE = 24
"""Each run of this many people covers every trait's range evenly, so that no two are twins."""

SKIN = np.array([(246, 208, 184), (240, 194, 160), (220, 166, 122), (190, 132, 90), (154, 102, 68), (126, 82, 58)])
BLACK, DARK, BROWN, COPPER = (0.14, 0.12, 0.13), (0.25, 0.17, 0.13), (0.42, 0.27, 0.16), (0.66, 0.29, 0.13)
BLOND, SILVER, PLUM, TEAL = (0.83, 0.66, 0.38), (0.74, 0.74, 0.76), (0.42, 0.16, 0.27), (0.13, 0.42, 0.47)
IRISES = ((0.25, 0.42, 0.55), (0.30, 0.40, 0.24), (0.38, 0.24, 0.12), (0.22, 0.13, 0.08))
LOW_VOICED_HAIR = ("parted", "crop", "quiff", "curls", "bald", "fringe")
HIGH_VOICED_HAIR = ("long", "bob", "bun", "afro", "waves", "scarf")


@dataclass(frozen=True)
class Looks:
    """Lengths are in eye distances, from the point between the pupils, with y downwards."""

    skin: Colour
    hair: Colour
    iris: Colour
    hairstyle: str
    parting: int  # -1 or 1: the side
    cheek: float  # half widths
    jaw: float
    neck: float
    chin: float  # heights
    nose_tip: float
    mouth: float
    brow: float
    nose_width: float
    mouth_width: float
    lips: float
    eye_opening: float
    eye_slant: float
    brow_weight: float
    brow_arch: float
    beard: str  # "", "stubble", "moustache" or "full"
    glasses: str  # "", "round" or "square"
    make_up: bool
    freckles: bool
    garment: str  # "crew", "vee" or "collar"


@dataclass(frozen=True)
class Voice:
    """The source and the filter of a speaker."""

    pitch: float  # Hz
    melody: float  # semitones that the pitch moves
    pace: float  # syllables a second
    formants: tuple[float, ...]  # factors on the five formants of an average vocal tract
    brightness: float  # Hz above which the glottal source falls away faster
    breath: float
    tremor: float


@dataclass(frozen=True)
class Person:
    name: str
    looks: Looks
    voice: Voice


def person(number: int, seed: int) -> Person:
    """Member `number` (from 0) of the cast of `seed`, the same whatever the size of the cast."""
    troupe, place = divmod(number, TROUPE)
    place, high = divmod(place, 2)
    traits = _Traits(np.random.default_rng([seed, troupe, high]), place)
    return Person(f"Person {number + 1:02d}", _looks(traits, bool(high)), _voice(traits, bool(high)))


class _Traits:
    """One row of a Latin hypercube over the low or the high voices of a troupe."""

    def __init__(self, rng: np.random.Generator, place: int) -> None:
        self.rng, self.place = rng, place

    def between(self, low: float, high: float) -> float:
        """This person's value, out of evenly spaced ones that are dealt out at random."""
        return float(self.rng.permutation(np.linspace(low, high, TROUPE // 2))[self.place])

    def index(self, choices: int) -> int:
        """A whole number below `choices`, dealt out in the same way."""
        return int(self.between(0, choices - 0.001))

    def pick(self, *options: str) -> str:
        return options[self.index(len(options))]


def _looks(traits: _Traits, high: bool) -> Looks:
    """The face, hair and clothes of someone with a `high` or a low voice."""
    # The two who share a hairstyle are half the range of skin tones apart.
    order = int(traits.rng.permutation(TROUPE // 2)[traits.place])
    tone = order / (TROUPE // 2 - 1)
    hairstyle = str(traits.rng.permutation(HIGH_VOICED_HAIR if high else LOW_VOICED_HAIR)[order % 6])
    red, green, blue = (float(np.interp(tone, np.linspace(0, 1, len(SKIN)), part)) / 255 for part in SKIN.T)
    hairs = (BLOND, COPPER, BROWN, DARK, BLACK, SILVER) if tone < 0.4 else (BLACK, DARK, BLACK, DARK, SILVER, BLACK)
    hair, bold = hairs[traits.index(6)], (PLUM, TEAL)[traits.index(2)]
    mouth = traits.between(1.0, 1.12)
    return Looks(
        skin=(red, green, blue),
        hair=bold if hairstyle == "scarf" else hair,
        iris=IRISES[max(traits.index(4), round(4 * tone) - 1)],
        hairstyle=hairstyle,
        parting=2 * traits.index(2) - 1,
        cheek=traits.between(1.02, 1.14) - 0.03 * high,
        jaw=traits.between(0.74, 0.88) - 0.05 * high,
        neck=traits.between(0.58, 0.68) - 0.11 * high,
        chin=mouth + traits.between(0.62, 0.76) - 0.07 * high,
        nose_tip=mouth - traits.between(0.37, 0.44),
        mouth=mouth,
        brow=-traits.between(0.27, 0.37) - 0.03 * high,
        nose_width=traits.between(0.2, 0.28) - 0.025 * high,
        mouth_width=traits.between(0.38, 0.47),
        lips=traits.between(0.06, 0.1) + 0.02 * high,
        eye_opening=traits.between(0.1, 0.125) + 0.008 * high,
        eye_slant=traits.between(-0.005, 0.035),
        brow_weight=traits.between(0.065, 0.105) - 0.025 * high,
        brow_arch=traits.between(0.03, 0.08) + 0.015 * high,
        beard="" if high else traits.pick("", "", "", "stubble", "moustache", "full"),
        glasses=traits.pick("", "", "", "", "round", "square"),
        make_up=high,
        freckles=traits.index(4) == 0 and tone < 0.6,
        garment=traits.pick("crew", "vee", "collar"),
    )


def _voice(traits: _Traits, high: bool) -> Voice:
    """A `high` or a low voice. High voices have a shorter vocal tract, and so higher formants."""
    tract = traits.between(1.04, 1.26) if high else traits.between(0.86, 1.06)
    return Voice(
        pitch=2 ** traits.between(*np.log2((165, 285) if high else (80, 155))),
        melody=traits.between(1.0, 4.0),
        pace=traits.between(3.6, 5.6),
        formants=tuple(tract * traits.between(0.92, 1.08) for _ in range(5)),
        brightness=2 ** traits.between(*np.log2((700, 5000))),
        breath=traits.between(0.15, 0.6) ** 2,
        tremor=traits.between(0, 0.8) ** 3,
    )
