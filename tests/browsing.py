"""Real servers and a real Chromium, for the browser tests and the benchmarks."""

import os
import queue
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 90_000  # milliseconds: a kernel starts slowly on a busy machine
expect.set_options(timeout=PATIENCE / 3)


@dataclass
class Server:
    process: subprocess.Popen
    address: str  # as printed, with the token
    lag: float = 0.0  # seconds that `behind_proxy` adds to a round trip, from now on
    is_down: bool = False  # whether `behind_proxy` loses all that is sent
    connections: list = field(default_factory=list)

    def hang_up(self):
        while self.connections:
            with suppress(OSError):
                self.connections.pop().shutdown(socket.SHUT_RDWR)

    @property
    def origin(self):
        return f"http://{urlsplit(self.address).netloc}"

    @property
    def token(self):
        return self.address.rpartition("token=")[2]

    def page(self, path):
        """The address of a page, such as "search.ipynb", with the token."""
        return f"{self.origin}/{path}{'&' if '?' in path else '?'}token={self.token}"

    def kernels(self):
        """The pages' processes: children of the fork server or, where there is none, of the server."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.Error):
                command = " ".join(child.cmdline())
                found += child.children() if "forkserver" in command else [child] * ("ipykernel_launcher" in command)
        return found


@contextmanager
def running(*arguments, env=None, **options):
    """Run Python with these arguments until the block ends. It has to print an address on loopback."""
    process = subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | (env or {}),
        **options,
    )
    try:
        found = (re.search(r"http://(?:127\.0\.0\.1|localhost):[1-9]\S+", line) for line in process.stdout)
        address = next(filter(None, found), None)
        assert address, "the server ended without printing its address"
        yield Server(process, address[0])
    finally:
        process.terminate()
        process.communicate(timeout=60)


def demo(*arguments, env=None):
    """`personsearch demo` with these arguments, on any free port."""
    command = "from personsearch.cli import main; main()"
    return running("-c", command, "demo", *arguments, "--port", 0, "--no-browser", env=env)


@contextmanager
def behind_proxy(server, rewrite=lambda chunk: chunk):
    """The server by way of another port on loopback, which holds back all traffic by the result's `lag`."""

    def read(source, chunks):
        with suppress(OSError):
            while chunk := source.recv(1 << 16):
                if not proxy.is_down:
                    chunks.put((time.monotonic() + proxy.lag / 2, rewrite(chunk)))
        chunks.put(None)

    def write(chunks, target):
        with suppress(OSError), target:
            for due, chunk in iter(chunks.get, None):
                time.sleep(max(0, due - time.monotonic()))
                target.sendall(chunk)
            target.shutdown(socket.SHUT_RDWR)

    def accept():
        with suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", urlsplit(server.address).port))
                proxy.connections += ends
                for source, target in ends, ends[::-1]:
                    chunks = queue.SimpleQueue()
                    threading.Thread(target=read, args=(source, chunks), daemon=True).start()
                    threading.Thread(target=write, args=(chunks, target), daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        origin = f"http://127.0.0.1:{listener.getsockname()[1]}"
        proxy = replace(server, address=server.address.replace(server.origin, origin))
        threading.Thread(target=accept, daemon=True).start()
        try:
            yield proxy
        finally:
            with suppress(OSError):
                listener.shutdown(socket.SHUT_RDWR)


@contextmanager
def chromium():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        pytest.skip("there is no Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        # No name resolves, so a stray request is noticed without ever leaving the machine.
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        browser = playwright.chromium.launch(executable_path=path, args=[only_loopback])
        yield browser
        browser.close()


@contextmanager
def visit(browser, address, width=1440, height=900, dark=False, ignore=(), touch=False):
    """A page in a new browser profile. Leaving the block fails on any console error or request to another host."""
    look = {"viewport": {"width": width, "height": height}, "color_scheme": "dark" if dark else "light"}
    context = browser.new_context(**look, has_touch=touch)
    context.set_default_timeout(PATIENCE)
    page, faults, host = context.new_page(), [], urlsplit(address).netloc
    page.on("console", lambda said: said.type == "error" and faults.append(f"{said.text} {said.location['url']}"))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("request", lambda request: urlsplit(request.url).netloc in ("", host) or faults.append(request.url))
    try:
        page.goto(address)
        yield page
        unexpected = [fault for fault in faults if not any(part in fault for part in ignore)]
        assert not unexpected, unexpected
    finally:
        page.goto("about:blank")  # leaving is what stops the page's kernel
        context.close()


def drawn(page):
    """Wait until a dashboard shows its widgets, and fail if it shows an error."""
    page.locator(".site-drawn").wait_for()
    assert not errors(page), errors(page)
    return page


def errors(page):
    """The error messages on the page."""
    return page.locator(".ps-error:not(:empty)").all_inner_texts()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def results(page):
    """The tiles of a search's results."""
    return page.get_by_role("list", name="Results").get_by_role("listitem")


def clips(tiles):
    tiles.first.wait_for()
    return [int(clip) for clip in tiles.evaluate_all("tiles => tiles.map(tile => tile.dataset.clip)")]


def eventually(condition, seconds=30):
    """Wait for something that happens outside the page."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.1)
