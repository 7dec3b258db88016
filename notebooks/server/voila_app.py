"""The web application, built from Voilà's parts. The only module that knows Voilà's internals."""

import json
import logging
import secrets
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from tornado import web
from traitlets.config import Config
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler

from personsearch_widgets.common import assets
from personsearch_widgets.common.visit import HEADER, Visit
from personsearch_widgets.study import board

from ..catalogue import pages
from . import handlers
from .registry import Registry

MOST_PAGES = 60
"""Open pages that a server holds at once. Each has a kernel, so without a limit a class could exhaust the memory."""

TEMPLATES = Path(__file__).parent / "template"
# Of Voilà's own routes only these are kept: none of them lists or serves the user's files.
VOILA_ROUTES = ("/api/kernels/", "/voila/static/", "/voila/labextensions/", "/voila/api/shutdown/", "/login")
# The browser itself refuses any request to another host. Voilà and anywidget need the inline and blob scripts.
CONTENT_POLICY = (
    "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'; form-action 'self'"
)


class Notebook(handlers.SiteHandler, TornadoVoilaHandler):  # type: ignore[misc]
    """A notebook under Voilà, once there is a collection for it to work on."""

    @web.authenticated
    async def get(self, path: str) -> None:
        entry = self.chosen()
        if path not in {page.file for page in pages(Path(self.settings["notebooks"]))}:  # `path` may hold a slash
            raise web.HTTPError(404, "There is no such page.")
        if self.get_query_argument("token", None):  # now in a cookie, so that a copied address does not give it away
            kept = {name: value for name, value in self.request.query_arguments.items() if name != "token"}
            self.redirect(f"/{quote(path)}?{urlencode(kept, doseq=True)}".rstrip("?"))
            return
        if path not in {page.file for page in self.offered()}:
            if path == handlers.HOST_PAGE:
                raise web.HTTPError(403, "This page is the host’s.")
            self.redirect(f"/{handlers.STUDY_PAGE}")
            return
        self.registry.prepare(entry)
        if not (entry.ready or (self.get_query_argument("early", None) and entry.usable)):
            self.show("waiting.html", site=self.site(path), title=entry.title, synthetic=entry.folder is None)
            return
        if len(self.kernel_manager) >= MOST_PAGES:
            raise web.HTTPError(503, f"This server already holds {MOST_PAGES} open pages. Close one and try again.")
        self.xsrf_token  # noqa: B018 (sets the cookie that the page needs to stop its kernel on leaving)
        self.request.headers[HEADER] = self.visit.as_header(entry.index, entry.notes)
        self.request.headers[board.HEADER] = json.dumps(asdict(self.board))
        await TornadoVoilaHandler.get(self, path)


def add_site(request: Notebook, notebook: Any, cwd: str) -> None:
    """Voilà's hook before a notebook runs: the one way to hand the template something about this request."""
    notebook.metadata["site"] = request.site(request.path_args[0])


def _voila(notebooks: Path, visit: Visit, token: str) -> Voila:
    config = Config()
    config.VoilaConfiguration.update(
        prelaunch_hook=add_site,
        http_header_envs=[HEADER, board.HEADER],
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
    voila = Voila(config=config, root_dir=str(notebooks), token=token, config_file_paths=[])
    voila.log_level = logging.ERROR
    logging.getLogger("tornado.general").setLevel(logging.ERROR)  # it warns of Jupyter's own ping timeout
    voila.initialize([])
    voila.connection_dir = visit.scratch
    voila.template_paths = [str(TEMPLATES), *voila.template_paths]
    return voila


def application(notebooks: Path, registry: Registry, visit: Visit, token: str) -> web.Application:
    """Our pages, and as much of Voilà as running a notebook needs."""
    voila = _voila(notebooks, visit, token)
    settings: dict[str, Any] = voila.init_settings() | {
        "registry": registry,
        "visit": visit,
        "notebooks": voila.root_dir,
        "ticket": secrets.token_hex(24),
        "host_key": secrets.token_hex(24),
        "studies": tempfile.mkdtemp(prefix="studies-", dir=visit.scratch),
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
        ("/host/([0-9a-f]+)", handlers.HostEntrance),
        ("/status", handlers.Status),
        (r"/home\.ipynb", handlers.Home),
        (r"/(?:voila/render/)?([^/]+\.ipynb)", Notebook, rendering),
        (r"/static/(colours\.css|theme\.css)", web.StaticFileHandler, {"path": assets.ROOT / "common"}),
        ("/static/(.*)", web.StaticFileHandler, {"path": Path(__file__).parent / "static"}),
        *(route for route in voila.init_handlers() if route[0].startswith(VOILA_ROUTES)),
    ]
    return web.Application(routes, **settings)
