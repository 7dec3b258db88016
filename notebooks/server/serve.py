"""`personsearch demo`: the notebooks as dashboards, under Voilà, for oneself or for a class."""

import asyncio
import os
import re
import secrets
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

from tornado import httpserver, netutil

from personsearch.errors import InputError
from personsearch.progress import tell
from personsearch.retrieval import Settings
from personsearch_widgets.common.visit import Visit

from ..catalogue import NOTEBOOKS
from .kernels import forking
from .registry import Registry, located

PathLike = str | os.PathLike[str]
LOOPBACK = ("127.0.0.1", "localhost", "::1")
USUAL_PORTS = range(8866, 8900)


def demo(
    source: PathLike | None = None,
    port: int | None = None,
    browser: bool = True,
    share: bool = False,
    host: str | None = None,
    settings: PathLike | None = None,
    models: PathLike | None = None,
    notebooks: PathLike = NOTEBOOKS,
    prefix: str = "/",
) -> None:
    """Serve the dashboards until Ctrl-C, and print their address with its token.

    `source` is a folder of recordings or an index; without one, the synthetic cast. `settings` is a settings file for
    searches to start from, and `notebooks` a folder with one's own versions of the notebooks. With `share`, other
    machines may connect, and everyone is a visitor: the index is read only, and no page takes a path. `prefix` is
    the path under which a proxy offers the pages.
    """
    base = f"/{prefix.strip('/')}/".replace("//", "/")
    if not re.fullmatch(r"/([\w~@%.-]+/)*", base, re.ASCII):
        raise InputError(f"The prefix {prefix!r} is not the path of an address, such as /user/ada/proxy/8866/.")
    host = host or ("0.0.0.0" if share else LOOPBACK[0])
    if host not in LOOPBACK and not share:
        raise InputError(f"Listening on {host} opens the server to other machines. Add --share if that is meant.")
    if not (located(notebooks) / "search.ipynb").is_file():
        raise InputError(f"{notebooks} has no search.ipynb. `personsearch lab FOLDER` copies the notebooks.")
    if settings is not None:
        Settings.load(located(settings))  # a bad file is refused here, and not on every page
    registry = Registry(source, _absolute(models), private=not share)
    sockets = _bind(host, port)
    with tempfile.TemporaryDirectory(prefix="personsearch-") as scratch, forking(for_class=share):
        visit = Visit(models=registry.models, settings=_absolute(settings), scratch=scratch, visitor=share)
        try:
            registry.prepare(registry.default)
            asyncio.run(_serve(sockets, host, browser, located(notebooks), registry, visit, base))
        finally:
            registry.close()


def _absolute(path: PathLike | None) -> str | None:
    return None if path is None else str(located(path))


def _bind(host: str, port: int | None) -> list[socket.socket]:
    for candidate in USUAL_PORTS if port is None else [port]:
        try:
            return netutil.bind_sockets(candidate, host)
        except (OSError, OverflowError) as error:
            cause = error
    raise InputError(f"Cannot listen on {host}, port {candidate}: {cause}. Choose another port with --port.")


def _name_in_address(host: str) -> str:
    if host in ("0.0.0.0", "::"):  # all of the machine's addresses
        return socket.gethostname()
    is_ipv6 = ":" in host
    return f"[{host}]" if is_ipv6 else host


async def _serve(
    sockets: list[socket.socket], host: str, browser: bool, notebooks: Path, registry: Registry, visit: Visit, base: str
) -> None:
    # Imported only now, while the cast is being made and the kernels warm up. jsonschema can do without this checker
    # of addresses, which takes as long to load as all of Voilà.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from . import handlers, voila_app

    stopping = asyncio.Event()
    loop = asyncio.get_running_loop()
    token = secrets.token_hex(handlers.SECRET_BYTES)
    application = voila_app.application(notebooks, registry, visit, token, base)
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & set(signal.Signals.__members__):
        signal.signal(signal.Signals[name], lambda *_: loop.call_soon_threadsafe(stopping.set))
    server = httpserver.HTTPServer(application)
    server.add_sockets(sockets)

    port = sockets[0].getsockname()[1]
    address = f"http://{_name_in_address(host)}:{port}{base[:-1]}"
    if visit.visitor:
        tell("Class server: whoever has this address sees and hears the collection. The connection is not encrypted.")
    tell("The dashboards are at this address. Ctrl-C stops them.")
    print(f"{address}/?token={token}", flush=True)
    if visit.visitor:
        key = application.settings["host_key"]
        tell(f"Your own page, for a class study. Keep this address to yourself: {address}/host/{key}")
    if browser:
        ticket = f"{address}/ticket/{application.settings['ticket']}"
        threading.Thread(target=webbrowser.open, args=(ticket,), daemon=True).start()

    await stopping.wait()
    server.stop()
    await application.settings["kernel_manager"].shutdown_all(now=True)
