"""Fit the records of the default encoders, and print them as personsearch/identity/encoders.py has them.

    PERSONSEARCH_SHARED=... python benchmarks/fit_encoders.py FOLDER

FOLDER keeps the indexes between runs. The fit sees `interviews` for people over the years, `javanese` and `adverse` for
strangers in one studio and for spoiled recordings, and the calls of `reports/telephone`. It sees none of `drama`,
`testimony` and `photos`. For an encoder of your own, `personsearch calibrate` runs the same fit on one index.
"""

import os
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd

import personsearch as ps
from personsearch.evaluation.calibrating import labelled
from personsearch.identity.estimation import NOTHING_KNOWN
from personsearch.identity.fitting import fit

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])
DATA = SHARED / "data"
FOLDERS = {"interviews": "interviews/files", "javanese": "javanese", "adverse": "adverse"}
STUDIOS = ("javanese", "adverse")
CALLS = DATA / "reports" / "telephone" / "files"


def labels():
    """Of all the files, by path. A studio is one session, and every interview another."""
    tables = [
        pd.read_csv(DATA / name / "labels.csv", dtype=str).assign(
            file=lambda table, folder=folder: [DATA / folder / file for file in table["file"]],
            session=name if name in STUDIOS else None,
        )
        for name, folder in FOLDERS.items()
    ]
    calls = pd.DataFrame({"file": sorted(CALLS.iterdir())})
    calls["person"] = [file.stem.split("-")[1] for file in calls["file"]]
    return pd.concat([*tables, calls])[["file", "person", "session"]]


def show(name, encoder):
    numbers = ", ".join(f"{field}={value:.3f}" for field, value in asdict(encoder.calibration).items() if value)
    ramps = {sign: tuple(np.round(ramp, 2).tolist()) for sign, ramp in encoder.ramps.items()}
    print(f"{name} = Encoder(Calibration({numbers}), {ramps})")


if __name__ == "__main__":
    (work := Path(sys.argv[1])).mkdir(parents=True, exist_ok=True)
    labels().to_csv(work / "fit.csv", index=False)
    folders = [*(DATA / folder for folder in FOLDERS.values()), CALLS]
    models = os.environ.get("PERSONSEARCH_MODELS", SHARED / "models")
    collection = ps.index(folders, work / "fit.psx", work / "fit.csv", models=models)

    faces = labelled(collection, "face")
    show("SFACE", fit("face", faces, NOTHING_KNOWN))
    picture_alone = {name: values for name, values in faces.signs.items() if name != "strength"}
    show("ANY_FACE_ENCODER", fit("face", replace(faces, signs=picture_alone), NOTHING_KNOWN))
    show("CAM_PLUS_PLUS", fit("voice", labelled(collection, "voice"), NOTHING_KNOWN))
