"""Fetching CREMA-D, from a local server that holds six of its real files."""

import csv
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from personsearch.datasets import crema, crema_d
from personsearch.errors import InputError


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/VideoFlash/")
        self.server.asked.append(name)
        fault, file = self.server.faults.get(name), self.server.folder / name
        if fault == "refusal" or not file.is_file():
            self.send_error(403 if fault else 404)
            return
        if fault == "cut once":
            del self.server.faults[name]
        body = file.read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"wrong hash": body[::-1], "cut": body[:9000], "cut once": body[:9000]}.get(fault, body))

    def log_message(self, *_):
        pass


@pytest.fixture
def mirror(shared, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.folder, server.asked, server.faults = shared / "data" / "crema-d", [], {}
        server.url = f"http://127.0.0.1:{server.server_port}/VideoFlash"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def published(shared):
    with (shared / "data" / "crema-d" / "videoflash_sha256.csv").open() as table:
        return {row["name"]: row["sha256"] for row in csv.DictReader(table)}


@pytest.fixture
def six(mirror, published):
    hashes = {file.name: published[file.name] for file in sorted(mirror.folder.glob("*.flv"))}
    assert len(hashes) == 6
    return hashes


def assert_faithful(folder, mirror):
    for file in folder.iterdir():
        assert file.read_bytes() == (mirror.folder / file.name).read_bytes()


def test_each_actor_says_ten_different_sentences():
    chosen = crema.chosen_clips()
    assert chosen.groupby("person")["sentence"].nunique().tolist() == [10] * 91
    assert chosen["sha256"].nunique() == 910
    assert crema.chosen_clips(3, 2)["person"].tolist() == ["1001", "1001", "1002", "1002", "1003", "1003"]


def test_the_hashes_are_the_published_ones(published):
    chosen = crema.chosen_clips()
    assert chosen["sha256"].tolist() == [published[name] for name in chosen["file"]]


def test_one_call_downloads_labels_indexes_and_gives_credit(mirror, tmp_path, capsys):
    collection = crema_d(people=1, clips=1, folder=tmp_path, base_url=mirror.url)
    assert collection.clips[["person", "has_face", "has_voice"]].to_numpy().tolist() == [["1001", True, True]]
    said = capsys.readouterr()
    assert "Open Database License" in said.err and "Cao H" in said.err and not said.out
    assert len(crema_d(people=1, clips=1, folder=tmp_path, base_url=mirror.url)) == 1
    assert len(mirror.asked) == 1


@pytest.mark.parametrize(("fault", "cause"), [("wrong hash", "wrong SHA-256"), ("cut", "was cut"), ("refusal", "403")])
def test_a_failure_is_named_and_the_next_run_carries_on(mirror, six, tmp_path, fault, cause):
    last = list(six)[-1]
    mirror.faults[last] = fault
    with pytest.raises(InputError, match=f"{last}: .*{cause}"):
        crema.download(six, tmp_path, mirror.url)
    assert {file.name for file in tmp_path.iterdir()} == set(six) - {last}

    mirror.faults, mirror.asked = {}, []
    crema.download(six, tmp_path, mirror.url)
    assert mirror.asked == [last]
    assert_faithful(tmp_path, mirror)


def test_one_cut_connection_and_a_damaged_file_mend_themselves(mirror, six, tmp_path):
    first, second, *_ = six
    mirror.faults[first] = "cut once"
    (tmp_path / second).write_bytes(b"half a file")
    crema.download(six, tmp_path, mirror.url)
    assert len(list(tmp_path.iterdir())) == 6
    assert_faithful(tmp_path, mirror)


def test_a_failure_stops_the_remaining_downloads(mirror, tmp_path):
    with pytest.raises(InputError, match="404"):
        crema_d(folder=tmp_path, base_url=mirror.url)
    assert len(mirror.asked) < 50


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"people": 92}, "from 1 to 91"), ({"clips": 0}, "from 1 to 10"), ({"base_url": "VideoFlash"}, "http")],
)
def test_bad_options_are_refused_before_any_request(mirror, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        crema_d(**{"folder": tmp_path, "base_url": mirror.url} | options)
    assert mirror.asked == []


def test_the_mirror_takes_over_when_the_usual_host_refuses(mirror, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        usual = f"http://127.0.0.1:{closed.getsockname()[1]}/VideoFlash"
        monkeypatch.setattr(crema, "BASE_URL", usual)
        monkeypatch.setattr(crema, "MIRROR", mirror.url)
        assert len(crema_d(people=1, clips=1, folder=tmp_path, base_url=usual)) == 1 and mirror.asked
