"""The view of speaker turns, from Python and in Chromium by keyboard."""

import browsing
import numpy as np
import pandas as pd
import pytest
import sounds
from playwright.sync_api import expect
from views import settled

import personsearch as ps
from personsearch import media
from personsearch_widgets import TurnsView
from personsearch_widgets.inspect import turns_view


def test_a_long_recording_is_read_in_chunks_and_shown_a_minute_at_a_time(footage, monkeypatch):
    monkeypatch.setattr(turns_view, "CHUNK", 50)
    view = settled(TurnsView(footage.index_of_programme()))
    truth = pd.read_csv(footage.programme / "truth.csv")
    assert view.recording.path.name == "programme.mp4"
    assert len(view.turns.spans) == pytest.approx(truth["heard"].sum(), rel=0.24)
    view.start.value = last_minute = 60 * (truth["end"].max() // 60)
    assert view.chart.figure.layout.xaxis.range[0] == last_minute and view.table.frame.index[-1] == len(
        view.turns.spans
    )
    view.choice.value = turns_view.PROGRAMME
    assert "F is" in settled(view).score.value and view.chart.figure.layout.xaxis.range[0] == 0


def test_files_without_speech_or_sound_say_so(tmp_path):
    (tmp_path / "tune.wav").write_bytes(media.wav(sounds.tune(3)))
    view = settled(TurnsView(tmp_path / "tune.wav"))
    assert view.summary.value == "No speech" and view.rttm() == ""
    media.write_video(tmp_path / "mute.mp4", [np.zeros((8, 8, 3), np.uint8)], 1)
    view = TurnsView(tmp_path / "mute.mp4")
    view.work.wait()
    assert view.error == "mute.mp4 has no sound."
    with pytest.raises(ps.InputError, match="no turns"):
        view.rttm()


def test_turns_and_the_voice_lesson_work_by_keyboard(cast):
    with browsing.demo(cast.path) as server, browsing.chromium() as browser:
        with browsing.visit(browser, server.page("turns.ipynb")) as page:
            browsing.drawn(page).get_by_role("button", name="Play 2", exact=True).press("Enter")
            page.wait_for_function("document.querySelector('.ps-player video')?.currentTime > 0")
            rows = page.locator(".ps-table tbody tr")
            with page.expect_download() as started:
                page.get_by_role("button", name="Download RTTM").press("Enter")
            lines = started.value.path().read_text().splitlines()
            assert len(lines) == rows.count() > 8 and lines[0].startswith("SPEAKER synthetic-programme 1 ")
            page.locator(".widget-hslider", has_text="Penalty").locator(".noUi-handle").press("End")
            expect(rows).to_have_count(1)
            assert not browsing.errors(page)
        with browsing.visit(browser, server.page("02-voice.ipynb")) as page:
            slider = browsing.drawn(page).locator(".widget-hslider", has_text="Noise")
            slider.locator(".noUi-handle").press("ArrowRight")
            expect(slider.locator(".noUi-handle")).to_have_accessible_name("Noise")
            page.wait_for_function("[...document.querySelectorAll('audio')].at(-1).currentTime > 0")
            page.get_by_label("Answer").press("Tab")
            page.keyboard.press("Tab")
            expect(page.get_by_text("50 frames × 13")).to_be_hidden()
            page.keyboard.press("Enter")
            expect(page.get_by_text("50 frames × 13")).to_be_visible()
            assert not browsing.errors(page)
