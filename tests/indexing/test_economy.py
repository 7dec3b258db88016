"""Analysis leaves out the work that adds nothing, and nothing else."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
import stand_ins

from personsearch import media
from personsearch.face.neural import FaceDetector, FaceEncoder
from personsearch.indexing.analysis.chunks import Task, analyse
from personsearch.indexing.models import find_models
from personsearch.indexing.records import Recipe


@pytest.mark.parametrize("side", [250, 333, 640])
def test_the_faces_are_those_that_opencv_finds_with_the_same_network(shared, side):
    model, faces = shared / "models" / "face_detector.onnx", 0
    detector = FaceDetector(model)
    for file in sorted((shared / "data" / "drama" / "files").iterdir())[:6]:
        image = next(media.frames(file)).image(side)
        theirs = cv2.FaceDetectorYN.create(str(model), "", image.shape[1::-1], 0.7).detect(image[..., ::-1].copy())[1]
        ours = [[*face.box, *face.landmarks.ravel(), face.confidence] for face in detector.detect(image)]
        np.testing.assert_allclose(ours, [] if theirs is None else theirs, atol=1e-2)
        faces += len(ours)
    assert faces >= 3


def test_one_speaker_at_the_camera_takes_few_encodings(footage, tmp_path, monkeypatch):
    calls, embed = [], FaceEncoder.embed
    monkeypatch.setattr(FaceEncoder, "embed", lambda *given: calls.append(1) or embed(*given))
    models = find_models(footage.models)
    video = footage.takes.with_name("testimony") / "files" / "412b4d84.mp4"
    if footage.is_synthetic:
        video = stand_ins.write_take(tmp_path / "talk.mp4", 0, 0, seconds=12.0)
    outcome = analyse(Task(video, Recipe(models=models.hashes), models))
    looks = sum(2 * (track.end - track.start) for track in outcome.findings.tracks)
    assert all(track.vector is not None for track in outcome.findings.tracks) and 1 <= len(calls) < looks / 2


def test_a_worker_loads_no_tables_and_librosa_stays_whole():
    code = """
import sys, numba, numpy as np
from personsearch.indexing.analysis.chunks import voice
decorators = numba.vectorize, numba.guvectorize
voice.mfcc(np.ones(1600))
assert "pandas" not in sys.modules and decorators == (numba.vectorize, numba.guvectorize)
import librosa
assert librosa.util.abs2(np.array([3 + 4j])).tolist() == [25]
assert librosa.util.localmax(np.array([0, 2, 1, 3, 0])).tolist() == [False, True, False, True, False]
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("start", [0, 1.1])
def test_the_ticks_between_exact_ones_have_a_frame_from_just_before(shared, start):
    file = min((shared / "data" / "drama" / "files").iterdir())
    exact, quick = (list(media.frames(file, 12, start, 3, every)) for every in (1, 2))
    assert [frame.time for frame in quick] == [frame.time for frame in exact]
    for one, other in zip(exact, quick, strict=True):
        assert round(one.time * 12) % 2 or np.array_equal(one.image(), other.image())
    assert max(frame.age for frame in exact) < max(frame.age for frame in quick) < 0.12
