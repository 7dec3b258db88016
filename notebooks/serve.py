"""`personsearch demo`: the notebooks as dashboards, under Voilà, for oneself or for a class."""

import asyncio
import logging
import os
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from pathlib import Path
from typing import Any

import jinja2
from tornado import httpserver, netutil, web
from traitlets.config import Config
from voila.app import Voila

import personsearch_widgets
from personsearch.errors import InputError
from personsearch.progress import tell
from personsearch.retrieval import Settings
from personsearch_widgets.visit import HEADER, Visit

from . import handlers
from .catalogue import NOTEBOOKS
from .shelf import Shelf

PathLike = str | os.PathLike[str]
LOOPBACK = ("127.0.0.1", "localhost", "::1")
USUAL_PORTS = range(8866, 8900)
TEMPLATES = NOTEBOOKS / "template"
# Of Voilà's own routes only these are kept: none of them lists or serves the user's files.
VOILA_ROUTES = ("/api/kernels/", "/voila/static/", "/voila/labextensions/", "/voila/api/shutdown/", "/login")
# The browser itself refuses any request to another host. Voilà and anywidget need the inline and blob scripts.
CONTENT_POLICY = (
    "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'; form-action 'self'"
)


def demo(
    source: PathLike | None = None,
    port: int | None = None,
    browser: bool = True,
    share: bool = False,
    host: str | None = None,
    settings: PathLike | None = None,
    models: PathLike | None = None,
    notebooks: PathLike = NOTEBOOKS,
) -> None:
    """Serve the dashboards until Ctrl-C, and print their address with its token.

    `source` is a folder of recordings or an index; without one, the synthetic cast. `settings` is a settings file for
    searches to start from, and `notebooks` a folder with one's own versions of the notebooks. With `share`, other
    machines may connect, and everyone is a visitor: the index is read only, and no page takes a path.
    """
    host = host or ("0.0.0.0" if share else LOOPBACK[0])
    if host not in LOOPBACK and not share:
        raise InputError(f"Listening on {host} opens the server to other machines. Add --share if that is meant.")
    if not (Path(notebooks).expanduser() / "search.ipynb").is_file():
        raise InputError(f"{notebooks} has no search.ipynb. `personsearch lab FOLDER` copies the notebooks.")
    if settings is not None:
        Settings.load(Path(settings).expanduser())  # a bad file is refused here, and not on every page
    shelf = Shelf(source, _absolute(models), private=not share)
    sockets = _bind(host, port)
    with tempfile.TemporaryDirectory(prefix="personsearch-") as scratch:
        visit = Visit(models=shelf.models, settings=_absolute(settings), scratch=scratch, visitor=share)
        try:
            shelf.prepare(shelf.default)
            asyncio.run(_serve(sockets, host, browser, Path(notebooks).expanduser().resolve(), shelf, visit))
        finally:
            shelf.close()


def _absolute(path: PathLike | None) -> str | None:
    return None if path is None else str(Path(path).expanduser().resolve())


def _bind(host: str, port: int | None) -> list[socket.socket]:
    for candidate in USUAL_PORTS if port is None else [port]:
        try:
            return netutil.bind_sockets(candidate, host)
        except (OSError, OverflowError) as error:
            cause = error
    raise InputError(f"Cannot listen on {host}, port {candidate}: {cause}. Choose another port with --port.")


async def _serve(
    sockets: list[socket.socket], host: str, browser: bool, notebooks: Path, shelf: Shelf, visit: Visit
) -> None:
    stopping, loop = asyncio.Event(), asyncio.get_running_loop()
    voila = _voila(notebooks, visit)
    application = _application(voila, shelf, visit)
    for name in {"SIGINT", "SIGTERM", "SIGHUP"} & set(signal.Signals.__members__):
        signal.signal(signal.Signals[name], lambda *_: loop.call_soon_threadsafe(stopping.set))
    server = httpserver.HTTPServer(application)
    server.add_sockets(sockets)

    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"http://{name}:{sockets[0].getsockname()[1]}"
    if visit.visitor:
        tell("Class server: whoever has this address sees and hears the collection. The connection is not encrypted.")
    tell("The dashboards are at this address. Ctrl-C stops them.")
    print(f"{address}/?token={voila.token}", flush=True)
    if browser:
        ticket = f"{address}/ticket/{application.settings['ticket']}"
        threading.Thread(target=webbrowser.open, args=(ticket,), daemon=True).start()

    await stopping.wait()
    server.stop()
    await voila.kernel_manager.shutdown_all(now=True)


def _voila(notebooks: Path, visit: Visit) -> Voila:
    config = Config()
    config.VoilaConfiguration.update(
        prelaunch_hook=handlers.add_site,
        http_header_envs=[HEADER],
        allow_template_override="NO",
        allow_theme_override="NO",
        show_tracebacks=True,  # our template shows the message alone
        extension_allowlist=["anywidget", "@jupyter-widgets/jupyterlab-manager", "@voila-dashboards/widgets-manager8"],
    )
    # A page stops its kernel on leaving. This is for the browser that crashed or lost its network.
    config.MappingKernelManager.update(cull_idle_timeout=60, cull_interval=10)
    config.MappingKernelManager.transport_encryption = "auto"  # against other users of the machine
    config.ZMQChannelsWebsocketConnection.limit_rate = False  # a dropped message would leave a widget half drawn
    config.IdentityProvider.cookie_options = {"samesite": "Lax"}
    voila = Voila(config=config, root_dir=str(notebooks), token=secrets.token_hex(24), config_file_paths=[])
    voila.log_level = logging.ERROR
    logging.getLogger("tornado.general").setLevel(logging.ERROR)  # it warns of Jupyter's own ping timeout
    voila.initialize([])
    voila.connection_dir = visit.scratch
    voila.template_paths = [str(TEMPLATES), *voila.template_paths]
    return voila


def _application(voila: Voila, shelf: Shelf, visit: Visit) -> web.Application:
    settings: dict[str, Any] = voila.init_settings() | {
        "shelf": shelf,
        "visit": visit,
        "notebooks": voila.root_dir,
        "ticket": secrets.token_hex(24),
        "jinja2_env": jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True),
        "allow_remote_access": visit.visitor,
        "xsrf_cookies": True,
        "headers": {"Content-Security-Policy": CONTENT_POLICY, "Referrer-Policy": "same-origin"},
        "default_handler_class": handlers.Missing,
        "log_function": lambda _request: None,
    }
    voila.kernel_spec_manager.kernel_dirs = []  # leaves this Python, whatever kernels the user has installed
    rendering = {
        "template_paths": voila.template_paths,
        "config": voila.config,
        "voila_configuration": voila.voila_configuration,
    }
    routes: list[Any] = [
        ("/", handlers.Entrance),
        ("/ticket/([0-9a-f]+)", handlers.Ticket),
        ("/status", handlers.Status),
        (r"/home\.ipynb", handlers.Home),
        (r"/(?:voila/render/)?([^/]+\.ipynb)", handlers.Notebook, rendering),
        ("/static/(.*)", web.StaticFileHandler, {"path": Path(personsearch_widgets.__file__).parent / "static"}),
        *(route for route in voila.init_handlers() if route[0].startswith(VOILA_ROUTES)),
    ]
    return web.Application(routes, **settings)
