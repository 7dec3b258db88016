"""The occlusion and verification dashboards and their lessons: from Python, and then in Chromium."""

import re
import shutil

import browsing
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import personsearch as ps
from personsearch_widgets import OcclusionView, VerificationView
from personsearch_widgets.inspect.enrolment import Enrolment
from personsearch_widgets.lessons import face_exercises as exercises
from personsearch_widgets.lessons.face import EigenfaceLab, FacePipeline
from personsearch_widgets.lessons.rescue import FaceExpert, PoorCamera, VoiceExpert, VoiceWeight


@pytest.fixture(scope="module")
def small(cast, tmp_path_factory):
    """Four people of the cast with three clips each, whose names look like markup."""
    folder, clips = tmp_path_factory.mktemp("small"), cast.clips.sort_values(["person", "session"])
    chosen = clips.groupby("person").tail(3)[:12]
    (folder / "videos").mkdir()
    for clip in chosen.index:
        shutil.copy(cast.source(clip), folder / "videos")
    chosen[["file"]].assign(person="<b>" + chosen["person"].astype(str)).to_csv(folder / "labels.csv", index=False)
    return ps.index(folder / "videos", folder / "small.psx", folder / "labels.csv", "paper", "never", jobs=1)


@pytest.fixture(scope="module")
def unlabelled(small):
    collection = ps.load(small.path)
    collection.clips["person"] = None
    return collection


def test_each_covered_component_is_named(cast):
    view = OcclusionView(cast)
    assert view.verdict.face.occluded == ()
    for component in "left eye", "right eye", "mouth":
        view.cover(component)
        assert view.verdict.face.occluded == (component,) and component in view.headline.value
    view.size.value, view.stage.value = 2.5, view.verdict.face.pupils.mean(axis=0).tolist()
    assert view.verdict is None and view.headline.value == "No face" and not view.error


def test_a_saved_persons_marks_enrol_them(own):
    first, *rest = own.clips.index[own.clips["person"] == own.clips["person"][0]].tolist()
    search = own.search(first)
    search.mark(relevant=rest[:4], irrelevant=[own.clips.index.difference([first, *rest])[0]])
    search.save("Ada")
    view = VerificationView(own, enrol="Ada")
    assert view.verdicts.enrolled == [first, *rest[:4]]
    assert view.verdicts.table().equals(own.verify([first, *rest[:4]]))
    view.enrolment.count.value = 2
    assert view.verdicts.enrolled == [first, rest[0]] and not view.error


def test_rescued_and_spoiled_clips_are_those_that_the_voice_changed(cast):
    view = VerificationView(cast)
    view.enrolment.count.value = 2
    seen = np.zeros(2, int)
    for _, person in view.enrolment.person.options:
        view.enrolment.person.value = person
        truth, both, face = view.enrolment.truth, view.verdicts.accepted(), view.verdicts.accepted("face")
        rescued, spoiled = (grid.ids for grid in view.rescues.grids)
        assert ((both == truth) & (face != truth))[rescued].all() and ((both != truth) & (face == truth))[spoiled].all()
        seen += len(rescued), len(spoiled)
        if seen.all():
            break
    assert seen.all()


def test_without_labels_there_are_verdicts_but_no_error_rates(unlabelled):
    view = VerificationView(unlabelled)
    view.work.wait()
    assert view.enrolment.person.label == "Cluster 1" and "clips accepted" in view.headline.value
    assert "needs labels" in view.unmeasured.value and not view.error
    enrolment = Enrolment(unlabelled)
    labs = FaceExpert(enrolment), VoiceExpert(enrolment), PoorCamera(enrolment), EigenfaceLab(unlabelled)
    assert not any(lab.error for lab in labs)
    assert "needs labels" in VoiceWeight(unlabelled).error


def test_what_cannot_be_shown_says_why(small):
    vectors = ps.Collection.from_vectors(face=np.eye(8), person=list("aabbccdd"))
    for view in OcclusionView, FacePipeline, EigenfaceLab:
        assert "needs recordings of faces" in view(vectors).error
    task, number = exercises.fool_it(FacePipeline(vectors)), exercises.half_the_variance(EigenfaceLab(vectors))
    task.check()
    number.entry.value = "3"
    assert "needs recordings of faces" in task.verdict.said["text"] and "needs recordings of faces" in number.error
    for view in VerificationView(vectors), VoiceWeight(vectors), FaceExpert(Enrolment(vectors)):
        assert "made from vectors" in view.error
    assert "Nobody is labelled or saved as 'Eve'" in VerificationView(small, enrol="Eve").error
    crowded = VerificationView(small, enrol=range(10))
    crowded.work.wait()
    crowded.dimensions.value = 3
    crowded.work.wait()
    assert "Too little to verify with" in crowded.error and crowded.body.layout.display == "none"
    crowded.enrolment.count.value = 2
    assert not crowded.error and crowded.body.layout.display is None


def test_blocks_remove_side_light_and_the_solution_fools_the_pipeline(cast):
    lab = FacePipeline(cast)
    task = exercises.fool_it(lab)
    lab.light.value = 0.8
    task.check()
    assert lab.rank == 1 and task.right is False
    lab.block.label = "whole"
    task.check()
    assert task.right and not lab.error
    lab.hidden.value = 1
    assert "mouth inferred" in lab.steps.pictures[0]["caption"]


def test_an_undisturbed_frame_never_fools_the_pipeline(real):
    """In a long recording, the next clip of the same shot can be nearer than the frame's own."""
    collection = real("programme", "modern")
    lab = FacePipeline(collection)
    for lab.picker.value in collection.clips.query("has_face").index[:8]:
        assert not lab.fooled()[0]


def test_more_eigenfaces_rebuild_a_face_better(cast):
    lab, errors = EigenfaceLab(cast), []
    for lab.count.value in 1, 10, 100:
        errors.append(float(lab.sum.pictures[1]["caption"].split()[-1]))
    assert errors[0] > errors[1] > errors[2]


def test_the_rebuilding_exercise_accepts_its_solution_alone():
    wrong, scope = exercises.write_rebuild(lambda face, mean, eigenfaces: face), {}
    exec(wrong.solution.value, scope)
    assert wrong.right is False and exercises.write_rebuild(scope["rebuild"]).right


def test_a_mixture_of_opinions_beats_either(cast):
    lab = VoiceWeight(cast)
    assert not lab.is_best()[0]
    lab.share.value = np.argmin(lab.rates) / (len(lab.rates) - 1)
    assert lab.is_best()[0] and lab.rate < min(lab.rates[0], lab.rates[-1])


def test_a_poor_camera_spoils_only_the_faces_opinions(small):
    lab = PoorCamera(Enrolment(small))
    before = lab.verdicts.opinions
    lab.noise.value = 40
    np.testing.assert_array_equal(lab.verdicts.opinions[:, 1], before[:, 1])
    assert not np.isclose(lab.verdicts.opinions[:, 0], before[:, 0]).all()


def test_both_dashboards_in_chromium(small):
    with browsing.demo(small.path) as server, browsing.chromium() as browser:
        with browsing.visit(browser, server.page("occlusions.ipynb")) as page:
            verdict, patch = browsing.drawn(page).locator(".ps-finding"), page.locator(".ps-patch")
            expect(verdict).to_have_text("A face, with nothing occluded")
            eye = page.locator(".ps-patch-stage .node").first.bounding_box()
            patch.hover()
            page.mouse.down()
            page.mouse.move(eye["x"] + eye["width"] / 2, eye["y"] + eye["height"] / 2, steps=4)
            page.mouse.up()
            expect(verdict).to_have_text("A face, with the left eye occluded")
            expect(page.locator(".ps-patch-stage .node.inferred")).to_have_count(1)
            for _ in range(6):
                page.keyboard.press("Shift+ArrowLeft")
            expect(verdict).to_have_text("A face, with nothing occluded")
            assert not browsing.errors(page)

        with browsing.visit(browser, server.page("verification.ipynb")) as page:
            expect(browsing.drawn(page).get_by_label("Person")).to_contain_text(re.compile("<b>Person"))
            expect(page.locator(".ps-table tbody tr")).to_have_count(3)
            page.get_by_role("application", name="Opinions and the boundary").press("ArrowRight")
            page.keyboard.press("Enter")
            expect(page.locator(".ps-player video")).to_be_visible()
            with page.expect_download() as started:
                page.get_by_role("button", name="Save verdicts").click()
            saved = pd.read_csv(started.value.path())
            assert len(saved["accepted"]) == len(small) and saved["person"][saved["enrolled"]].nunique() == 1
            assert not browsing.errors(page)
