"""Calibrating the encoders of a labelled collection, so that their scores are probabilities."""

from pathlib import Path

import numpy as np
import pandas as pd

from personsearch.collection import Collection
from personsearch.errors import InputError
from personsearch.identity import encoders
from personsearch.identity.fitting import Labelled, fit


def calibrate(collection: Collection) -> dict[str, Path]:
    """Fit a record for each of the collection's encoders that comes with none, and return where each is kept.

    From then on it serves every index of that encoder on this machine. The labels need five people or more, each in
    several files. Files with the same `session` count as recorded in one room.
    """
    if "modern" not in collection.feature_sets or not collection.labelled:
        raise InputError("A calibration needs an index with modern features and labels. Index it with labels.")
    models = encoders.hashes(collection.descriptors.models)
    fitted = {
        modality: fit(modality, labelled(collection, modality), encoders.BORROWED[modality].calibration)
        for modality, model in models.items()
        if model not in encoders.PUBLISHED
    }
    return {modality: encoders.save(models[modality], encoder) for modality, encoder in fitted.items()}


def labelled(collection: Collection, modality: str) -> Labelled:
    """The main face, or the longest turn, of each labelled person in each file. Any other may be a bystander's."""
    contents = collection.contents
    vectors = collection.vectors(modality, "modern")
    records = contents.tracks if modality == "face" else contents.turns
    prominence = records["end"] - records["start"]
    if modality == "face":
        box_height = records["box"][:, 3]
        prominence = prominence * box_height

    clips = collection.clips.assign(prominence=prominence)
    has_vector = ~np.isnan(vectors[:, 0])
    clips = clips[clips["person"].notna() & has_vector]
    clips = clips.sort_values("prominence", kind="stable").drop_duplicates(["file", "person"], keep="last")

    ids = clips.index.to_numpy()
    file = contents.file[clips.index]
    session = pd.factorize(clips["session"])[0]  # -1 is no session
    narrowband = np.nan_to_num(contents.turns["narrowband"][ids])
    return Labelled(
        vectors=vectors[ids],
        signs=encoders.signs(modality, records[ids]),
        narrowband=narrowband if modality == "voice" else np.zeros_like(narrowband),
        person=pd.factorize(clips["person"])[0],
        file=file,
        room=np.where(session < 0, -1 - file, session),  # a file with no session is a room of its own
    )
