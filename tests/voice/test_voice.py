"""MFCCs against librosa, speech against what is not speech, and speaker turns against known conversations."""

import tracemalloc

import librosa
import numpy as np
import pandas as pd
import pytest
import sounds
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.stats import multivariate_normal

from personsearch import media, voice
from personsearch.datasets.studio.people import person
from personsearch.datasets.studio.rooms import ROOMS, record
from personsearch.datasets.studio.speech import speak
from personsearch.errors import InputError
from personsearch.evaluation.speaker_changes import ChangeCounts, count_changes, speaker_changes
from personsearch.voice import cepstrum, encoder, turns

TALK = sounds.talker(4)


def turns_of(samples, **settings):
    return voice.find_turns(voice.mfcc(samples), voice.speech_frames(samples), **settings)


def conversation(*speakers):
    """Five seconds from each of these members of the synthetic cast."""
    rng = np.random.default_rng(0)
    return record(np.concatenate([speak(person(who, 0).voice, 5, rng).samples for who in speakers]), ROOMS[0], rng)


def gaussian_speakers(count, frames=200):
    """MFCCs of `count` speakers in turn, all of them speech."""
    rng = np.random.default_rng(0)
    mfcc = np.concatenate(
        [rng.normal(rng.normal(0, 10, 13), rng.choice([3, 15], 13), (frames, 13)) for _ in range(count)]
    )
    return mfcc.astype(np.float32), np.ones(len(mfcc), bool)


@pytest.mark.parametrize("samples", [TALK, sounds.noise(21, 1), TALK[:701]], ids=["talk", "several blocks", "short"])
def test_mfccs_in_blocks_are_librosas_in_one_piece(samples):
    def whole(**options):
        return pytest.approx(librosa.feature.mfcc(y=samples, sr=16_000, window="hamming", **options).T, abs=2e-3)

    usual = whole(n_mfcc=13, n_fft=640, hop_length=320, n_mels=40)
    assert voice.mfcc(samples) == usual and voice.mfcc_steps(samples).mfcc == usual
    assert voice.mfcc(samples, 20, 0.025, 0.01, 26) == whole(n_mfcc=20, n_fft=400, hop_length=160, n_mels=26)


@pytest.mark.parametrize("wrong", [{"coefficients": 41}, {"window": 0}, {"hop": np.nan}, {"bands": 0}])
def test_a_wrong_mfcc_argument_is_named(wrong):
    with pytest.raises(InputError, match=next(iter(wrong))):
        voice.mfcc(TALK, **wrong)


@given(st.floats(-4, 0.5))
def test_gain_moves_only_coefficient_zero(power):
    change = voice.mfcc(TALK[:8000] * np.float32(10**power)) - voice.mfcc(TALK[:8000])
    assert change[:, 0] == pytest.approx(20 * power * np.sqrt(cepstrum.BANDS), abs=0.01)
    assert np.abs(change[:, 1:]).max() < 0.01


@pytest.mark.parametrize("length", [0, 1, 319, 320, 321, 1000])
@pytest.mark.parametrize("samples", [TALK, 0 * TALK], ids=["talk", "silence"])
def test_scraps_of_sound_give_matching_finite_frames(samples, length):
    mfcc, speech = voice.mfcc(samples[:length]), voice.speech_frames(samples[:length])
    assert len(mfcc) == len(speech) == (length and 1 + length // 320) and np.isfinite(mfcc).all()
    assert not len(voice.find_turns(mfcc, speech).changes)


@pytest.mark.parametrize(("name", "samples"), sounds.not_speech().items(), ids=list(sounds.not_speech()))
def test_music_noise_and_silence_are_not_speech(name, samples):
    assert not voice.speech_frames(samples).any()


@pytest.mark.parametrize("gain", [1e-4, 1, 3])
def test_speech_is_found_where_it_is_at_any_gain(gain):
    samples = np.concatenate([sounds.noise(2) / 300, TALK, sounds.noise(2, seed=1) / 300]) * np.float32(gain)
    before, during, after = np.split(voice.speech_frames(samples), [97, 303])
    assert during.mean() > 0.6 and not before.any() and not after.any()


def test_speech_is_found_when_flat_or_over_music():
    assert voice.speech_frames(sounds.talker(4, intonation=0.025)).mean() > 0.5
    assert voice.speech_frames(TALK + 0.2 * sounds.not_speech()["band"]).mean() > 0.5


def test_quality_falls_with_noise():
    talk = np.pad(TALK, voice.RATE)  # the background is heard in the pauses
    speech = voice.speech_frames(talk)
    clean, some, much = (voice.speech_quality(talk + gain * sounds.noise(6), speech) for gain in (0.003, 0.05, 0.5))
    assert 1 >= clean > some + 0.1 > much + 0.2 and voice.speech_quality(talk, speech & False) == 0


def test_delta_bic_is_the_gain_in_likelihood_less_the_price(monkeypatch):
    monkeypatch.setattr(turns, "_RIDGE", 0)
    left, right = np.split(gaussian_speakers(2)[0][:330, :3].astype(float), [200])

    def likelihood(frames):
        return multivariate_normal(frames.mean(axis=0), np.cov(frames.T, bias=True)).logpdf(frames).sum()

    gain = likelihood(left) + likelihood(right) - likelihood(np.concatenate([left, right]))
    expected = gain - 0.7 * (3 + 6) / 2 * np.log(330)
    assert turns.delta_bic(turns.moments(left), turns.moments(right), 0.7) == pytest.approx(expected)


def test_the_curve_is_the_criterion_of_each_window():
    mfcc, speech = gaussian_speakers(20)  # longer than a block of running sums
    found = voice.find_turns(mfcc, speech, window=2, penalty=1)
    for time, bic in list(zip(found.times, found.bic, strict=True))[::50]:
        at = round(time / voice.HOP + 0.5)
        halves = (turns.moments(mfcc[first : first + 50, 1:].astype(float)) for first in (at - 50, at))
        assert bic == pytest.approx(turns.delta_bic(*halves, 1), abs=1e-4)
    assert found.changes == pytest.approx(4 * np.arange(1, 20), abs=0.05)


def test_a_conversation_is_cut_and_a_monologue_is_not():
    talk = conversation(0, 1, 0)
    found = turns_of(talk)
    assert found.changes == pytest.approx([5, 10], abs=0.5) and set(found.changes) <= set(found.candidates)
    assert np.ravel(found.spans) == pytest.approx([0, 5, 5, 10, 10, 15], abs=0.5)
    assert len(turns_of(talk, penalty=5).spans) == len(turns_of(conversation(0, 0, 0)).spans) == 1
    first, second, third = (voice.mfcc(part)[voice.speech_frames(part)] for part in np.split(talk, 3))
    assert voice.same_speaker(first, third) and not voice.same_speaker(first, second)


def test_a_long_pause_ends_a_turn_but_is_no_change_of_speaker():
    found = turns_of(np.concatenate([TALK, np.zeros(6 * voice.RATE, np.float32), TALK]))
    assert len(found.spans) == 2 and not len(found.changes)


def test_memory_and_work_grow_linearly(monkeypatch):
    fitted, cost = [], turns._cost
    monkeypatch.setattr(turns, "_cost", lambda sums: fitted.append(sums[..., 0, 0].size) or cost(sums))

    def spent(speakers):
        frames = gaussian_speakers(speakers)
        fitted.clear()
        tracemalloc.start()
        voice.find_turns(*frames)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return np.array([peak, sum(fitted)])

    assert (spent(160) < 4.2 * spent(40)).all()


@pytest.mark.parametrize("settings", [{"window": 0}, {"penalty": -1}, {"penalty": np.nan}, {"shortest": np.inf}])
def test_bad_settings_are_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        voice.find_turns(*gaussian_speakers(1), **settings)


def test_rttm_has_ten_fields_whatever_the_names():
    assert voice.rttm("a talk", [(0.5, 2), (2, 3.25)]).splitlines() == [
        "SPEAKER a_talk 1 0.500 1.500 <NA> <NA> turn1 <NA> <NA>",
        "SPEAKER a_talk 1 2.000 1.250 <NA> <NA> turn2 <NA> <NA>",
    ]
    assert voice.rttm("", [(0, 1)], ["Ada\nL."]).split()[1::6] == ["<NA>", "Ada_L."] and not voice.rttm("x", [])
    with pytest.raises(InputError, match="2 speakers"):
        voice.rttm("x", [(0, 1)], ["a", "b"])


@given(*[st.lists(st.integers(0, 24).map(lambda quarter: quarter / 4), min_size=1, max_size=8)] * 2)
def test_changes_are_paired_as_often_as_can_be(found, true):
    near = csr_array(np.abs(np.subtract.outer(found, true)) <= 0.5)
    assert count_changes(found, true) == ChangeCounts(
        len(true), len(found), (maximum_bipartite_matching(near) >= 0).sum()
    )


def test_scores_follow_from_the_counts():
    speech = pd.DataFrame({"start": [5, 0, 2, 9], "person": list("baaa")})
    counts = count_changes([1, 5.2, 7], speaker_changes(speech)) + count_changes([], [])
    assert (counts.precision, counts.recall, counts.f) == (1 / 3, 1 / 2, 2 / 5)
    assert count_changes([], []).f == 1 and count_changes([], [1]).f == 0


def test_the_network_hears_at_least_a_second_and_at_most_eight():
    for seconds, heard in [(0.3, 1), (30, 8)]:
        samples = sounds.noise(seconds)
        assert len(encoder.excerpt(samples, np.ones(1 + len(samples) // 320, bool))) == heard * voice.RATE
    with pytest.raises(InputError, match="no speech"):
        encoder.excerpt(TALK, np.zeros(201, bool))


def test_the_real_programme_is_cut_from_its_sound_alone(shared):
    folder = shared / "data/programme"
    true = speaker_changes(pd.read_csv(folder / "truth.csv").query("heard == 1"))
    assert count_changes(turns_of(media.sound(folder / "programme.mp4")).changes, true).f >= 0.8


def test_real_monologues_stay_whole(shared):
    counts = np.array([len(turns_of(media.sound(path)).spans) for path in (shared / "data/javanese").glob("*.mp4")])
    assert counts.min() == 1 and np.mean(counts > 1) <= 0.05
