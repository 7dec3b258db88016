"""Whether a run of faces is one person, and whether a mouth speaks, on synthetic signals with known answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter1d

from personsearch.face import synchrony
from personsearch.face.tracks import changes_of_person
from personsearch.retrieval.arrays import unit

STEP, FRAME_RATE = 0.01, 12


@given(st.lists(st.integers(1, 8), min_size=1, max_size=5), st.integers(0, 99))
def test_a_run_is_divided_wherever_two_people_take_turns(lengths, seed):
    random, person = np.random.default_rng(seed), np.repeat(np.arange(len(lengths)) % 2, lengths)
    faces = unit(random.normal(size=(2, 128))[person] + 0.5 * random.normal(size=(len(person), 128)))
    assert changes_of_person(faces) == np.cumsum(lengths)[:-1].tolist()


def syllables(seed):
    """A minute of loudness, which rises and falls about four times a second."""
    return gaussian_filter1d(np.random.default_rng(seed).normal(size=6000), 6)


@pytest.mark.parametrize("delay", [-0.45, -0.2, 0, 0.2, 0.45])
def test_the_speaker_is_told_from_another_talker_at_any_delay(delay):
    loudness, rows = syllables(0), []
    for jaw in (loudness, syllables(1)):
        for start in range(2, 26, 4):
            times = start + np.arange(4 * FRAME_RATE) / FRAME_RATE
            opening = jaw[np.round((times + delay) / STEP).astype(int)]
            opening = opening + np.random.default_rng(start).normal(0, 1.5 * jaw.std(), len(times))
            rows.append(synchrony.correlations(times, np.diff(opening, prepend=0), loudness, STEP))
    speaker, other = synchrony.evidence_of_speaking(np.array(rows), np.full(12, 4.0 * FRAME_RATE)).reshape(2, -1)
    assert synchrony.DELAYS[np.mean(rows[:6], axis=0).argmax()] == pytest.approx(delay, abs=0.05)
    assert speaker.mean() > 1 and other.mean() < 0 and (speaker > other).all()


def test_one_jerk_is_no_motion():
    jerk, talk = np.zeros(48), np.diff(syllables(0)[:392:8]) * 5
    jerk[20] = 10
    assert synchrony.motion(jerk) < 0.01 and synchrony.motion(talk) > 0.1
