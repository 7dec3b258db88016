"""The recorder: from Python, and in Chromium with a camera and a microphone that are fed from files."""

import shutil

import browsing
import cv2
import pytest
from playwright.sync_api import expect, sync_playwright
from views import click, request, settled

import personsearch as ps
from personsearch import media
from personsearch_widgets import Recorder
from personsearch_widgets.common import visit

WATCH_THE_CAMERA = """() => {
  const ask = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  window.lent = [];
  navigator.mediaDevices.getUserMedia = async (wanted) => (lent.push(await ask(wanted)), lent.at(-1));
}"""


@pytest.fixture
def home(cast, tmp_path, monkeypatch):
    monkeypatch.setenv("PERSONSEARCH_HOME", str(tmp_path))
    return tmp_path


def studio(cast, person):
    return cast.clips.index[(cast.clips["person"] == person) & (cast.clips["session"] == "studio")].tolist()


def record(recorder, video, person):
    request(recorder.camera, "recording", video, person=person, mp4=True)


def test_clips_keep_their_names_and_one_button_erases_them(cast, home):
    recorder, people = Recorder(), {"Zoë, “Z”": "Person 01", "../Ben": "Person 02", "<b>Cy": "Person 03"}
    for name, person in people.items():  # each arrives while the last is still being indexed
        record(recorder, cast.source(studio(cast, person)[0]).read_bytes(), name)
        recorder.work._on_ready()
    record(recorder, cast.source(studio(cast, "Person 02")[0]).read_bytes(), None)
    assert settled(recorder).results.children[2].tiles[0]["caption"] == "../Ben"
    assert set(recorder.volunteers.clips["person"]) == set(people)
    assert len(list(home.rglob("*.mp4"))) == 3 and len(settled(Recorder()).volunteers) == 3
    click(recorder, "Erase all recordings")
    assert not recorder.error and not [path for path in home.rglob("*") if path.suffix in (".mp4", ".psx", ".csv")]
    assert recorder.volunteers is None and len(recorder.clips.children) == len(recorder.results.children) == 1


def test_what_cannot_be_recorded_says_why(cast, home, monkeypatch):
    recorder = settled(Recorder())
    for video in b"", b"no video":
        record(recorder, video, "Ann")
        assert recorder.error and not list(home.rglob("*.mp4"))
    record(recorder, cast.source(0).read_bytes(), None)
    recorder.work.wait()
    assert "Record a few named clips first" in recorder.error and not list(home.rglob("*.mp4"))
    with pytest.raises(ps.InputError, match="seconds"):
        Recorder(seconds=600)
    monkeypatch.setattr(visit, "current", lambda: visit.Visit(visitor=True))
    (_, message) = Recorder().children
    assert "Only the host" in message.value


def test_in_chromium_the_camera_runs_from_a_click_until_the_clip_ends(cast, home):
    source, camera, microphone = cast.source(studio(cast, "Person 03")[0]), home / "camera.y4m", home / "voice.wav"
    frames = [cv2.resize(frame.image(), (640, 480)) for frame in media.frames(source, rate=10)]
    planes = [b"FRAME\n" + cv2.cvtColor(frame, cv2.COLOR_RGB2YUV_I420).tobytes() for frame in frames]
    camera.write_bytes(b"YUV4MPEG2 W640 H480 F10:1 Ip A1:1 C420jpeg\n" + b"".join(planes))
    microphone.write_bytes(media.wav(media.sound(source)))
    fakes = [f"--use-file-for-fake-video-capture={camera}", f"--use-file-for-fake-audio-capture={microphone}"]
    if (path := shutil.which("chromium") or shutil.which("google-chrome")) is None:
        pytest.skip("there is no Chromium or Chrome on PATH")
    with browsing.demo(cast.path) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--use-fake-device-for-media-stream", *fakes])
        with browsing.visit(browser, server.page("record.ipynb")) as page:
            folder = home / "data" / "recordings"
            expect(browsing.drawn(page).get_by_text(str(folder))).to_be_visible()
            page.evaluate(WATCH_THE_CAMERA)
            browsing.press(page, "Record a clip")
            expect(page.get_by_text("First type a name")).to_be_visible()
            page.get_by_label("Name", exact=True).fill("Ann")
            page.context.grant_permissions([])
            browsing.press(page, "Record a clip")
            expect(page.get_by_text("was not allowed to use the camera")).to_be_visible()

            page.context.grant_permissions(["camera", "microphone"])
            assert page.evaluate("lent.length") == 0 and not folder.exists()
            browsing.press(page, "Record a clip")
            volunteers = page.get_by_role("list", name="The volunteers").locator(".ps-caption")
            expect(volunteers).to_have_text(["Ann"], timeout=browsing.PATIENCE)  # so it has a face and a voice

            browsing.press(page, cast.title)
            browsing.press(page, "Record a query")
            best = browsing.results(page).first
            expect(best).to_contain_text("Person 03", timeout=browsing.PATIENCE)
            assert page.evaluate("lent.flatMap(s => s.getTracks()).map(track => track.readyState)") == ["ended"] * 4
            assert len(list(folder.rglob("*.webm"))) == 1 and not browsing.errors(page)

            browsing.press(page, "Erase all recordings")
            expect(page.get_by_text("All recordings are erased.")).to_be_visible()
            assert not folder.exists() and not volunteers.count()
        browser.close()
