"""The lessons' labs and method cells: what their prose claims must hold. nbval runs the worked cells."""

import re
import subprocess
import sys
import wave
from io import BytesIO

import numpy as np
import pytest
import sounds
from course import Lesson, cells, passes, tags
from views import descendants, settled

import personsearch as ps
from personsearch import voice
from personsearch.verification import decide
from personsearch_widgets.common import visit
from personsearch_widgets.common.background import Background
from personsearch_widgets.lessons.encoders import EncoderLab
from personsearch_widgets.lessons.learning import LearnerMaps, Replay


def numbers(text):
    return [float(number) for number in re.findall(r"[-+]?\d+(?:\.\d+)?", text)]


def test_the_lessons_on_the_paper_search_as_the_paper_does(cast):
    settings = Lesson(1, cast)("search").search.settings
    assert (settings.learner, settings.fusion) == ("svm", "sum")


def test_the_lesson_on_voices_paints_before_it_loads_librosa(cast):
    code = [cell["source"] for cell in cells(2) if cell["cell_type"] == "code" and "worked" not in tags(cell)]
    program = "\n".join([*code, "import sys; assert 'librosa' not in sys.modules"])
    subprocess.run([sys.executable, "-c", program], check=True)


def test_noise_changes_the_vector_until_the_clip_loses_itself(cast):
    lesson = Lesson(2, cast)
    lab = settled(lesson("lab"))
    task, clean = lesson("drown_the_voice"), lab.sound.value
    stored, heard = lab.bars.figure.data
    assert heard.y == pytest.approx(stored.y, abs=0.01) and not passes(task) and not lab.sound.autoplay
    lab.noise.value = 10
    assert passes(task) and lab.sound.autoplay and lab.sound.value != clean and not lab.error
    with wave.open(BytesIO(lab.sound.value)) as file:
        assert file.getnframes() / file.getframerate() == pytest.approx(2.8, abs=0.1)


def test_without_noise_no_clip_passes_the_noise_task(footage):
    """The clips of a two-shot share one turn, and so tie."""
    collection = footage.index_of_programme()
    lesson, clips = Lesson(2, collection), collection.clips.query("has_voice")
    lab, task = settled(lesson("lab")), lesson("drown_the_voice")
    for lab.picker.value in clips.index[clips.duplicated(["start", "end"], keep=False)][:4]:
        assert not passes(task)
    assert task.right is False


def test_more_coefficients_rebuild_the_bands_better(cast):
    lab, errors = settled(Lesson(2, cast)("frame")), []
    for value in (1, 4, 13):
        lab.kept.value = value
        levels, rebuilt = lab.bands.figure.data
        errors.append(np.linalg.norm(levels.y - rebuilt.y))
    lab.moment.value = lab.moment.max
    assert errors[0] > errors[1] > errors[2] and not lab.error


def test_the_whisper_has_the_mfccs_that_it_was_made_from():
    talk = sounds.talker(2)
    mfcc = voice.mfcc(talk)
    again = voice.mfcc(Lesson(2)["whisper"](mfcc))
    assert np.corrcoef(*((one - one.mean(axis=0))[:, 1:].ravel() for one in (mfcc, again)))[0, 1] > 0.8


def test_the_order_changes_the_ranking_and_some_query_misleads(cast):
    lesson = Lesson(4, cast)
    lab = lesson("lab")
    euclidean = lab.search.result.order.tolist()
    assert lab.ap >= 0.3
    lab.order.value = np.inf
    assert lab.search.result.order.tolist() != euclidean
    lab.modality.value, task, people = "voice", lesson("mislead"), cast.clips["person"]
    verdicts = set()
    for value in lab.material.sample[:16]:
        lab.picker.value = value
        assert passes(task) == (people[lab.grid.ids[0]] != people[lab.picker.value])
        verdicts.add(task.right)
    assert verdicts == {True, False}


def test_another_session_moves_a_person_away(cast):
    medians = [line.x[25] for line in settled(Lesson(4, cast)("rooms")).charts.children[0].figure.data]
    assert len(medians) == 4 and medians == sorted(medians)


def test_the_maps_follow_rounds_and_clicks(cast):
    lab = LearnerMaps(cast)
    before = [chart.figure for chart in lab.maps.values()]
    lab.round.value = 3
    assert len(lab.marks) == 24
    assert all(chart.figure != old for chart, old in zip(lab.maps.values(), before, strict=True))
    people = cast.clips["person"]
    stranger = people.index[people != people[lab.picker.value]].difference(list(lab.marks))[0]
    for mark in (True, False, None):
        lab.toggle(stranger)
        assert lab.marks.get(stranger) is mark


def test_a_replay_starts_from_the_same_page_as_no_learning(cast):
    lab = Replay(cast)
    first = lab.grid.ids
    lab.page.value = 5
    assert not set(first) & set(lab.grid.ids) and len(lab.found) == 41
    assert lab.found[:9].tolist() == lab.found_without[:9].tolist()


def test_the_unit_matters_only_before_normalising(cast):
    lab = Lesson(6, cast)("scale")
    _, before, after = numbers(settled(lab).remark.value)
    lab.controls["unit"].value = 0.5
    _, before_now, after_now = numbers(settled(lab).remark.value)
    assert after_now == after and before_now > before + 0.1


def test_the_sum_wins_until_the_voice_is_spoilt(cast):
    lesson = Lesson(6, cast)
    lab, task = lesson("lab"), lesson("spoil_the_sum")
    assert not passes(task)
    for value in lab.rule.options:
        lab.rule.value = value
        assert lab.rule.value in lab.plane.title and not lab.error
    lab.noise.value = 1
    assert passes(task)


def test_training_on_some_people_helps_on_others(cast):
    lesson = Lesson(10, cast)
    lab, task, verdicts, aps = lesson("training"), lesson("half_of_the_gain"), [], []
    for people in range(13):
        lab.controls["people"].value = people
        aps.append(numbers(settled(lab).headline.value)[0])
        verdicts.append(passes(task))
    assert sum(verdicts) == 1 and not verdicts[0] and aps[-1] > aps[0] + 0.05


def test_verification_opens_on_a_typical_person(cast):
    enrolment = Lesson(9, cast)("enrolment")

    def gain():
        verdicts, truth = decide(enrolment.experts, enrolment.value), enrolment.truth
        return np.sum(verdicts.accepted() == truth) - np.sum(verdicts.accepted("face") == truth)

    opened, gains = gain(), []
    for _, person in enrolment.person.options:
        enrolment.person.value = person
        gains.append(gain())
    assert 0 < np.quantile(gains, 0.25) <= opened <= np.quantile(gains, 0.75)


def test_the_footage_falls_into_its_tracks_and_lips_tell_who_speaks(cast):
    lesson = Lesson(11, cast)
    truth = lesson["programme"].truth
    seen = truth[truth["seen"]]
    assert lesson["follow"](8)[["start", "end"]].to_numpy() == pytest.approx(seen[["start", "end"]].to_numpy())
    assert len(lesson["follow"](60)) < len(seen)
    lab = lesson("lip_lab")
    for lab.controls["shot"].value in lesson["shots"].values():
        speaks = [numbers(chart.title)[0] > 0.4 for chart in settled(lab).charts.children]
        assert speaks == seen["heard"][seen["start"] == lab.controls["shot"].value[0]].tolist()
    found, true = numbers(settled(lesson("turn_lab")).headline.value)
    assert found == pytest.approx(true, abs=1)


def test_more_strangers_bring_more_false_alarms(cast):
    lab = Lesson(11, cast)("absent_lab")
    _, few = numbers(settled(lab).headline.value)
    lab.controls["strangers"].value = 23
    assert numbers(settled(lab).headline.value)[1] > few + 20


def test_without_models_the_lesson_says_how_to_get_them(cast, monkeypatch):
    assert "PERSONSEARCH_MODELS" in EncoderLab(cast).children[1].value
    monkeypatch.setattr(visit, "current", lambda: visit.Visit(visitor=True))
    (_, message) = EncoderLab(cast).children  # no button, since a visitor must not write on the host
    assert "Whoever runs this server" in message.value


def test_with_models_a_sample_is_encoded(shared, monkeypatch):
    monkeypatch.setenv("PERSONSEARCH_MODELS", str(shared / "models"))
    lab = EncoderLab(ps.datasets.synthetic(people=2, clips=2))
    lab.start.click()
    lab.work.wait()
    assert not lab.error and lab.ap["modern"] > 0.7 and len(lab.grids["modern"].ids) == 3


def test_the_clips_of_a_two_shot_are_not_encoded(own):
    first, second = EncoderLab(own).ids[:2]
    own.clips.loc[second, ["file", "start", "end"]] = own.clips.loc[first, ["file", "start", "end"]]
    assert not {first, second} & set(EncoderLab(own).ids)
    own.clips["person"] = None
    assert not {first, second} & set(EncoderLab(own).ids)


def test_the_networks_beat_the_papers_features_on_real_voices(real):
    lab = EncoderLab(real("rooms", "modern"))
    assert lab.ap["modern"] > min(lab.ap["paper"] + 0.3, 0.99) and not lab.error


ROWS = np.random.default_rng(0).normal(size=(12, 3))
SPARSE = {
    "no labels": {"face": ROWS, "voice": ROWS[::-1]},
    "faces only": {"face": ROWS, "person": list("aaabbbcccddd")},
    "one clip": {"face": ROWS[:1], "voice": ROWS[:1], "person": ["a"]},
}


@pytest.mark.parametrize("number", range(1, 12))
@pytest.mark.parametrize("kind", SPARSE)
def test_on_a_sparse_collection_a_dashboard_works_or_says_what_it_needs(number, kind):
    """A dashboard runs all but the worked cells, and stops at one that raises."""
    lesson = Lesson(number, ps.Collection.from_vectors(**SPARSE[kind]))
    for key, cell in lesson.cells.items():
        left_out = key in ("imports", "collection", "watch", "track_lab", "turn_lab", "lip_lab")
        if not left_out and "worked" not in tags(cell) and hasattr(view := lesson(key), "error"):
            for job in [part for part in descendants(view) if isinstance(part, Background)]:
                job.wait()
            if "answer" in tags(cell) and hasattr(view, "check") and not view.error:
                view.guard(view.check)()
            assert not re.match(r"\w+Error", view.error), key
    assert len(lesson["collection"]) == len(SPARSE[kind]["face"])
