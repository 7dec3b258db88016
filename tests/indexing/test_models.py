"""Where the neural models come from, and that vectors of different models never meet."""

import filecmp
import hashlib
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from indexes import QUICK_OPTIONS, clip_of, index, marked_files, start

import personsearch as ps
from personsearch.indexing.models import HUB, SEGMENTER


@pytest.fixture
def videos(footage, tmp_path):
    (tmp_path / "videos").mkdir()
    for number, file in enumerate(sorted(footage.takes.glob("*.mp4"))[:3]):
        shutil.copy(file, tmp_path / "videos" / f"{number}.mp4")
    return tmp_path / "videos"


class Hub(BaseHTTPRequestHandler):
    """Answers for the four models as the Hugging Face hub does."""

    def do_HEAD(self):
        names = {f"/{repository}/resolve/{at}/{file}": name for name, (repository, file, at) in HUB.items()}
        self.server.asked.append(self.path)
        if self.path not in names:
            self.send_error(404)
            return b""
        body = (self.server.models / names[self.path]).read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def test_the_models_are_downloaded_once_and_nothing_else_is_asked_or_reported(footage, videos, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.models, hub.asked, home = footage.models, [], tmp_path / "home"
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        refused = start("index", videos, "--index", tmp_path / "refused.psx", *QUICK_OPTIONS[2:], env=env).communicate(
            timeout=120
        )
        assert "wrong SHA-256" in refused[1] and not list(home.rglob("*sface*.onnx"))
        # Two of the models here are other exports of the published ones, so the commands are told their hashes.
        own = {file: hashlib.sha256((hub.models / name).read_bytes()).hexdigest() for name, (_, file, _) in HUB.items()}
        code = f"from personsearch import cli, indexing; indexing.models.SHA256.update({own}); cli.main()"

        def run(*arguments):
            command = [sys.executable, "-c", code, *map(str, arguments)]
            done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
            return done.stdout, done.stderr

        first = run("index", videos, "--split", "never", "--format", "csv")
        asked, hub.asked = set(hub.asked), []
        (path,) = home.rglob("*.psx")
        second = run("search", path, videos / "1.mp4", "--top", 1)
        hub.shutdown()
    assert ",modern,3,3" in first[0] and "Downloading" in first[1] and len(asked) == len(HUB)
    assert "1.mp4" in second[0] and not hub.asked
    assert not list(home.rglob(".onnxruntime"))  # where its telemetry keeps a device id


def test_without_the_models_the_run_goes_on_and_a_later_one_adds_them(footage, videos, tmp_path):
    path = tmp_path / "videos.psx"
    paper, _ = index(videos, path, features="modern")
    assert paper.feature_sets == ("paper",) and "PERSONSEARCH_MODELS" in paper.notes[0]
    with pytest.raises(ps.InputError, match="no modern features"):
        paper.search(0, features="modern")
    search = paper.search(clip_of(paper, "0.mp4"))
    search.mark(irrelevant=[clip_of(paper, "2.mp4")])
    search.save("Ada")
    paper.search(videos / "1.mp4").save("From a file")

    modern, _ = index(videos, path, features="modern", models=footage.models)
    assert modern.feature_sets == ("modern", "paper") and modern.search(0).settings.fusion == "adaptive"
    assert marked_files(modern.search(name="Ada")) == {"2.mp4": False} and paper.changed()
    with pytest.warns(UserWarning, match="saved before these models"):
        assert modern.search(name="From a file").page(1)["file"].item() == "1.mp4"
    with pytest.raises(ps.InputError, match="lacks face_detector"):
        index(videos, path, features="modern", models=tmp_path)
    modern.contents.database.set_meta(models_folder=str(tmp_path / "unplugged"))
    bare, _ = index(videos, path, features="modern", split="auto")
    assert bare.features == "modern"  # never stripped of them
    shutil.copy(sorted(footage.takes.glob("*.mp4"))[3], videos / "3.mp4")
    for features in ("modern", "paper"):
        with pytest.raises(ps.InputError, match="models are not available"):
            index(videos, path, features=features)
    assert ps.load(path).features == "modern"
    assert bare.search(videos / "2.mp4", features="paper").page(1)["file"].item() == "2.mp4"


def test_other_weights_are_never_compared_with_the_stored_vectors(footage, videos, tmp_path):
    path, other = tmp_path / "videos.psx", tmp_path / "other"
    shutil.copytree(footage.models, other, copy_function=shutil.copyfile)
    (other / "face_encoder.onnx").write_bytes(b"not a model")
    before, _ = index(videos, path, features="modern", models=footage.models)
    with pytest.raises(ps.InputError, match="cannot be loaded"):
        index(videos, path, features="modern", models=other)

    documented = (footage.models / "face_encoder.onnx").read_bytes() + b"\x32\x01x"  # the same, with a doc string
    (other / "face_encoder.onnx").write_bytes(documented)
    with pytest.raises(ps.InputError, match="other models"):
        ps.load(path, models=other).search(videos / "0.mp4")
    with pytest.raises(ZeroDivisionError):  # a change of models that is interrupted, and then taken back
        ps.index(videos, path, split="never", models=other, progress=lambda *_: 1 / 0)
    assert index(videos, path, features="modern", models=footage.models)[0].features == "modern"
    example = before.examples(videos / "0.mp4")[0]
    after, steps = index(videos, path, features="modern", models=other)
    assert steps and hashlib.sha256(documented).hexdigest() in after.descriptors.models
    with pytest.raises(ps.InputError, match="other models"):
        after.search(example)


def test_a_modern_index_holds_eigenface_templates_that_are_worth_searching(real):
    table = ps.evaluate(real("rooms", "modern"), "strict", rounds=0, features="paper", modality="face", learner="none")
    assert table["ap"].item() > 0.62  # 0.45 on the detector's own eye points


def test_the_segmenter_comes_from_the_real_hub(shared, tmp_path):
    code = "from personsearch.indexing import models; print(models._from_hub(*models.HUB[models.SEGMENTER], True))"
    env = {name: value for name, value in os.environ.items() if name != "HF_HUB_OFFLINE"}
    env |= {"PERSONSEARCH_HOME": str(tmp_path), "HF_HOME": str(tmp_path), "HF_TOKEN": "stale"}
    path = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True, check=True).stdout
    assert filecmp.cmp(path.strip(), shared / "models" / SEGMENTER, shallow=False)


def test_a_folder_without_the_segmenter_works_and_never_replaces_its_turns(footage, videos, tmp_path):
    three = shutil.copytree(footage.models, tmp_path / "three", ignore=shutil.ignore_patterns(SEGMENTER, "other"))
    path, options = tmp_path / "videos.psx", {"features": "modern", "split": "auto"}
    plain, _ = index(videos, path, models=three, **options)
    assert plain.features == "modern" and plain.clips["has_voice"].all() and SEGMENTER in plain.notes[0]
    assert plain.search(videos / "1.mp4", "voice").page(1)["file"].item() == "1.mp4"
    assert index(videos, path, models=footage.models, **options)[1]
    assert not index(videos, path, models=three, **options)[1]
