"""Index `rooms` with modern features, against dlib with Resemblyzer at two frames a second, each on all cores.

    pip install joblib dlib-bin face-recognition-models resemblyzer "setuptools<81"
    PERSONSEARCH_SHARED=... python benchmarks/against_dlib.py

Both times include starting the processes and loading the models. The AP shows that the same work was done.
"""

import os
import tempfile
import time
from functools import cache
from pathlib import Path

import av
import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import personsearch as ps
from personsearch.progress import track

SHARED = Path(os.environ["PERSONSEARCH_SHARED"])
ROOMS = SHARED / "data" / "rooms"


@cache
def baseline_models():
    import dlib
    import face_recognition_models as weights
    import resemblyzer

    return (
        dlib.get_frontal_face_detector(),
        dlib.shape_predictor(weights.pose_predictor_five_point_model_location()),
        dlib.face_recognition_model_v1(weights.face_recognition_model_location()),
        resemblyzer.VoiceEncoder("cpu", verbose=False),
    )


def baseline(path):
    """One face vector and one voice vector, with each library's usual settings."""
    from resemblyzer import preprocess_wav

    detect, landmarks, face_encoder, voice_encoder = baseline_models()
    faces, due = [], 0.0
    with av.open(path) as reader:
        for frame in reader.decode(video=0):
            if frame.time >= due:
                due, image = due + 0.5, frame.to_ndarray(format="rgb24")
                if boxes := detect(image, 1):
                    largest = max(boxes, key=lambda box: box.area())
                    faces.append(face_encoder.compute_face_descriptor(image, landmarks(image, largest)))
    with av.open(path) as reader:
        resampler = av.AudioResampler("flt", "mono", 16_000)
        blocks = [block.to_ndarray()[0] for frame in reader.decode(audio=0) for block in resampler.resample(frame)]
    voice = voice_encoder.embed_utterance(preprocess_wav(np.concatenate(blocks)))
    return np.mean(faces, axis=0) if faces else np.full(128, np.nan), voice


def report(name, seconds, collection):
    table = ps.evaluate(collection, protocol="strict", rounds=0, learner="none")
    scores = ", ".join(f"{row.modality} {row.ap:.3f}" for row in table.itertuples())
    print(f"{name:22}{seconds:7.1f} s   strict AP: {scores}")


def main():
    labels = pd.read_csv(ROOMS / "labels.csv")
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        ours = ps.index(ROOMS, Path(folder) / "rooms.psx", ROOMS / "labels.csv", models=SHARED / "models")
        our_seconds = time.perf_counter() - started
        report("personsearch", our_seconds, ours)

    started = time.perf_counter()
    work = Parallel(n_jobs=-1, return_as="generator")(delayed(work_on)(ROOMS / file) for file in labels["file"])
    face, voice = zip(*track(work, "dlib and Resemblyzer", len(labels)), strict=True)
    seconds = time.perf_counter() - started
    report("dlib and Resemblyzer", seconds, ps.Collection.from_vectors(face, voice, labels["person"]))
    print(f"{seconds / our_seconds:.1f} times faster")


if __name__ == "__main__":
    from against_dlib import baseline as work_on  # by its module's name, so that workers keep the loaded models

    main()
