"""Face detection, templates and eigenfaces: properties first, then real and synthetic recordings."""

import runpy
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.decomposition import PCA

import personsearch as ps
from personsearch import media
from personsearch.face import cascades, components, eigenfaces, graph, template, whole
from personsearch.face.cascades import Candidate
from personsearch.face.detection import Face, box_around
from personsearch.face.patches import FILLS, cover
from personsearch.features.kept_eigenfaces import KEPT_FITS, fit_once

occlusions = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "occlusions.py"))
DETECTORS = [components.detect, whole.detect]
templates = arrays(np.uint8, template.SHAPE, elements=st.integers(0, 100))


def model_face(scale=40.0, roll=0.0, shift=100 + 100j):
    """Candidates that lie just where the graph wants them."""
    places = {name: shift + scale * np.exp(1j * roll) * node for name, node in graph.NODES.items()}
    return {
        name: Candidate(np.array([at.real, at.imag]), scale * graph.WIDTHS[name], 20) for name, at in places.items()
    }


@given(st.floats(10, 300), st.floats(-0.4, 0.4), st.sampled_from(list(graph.NODES)))
def test_any_two_components_tell_where_the_third_is(scale, roll, missing):
    face = model_face(scale, roll)
    group = graph.match({name: candidate for name, candidate in face.items() if name != missing})
    assert group.fits and group.missing == (missing,)
    np.testing.assert_allclose(group.nodes, [candidate.centre for candidate in face.values()], atol=1e-6)


def test_the_graph_refuses_what_no_face_looks_like():
    face = model_face()
    assert not graph.match(model_face(roll=np.pi)).fits
    assert not graph.match(face | {"mouth": Candidate(np.array([100.0, 60.0]), 44, 20)}).fits
    assert not graph.match(face | {"left eye": Candidate(face["left eye"].centre, 5, 20)}).fits
    assert not graph.match({"left eye": face["left eye"], "right eye": face["left eye"]}).fits


def test_the_best_group_is_the_face_among_stronger_strays():
    face, strays = (
        model_face(),
        [Candidate(np.array(at), 30, 90) for at in ([10.0, 10.0], [250.0, 40.0], [90.0, 230.0])],
    )
    assert graph.groups({name: [*strays, candidate] for name, candidate in face.items()})[0].members == face


@given(arrays(float, st.tuples(st.integers(0, 30), st.just(3)), elements=st.floats(20, 60)))
def test_every_window_votes_once(windows):
    votes = [candidate.votes for candidate in cascades.gather(windows)]
    assert sum(votes) == len(windows) and votes == sorted(votes, reverse=True)


@given(templates, st.integers(1, 2), st.integers(0, 55), st.tuples(st.integers(1, 40), st.integers(1, 30)))
def test_stretching_removes_gain_and_offset(pixels, gain, offset, block):
    stretched = template.stretch(pixels, block)
    assert stretched.min() >= 0 and stretched.max() <= 1
    np.testing.assert_allclose(template.stretch(pixels * gain + offset, block), stretched, atol=1e-6)


def test_a_block_is_four_rows_by_three_columns_and_a_flat_one_is_grey():
    pixels = np.zeros(template.SHAPE)
    pixels[3, 2] = 9
    stretched = template.stretch(pixels)
    assert stretched[:4, :3].sum() == 1 and (stretched[4:] == 0.5).all() and (stretched[:, 3:] == 0.5).all()


@given(st.floats(14, 90), st.floats(-0.6, 0.6))
def test_alignment_puts_the_pupils_in_their_places(scale, roll):
    picture, pupils = np.zeros((200, 200), np.uint8), graph.match(model_face(scale, roll)).nodes[:2].round()
    for pupil in pupils.astype(int):
        cv2.circle(picture, pupil.tolist(), round(scale / 7), 255, cv2.FILLED)
    aligned = template.align(picture, pupils).astype(float)
    for half, place in zip((np.arange(30) < 15, np.arange(30) >= 15), template.PUPILS, strict=True):
        moments = cv2.moments(aligned * half)
        np.testing.assert_allclose([moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]], place, atol=0.4)


@pytest.mark.parametrize("pupils", [[[5, 5], [5, 5]], [[5, 5]], [[5, 5], [np.nan, 5]]])
def test_alignment_needs_two_pupils(pupils):
    with pytest.raises(ps.InputError, match="two different pupil"):
        template.align(np.zeros((50, 50), np.uint8), pupils)


def test_occluded_frames_are_kept_only_when_there_are_no_others():
    pupils = np.array([[0.0, 0.0], [9.0, 0.0]])
    covered, dull, sharp = (Face(box_around(pupils), pupils, *rest) for rest in [(0.9, ("mouth",)), (0.2,), (0.5,)])
    assert template.best_frames([covered, dull, sharp], 5) == [2, 1]
    assert template.best_frames([covered], 5) == [0]


@pytest.mark.parametrize("count", [12, 90])  # fewer faces than pixels, and more
def test_eigenfaces_agree_with_scikit_learn_whatever_the_order_of_faces(count):
    faces = np.random.default_rng(0).normal(size=(count, 30)) * np.linspace(3, 0.5, 30)
    model, referee = eigenfaces.fit(faces), PCA(5, svd_solver="full").fit(faces)
    np.testing.assert_allclose(model.variance[:5], referee.explained_variance_, rtol=1e-4)
    np.testing.assert_allclose(abs(model.project(faces, 5)), abs(referee.transform(faces)), atol=1e-3)
    np.testing.assert_allclose(model.reconstruct(faces), faces, atol=1e-3)
    np.testing.assert_allclose(eigenfaces.fit(faces[::-1]).components, model.components, atol=1e-4)


def test_kept_eigenfaces_are_those_that_were_fitted_and_do_not_pile_up(tmp_path):
    for faces in np.random.default_rng(0).random((KEPT_FITS + 2, 5, 8), np.float32):
        np.testing.assert_equal(vars(fit_once(faces, tmp_path)), vars(fit_once(faces, tmp_path)))
    files = list(tmp_path.rglob("*.npy"))
    assert len(files) == KEPT_FITS
    for file in files:
        file.write_bytes(file.read_bytes()[:150])
    np.testing.assert_equal(vars(fit_once(faces, tmp_path)), vars(eigenfaces.fit(faces)))


def test_identical_faces_have_no_eigenface_and_none_are_refused():
    assert eigenfaces.fit(np.ones((4, 6))).components.shape == (0, 6)
    with pytest.raises(ps.InputError, match="at least one face"):
        eigenfaces.fit(np.ones((0, 6)))


@pytest.mark.parametrize("fill", FILLS)
def test_a_patch_changes_only_its_own_place(fill):
    image = np.random.default_rng(0).integers(1, 255, (40, 40, 3), np.uint8)
    rows, columns = np.nonzero((cover(image, (10, 20), (8, 4), fill) != image).any(axis=2))
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == (6, 14, 18, 22)
    assert (cover(image, (-50, 0), (8, 4), fill) == image).all()


@pytest.mark.parametrize("detect", DETECTORS)
@pytest.mark.parametrize("shape", [(1, 1), (3, 400), (400, 3), (120, 160)])
def test_noise_and_slivers_have_no_face(detect, shape):
    noise, pupils = np.random.default_rng(0).integers(0, 256, shape, np.uint8), np.array([[900.0, 900], [940, 900]])
    assert detect(noise) == detect(0 * noise) == detect(noise, [Face(box_around(pupils), pupils, 1)]) == []


def first_frame(path):
    return cv2.cvtColor(next(media.frames(path)).image(), cv2.COLOR_RGB2GRAY)


@pytest.fixture(scope="module")
def takes(cast):
    """The cast's labels, with the path of each clip."""
    folder = cast.source(0).parent
    labels = pd.read_csv(folder.parent / "labels.csv").fillna("")
    return labels.assign(path=[folder / file for file in labels["file"]])


@pytest.mark.parametrize("detect", DETECTORS)
def test_two_faces_are_found_and_one_is_followed(detect, takes):
    left, right = map(first_frame, takes.query("session == 'studio' and occlusion == ''")["path"][:2])
    picture = np.hstack([left, right])
    faces = sorted(detect(picture), key=lambda face: face.box[0])
    assert [face.box[0] > left.shape[1] for face in faces] == [False, True]
    [followed] = detect(np.roll(picture, 22, axis=1), faces[:1])
    np.testing.assert_allclose(followed.pupils, faces[0].pupils + np.array([22, 0]), atol=3)


@pytest.mark.parametrize(("prop", "hidden"), [("mask", "mouth"), ("microphone", "mouth"), ("hand", "right eye")])
def test_the_casts_props_are_named(takes, prop, hidden):
    found = [components.detect(first_frame(path)) for path in takes["path"][takes["occlusion"] == prop]]
    assert np.mean([[face.occluded for face in faces] == [(hidden,)] for faces in found]) >= 0.6


def test_real_faces_are_found_under_patches(shared):
    """On a seventh of the benchmark's frames, where one frame is two points: so 94% stands in for its 97%."""
    rows = occlusions["trials"](shared, every=7, detectors=["components"])
    by_cover = occlusions["summary"](rows).loc["components"]
    assert (by_cover["found"] >= pd.Series({"mouth": 0.9, "nothing": 0.94, "one eye": 0.7})).all(), by_cover
    assert by_cover.at["nothing", "error"] < 0.1
    assert rows.query("covered != 'nothing'")["named"].mean() >= 0.9
    assert rows["false"].mean() < 0.05


@pytest.mark.parametrize(("name", "baseline"), [("rooms", 0.72), ("javanese", 0.90)])
def test_indexing_finds_the_faces_and_beats_the_plain_baseline(real, name, baseline):
    collection = real(name, "paper")
    assert collection.clips["has_face"].mean() >= 0.98
    assert ps.evaluate(collection, "paper", 1, modality="face", learner="none")["ap"].iloc[0] >= baseline
