"""What is known of each neural encoder: one record for each, which `fitting` makes from labelled recordings."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from personsearch.errors import InputError
from personsearch.home import data_folder
from personsearch.identity.calibration import Calibration
from personsearch.retrieval.arrays import Floats

Records = NDArray[np.void]
SHORTEST = 0.01  # seconds
LEAST_RELIABILITY = 0.02  # so that even the back of a head has a weight, and can be marked


@dataclass(frozen=True)
class Encoder:
    """How an encoder's cosines fall, and how reliable its vector of a track or a turn is.

    `ramps` has, for each of the `signs`, the value at which a vector is useless and the value from which it is as good
    as it gets. The reliability is the product of how far up each ramp a track or a turn is.
    """

    calibration: Calibration
    ramps: Mapping[str, tuple[float, float]]
    is_fitted: bool = True  # or else it is borrowed from another encoder

    def reliability(self, signs: Mapping[str, Floats]) -> Floats:
        """From 0 to 1. A sign that an older index did not measure counts as good."""
        heights = [
            np.interp(values, self.ramps[name], [0, 1]) if name in self.ramps else np.ones(len(values))
            for name, values in signs.items()
        ]
        return np.asarray(np.nanprod(heights, axis=0), np.float32).clip(LEAST_RELIABILITY)


def signs(modality: str, records: Records) -> dict[str, Floats]:
    """What analysis measured of these tracks or turns that tells how reliable their vectors are."""
    if modality == "face":
        return {name: records[name] for name in ("strength", "quality", "confidence")}
    return {
        "log_seconds": np.log(np.maximum(records["seconds"], SHORTEST)),
        "quality": records["quality"],
        "confidence": records["confidence"],
    }


# These three are the output of benchmarks/fit_encoders.py.
SFACE = Encoder(
    Calibration(
        strangers=0.086,
        deviation=0.092,
        gap=0.710,
        gap_deviation=0.104,
        room=0.138,
        room_deviation=0.070,
        unreliable=0.041,
        unreliable_deviation=0.127,
    ),
    {"strength": (2.34, 12.7), "quality": (-1.61, 1.0)},
)
# SFace again, without the length of its raw vector, which means something else for each network.
ANY_FACE_ENCODER = Encoder(
    Calibration(
        strangers=0.086,
        deviation=0.093,
        gap=0.510,
        gap_deviation=0.091,
        room=0.136,
        room_deviation=0.069,
        unreliable_deviation=0.070,
    ),
    {"quality": (-0.05, 1.0), "confidence": (-1.48, 0.93)},
)
CAM_PLUS_PLUS = Encoder(
    Calibration(
        strangers=0.350,
        deviation=0.063,
        gap=0.448,
        gap_deviation=0.080,
        room=0.158,
        room_deviation=0.087,
        unreliable=0.124,
        narrowband=0.265,
    ),
    {"log_seconds": (-1.84, 1.39), "quality": (-3.43, 0.92), "confidence": (-0.68, 0.99)},
)

PUBLISHED = {  # by the model's SHA-256
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79": SFACE,
    "a437775496c634500f9c9860f948cf9ea70777f85500fc7509d7faa69210645e": SFACE,  # its block-quantised release, in floats
    "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2": CAM_PLUS_PLUS,
    "8ddf26002714644a618e7176564c06a4f9d6e2ddd8280f35bfc84a10bc2dc1f6": CAM_PLUS_PLUS,  # another export of that network
}
BORROWED = {"face": replace(ANY_FACE_ENCODER, is_fitted=False), "voice": replace(CAM_PLUS_PLUS, is_fitted=False)}


def hashes(models: str) -> dict[str, str]:
    """By modality, the encoder's hash among an index's `models`, which are the detector's and the two encoders'."""
    face, voice = ["", "", *models.split()][-2:]
    return {"face": face, "voice": voice}


def encoders_of(models: str) -> dict[str, Encoder]:
    """By modality: the record that the user fitted, or else the published one, or else the default encoder's."""
    return {
        modality: _saved(model) or PUBLISHED.get(model, BORROWED[modality])
        for modality, model in hashes(models).items()
    }


def save(model: str, encoder: Encoder) -> Path:
    """Keep the record for every index that the model with this hash describes."""
    path = _path(model)
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"calibration": asdict(encoder.calibration), "ramps": encoder.ramps}, indent=2))
    return path


def _saved(model: str) -> Encoder | None:
    if not model.isalnum() or not (path := _path(model)).is_file():
        return None
    try:
        stored = json.loads(path.read_bytes())
        calibration = Calibration(**{name: float(value) for name, value in stored["calibration"].items()})
        return Encoder(calibration, {name: (float(low), float(high)) for name, (low, high) in stored["ramps"].items()})
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path} is not an encoder's calibration ({error!r}). Delete it, or calibrate again."
        ) from None


def _path(model: str) -> Path:
    return data_folder() / "encoders" / f"{model}.json"
