"""Both face detectors on real frames with patches over the mouth or an eye, against YuNet's landmarks.

    PERSONSEARCH_SHARED=... python benchmarks/occlusions.py [--every 4] [--ap]

One random frame of each clip is used three times: as it is, with the mouth covered and with one eye covered. Patches
vary in size, place, shape and fill. A face is found when its pupils are on average within a quarter of the eye
distance of YuNet's; any other face is false. The detector's thresholds were chosen on frames of these same sets.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from sklearn.datasets import load_sample_images

import personsearch as ps
from personsearch import media
from personsearch.face import components, whole
from personsearch.face.patches import FILLS, cover

DETECTORS = {"components": components.detect, "whole": whole.detect}
SETS = ("rooms", "javanese")


def reference_frames(shared, name, every, rng):
    """(grey frame, YuNet's five landmarks) for every so many clips."""
    yunet = cv2.FaceDetectorYN.create(str(shared / "models" / "face_detector.onnx"), "", (320, 320), 0.7)
    labels = pd.read_csv(shared / "data" / name / "labels.csv")
    for clip in labels.iloc[::every].itertuples():
        images = [frame.image() for frame in media.frames(shared / "data" / name / clip.file)]
        for index in rng.permutation(len(images)):
            yunet.setInputSize(images[index].shape[1::-1])
            faces = yunet.detect(cv2.cvtColor(images[index], cv2.COLOR_RGB2BGR))[1]
            if faces is not None:
                landmarks = faces[faces[:, 2].argmax(), 4:14].reshape(5, 2).astype(float)
                yield cv2.cvtColor(images[index], cv2.COLOR_RGB2GRAY), landmarks
                break


def covered(grey, landmarks, component, rng):
    distance = np.linalg.norm(landmarks[1] - landmarks[0])
    centre = {"left eye": landmarks[0], "right eye": landmarks[1], "mouth": landmarks[3:].mean(axis=0)}[component]
    size = rng.uniform([1.1, 0.6], [1.7, 1.0]) if component == "mouth" else rng.uniform([0.65, 0.5], [1.0, 0.9])
    centre = centre + rng.uniform(-0.05, 0.05, 2) * distance
    return cover(grey, centre, size * distance, rng.choice(FILLS), oval=rng.random() < 0.4, seed=rng.integers(2**31))


def trial(detect, grey, pupils, hidden):
    started = time.process_time()
    faces = detect(grey)
    spent = time.process_time() - started
    errors = [
        np.linalg.norm(face.pupils - pupils, axis=1).mean() / np.linalg.norm(pupils[1] - pupils[0]) for face in faces
    ]
    found = min(errors, default=1) < 0.25
    row = {"found": found, "false": len(faces) - found, "ms": 1000 * spent}
    if found:
        row |= {"named": float(faces[np.argmin(errors)].occluded == hidden), "error": min(errors)}
    return row


def trials(shared, every=1, detectors=tuple(DETECTORS)):
    """One row per frame, cover and detector."""
    rng, rows = np.random.default_rng(0), []
    for name in SETS:
        for grey, landmarks in reference_frames(shared, name, every, rng):
            eye = ("left eye", "right eye")[rng.integers(2)]
            for case, hidden in {"nothing": (), "mouth": ("mouth",), "one eye": (eye,)}.items():
                picture = covered(grey, landmarks, hidden[0], rng) if hidden else grey
                for detector in detectors:
                    row = trial(DETECTORS[detector], picture, landmarks[:2], hidden)
                    rows.append({"detector": detector, "set": name, "covered": case} | row)
    return pd.DataFrame(rows)


def summary(rows, *by):
    measures = {name: (name, "mean") for name in ("found", "named", "false", "ms")}
    grouped = rows.groupby(["detector", *by, "covered"])
    return grouped.agg(frames=("found", "size"), **measures, error=("error", "median")).round(3)


def scenery(count):
    """Random 320 x 240 views of scikit-learn's two photographs, which are full of detail and have no face."""
    rng, photographs = np.random.default_rng(0), load_sample_images().images
    for index in range(count):
        grey = cv2.cvtColor(photographs[index % 2], cv2.COLOR_RGB2GRAY)
        width = rng.integers(200, 560)
        left, top = rng.integers(grey.shape[1] - width), rng.integers(grey.shape[0] - width * 3 // 4)
        yield cv2.resize(
            grey[top : top + width * 3 // 4, left : left + width], (320, 240), interpolation=cv2.INTER_AREA
        )


def face_ap(shared, name, detector):
    folder = shared / "data" / name
    with tempfile.TemporaryDirectory() as scratch:
        options = {"labels": folder / "labels.csv", "features": "paper", "split": "never", "detector": detector}
        collection = ps.index(folder, Path(scratch) / "index.psx", **options)
        table = ps.evaluate(collection, protocol="paper", rounds=1, modality="face", learner="none")
        return {"set": name, "detector": detector, "has_face": collection.clips.has_face.mean(), "ap": table.ap.iloc[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--every", type=int, default=1, help="use every so many clips")
    parser.add_argument("--ap", action="store_true", help="instead, index with each detector and compare face AP")
    options, shared = parser.parse_args(), Path(os.environ["PERSONSEARCH_SHARED"])
    cv2.setNumThreads(1)
    if options.ap:
        print(pd.DataFrame(face_ap(shared, name, detector) for name in SETS for detector in DETECTORS).round(3))
        return
    rows = trials(shared, options.every)
    for table in summary(rows), summary(rows, "set"):
        print(table.to_string(), end="\n\n")
    views = list(scenery(100 // options.every))
    for name, detect in DETECTORS.items():
        print(f"{name}: {sum(len(detect(view)) for view in views)} false faces in {len(views)} views of scenery")


if __name__ == "__main__":
    main()
