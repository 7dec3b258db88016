"""An encoder's record, fitted to synthetic vectors with known numbers, and to another real encoder."""

import shutil

import numpy as np
import pandas as pd
import pytest
from indexes import start

import personsearch as ps
from personsearch.identity import encoders
from personsearch.identity.estimation import NOTHING_KNOWN
from personsearch.identity.fitting import Labelled, fit
from personsearch.retrieval.arrays import unit

DIMENSIONS = 256


def labelled(common, own, room=0.0, people=40, each=12):
    """The three are shares of a cosine. A vector's reliability is its `sharpness`, and its `luck` means nothing."""
    random, person = np.random.default_rng(0), np.arange(people * each) % people
    place = random.integers(4, size=len(person))
    sharpness = np.minimum(random.uniform(0.2, 1.6, len(person)), 1)[:, None]

    def directions(count):
        return unit(random.normal(size=(count, DIMENSIONS)))

    vectors = common**0.5 * directions(1) + own**0.5 * sharpness * directions(people)[person]
    vectors += (1 - common - own * sharpness**2) ** 0.5 * directions(len(person))
    vectors = unit(room**0.5 * directions(4)[place] + (1 - room) ** 0.5 * unit(vectors))
    signs = {"sharpness": sharpness[:, 0], "luck": random.random(len(person))}
    return Labelled(vectors, signs, np.zeros(len(person)), person, np.arange(len(person)), place)


@pytest.mark.parametrize(("common", "own", "room"), [(0.0, 0.6, 0.0), (0.3, 0.4, 0.2), (0.1, 0.3, 0.3)])
def test_the_fit_recovers_the_numbers_that_made_the_vectors(common, own, room):
    encoder = fit("face", labelled(common, own, room), NOTHING_KNOWN)
    found, strangers, gap = encoder.calibration, (1 - room) * common, (1 - room) * own  # between two rooms
    assert [found.strangers, found.gap, found.room] == pytest.approx([strangers, gap, room / (1 - strangers)], abs=0.04)
    assert encoder.ramps["sharpness"] == pytest.approx((0, 1), abs=0.15) and "luck" not in encoder.ramps


@pytest.mark.parametrize(("people", "each"), [(4, 20), (40, 1)])
def test_too_few_labels_are_refused(people, each):
    with pytest.raises(ps.InputError, match="5 people, each in two files"):
        fit("voice", labelled(0.3, 0.4, people=people, each=each), NOTHING_KNOWN)


def test_an_index_without_labels_or_encoders_is_refused(cast):
    with pytest.raises(ps.InputError, match="modern features and labels"):
        ps.evaluation.calibrate(cast)


def test_a_damaged_record_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path))
    path = encoders.save("abc", encoders.SFACE)
    assert encoders.encoders_of("detector abc def") == {"face": encoders.SFACE, "voice": encoders.BORROWED["voice"]}
    path.write_text('{"calibration": {"gap": 1}}')
    with pytest.raises(ps.InputError, match=r"abc\.json is not an encoder's calibration"):
        encoders.encoders_of("detector abc def")


def test_another_face_encoder_is_calibrated_from_a_labelled_index(shared, tmp_path, monkeypatch):
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path))
    models, data = tmp_path / "models", shared / "data" / "interviews"
    models.mkdir()
    for model in [*(shared / "models").glob("*.onnx"), shared / "models" / "other" / "face_encoder.onnx"]:
        shutil.copyfile(model, models / model.name)
    labels = pd.read_csv(data / "labels.csv").groupby("person").head(4)
    labels.to_csv(tmp_path / "labels.csv", index=False)
    files = [data / "files" / file for file in labels["file"]]
    before = ps.index(files, tmp_path / "own.psx", tmp_path / "labels.csv", models=models)
    assert "personsearch calibrate" in before.search(0).appearances().attrs["note"]

    command = start("calibrate", tmp_path / "own.psx")
    assert "The face encoder's calibration is in" in command.communicate()[0] and command.returncode == 0
    assert len(list((tmp_path / "data" / "encoders").iterdir())) == 1  # the voice encoder has one already
    after = ps.load(tmp_path / "own.psx", models=models)
    found = after.search(data / "queries" / "i01.jpg").appearances()
    assert not found.attrs["note"]
    assert set(found["file"][found["seen"]]) == set(labels.query("person == 'i01'")["file"])
