"""The web application, built from Voilà's parts. The only module that knows Voilà's internals."""

import json
import logging
import re
import secrets
import tempfile
from dataclasses import asdict
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from jupyter_server.services.kernels.kernelmanager import ServerKernelManager
from jupyterlab_server.config import get_federated_extensions
from tornado import httputil, web
from traitlets import default
from traitlets.config import Config
from voila import notebook_renderer
from voila.app import Voila
from voila.exporter import VoilaExporter
from voila.tornado.handler import TornadoVoilaHandler

from personsearch_widgets.common import assets
from personsearch_widgets.common.visit import HEADER, Visit
from personsearch_widgets.study import board

from ..catalogue import DASHBOARDS, pages
from . import handlers, scripts
from .registry import Registry

MOST_PAGES = 60
"""Open pages that a server holds at once. Each has a kernel, so without a limit a class could exhaust the memory."""

TEMPLATES = Path(__file__).parent / "template"
# Of Voilà's own routes only these are kept: none of them lists or serves the user's files.
VOILA_ROUTES = ("/api/kernels/", "/voila/static/", "/voila/labextensions/", "/voila/api/shutdown/")
# The browser itself refuses any request to another host. Voilà and anywidget need the inline and blob scripts.
CONTENT_POLICY = (
    "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'; form-action 'self'"
)
WIDGET_EXTENSIONS = ("anywidget", "@jupyter-widgets/jupyterlab-manager")
# Voilà loads its 900 kB of MathJax on every page, unless it is given the address of another. This one does nothing.
NO_MATHJAX = "data:text/javascript,MathJax={Hub:{Config(){},Configured(){},Queue(){},Register:{StartupHook(){}}}}//"


class Notebook(handlers.SiteHandler, TornadoVoilaHandler):  # type: ignore[misc]
    """A notebook under Voilà, once there is a collection for it to work on."""

    @web.authenticated
    async def get(self, path: str) -> None:
        entry = self.chosen()
        if path not in {page.file for page in pages(Path(self.settings["notebooks"]))}:  # `path` may hold a slash
            raise web.HTTPError(404, "There is no such page.")
        if self.get_query_argument("token", None):  # now in a cookie, so that a copied address does not give it away
            kept = {name: value for name, value in self.request.query_arguments.items() if name != "token"}
            self.go_to(f"{quote(path)}?{urlencode(kept, doseq=True)}".rstrip("?"))
            return
        if path not in {page.file for page in self.offered()}:
            if path == handlers.HOST_PAGE:
                raise web.HTTPError(403, "This page is the host’s.")
            self.go_to(handlers.STUDY_PAGE)
            return
        self.registry.prepare(entry)
        if not entry.opens(path, bool(self.get_query_argument("early", None))):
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
    file = request.path_args[0]
    notebook.metadata["site"] = request.site(file) | {"scripts": request.settings["scripts"]}
    may_have_mathematics = any(re.search(r"[$\\]", cell.source) for cell in notebook.cells)
    if Path(file).stem in DASHBOARDS and not may_have_mathematics:
        notebook.metadata["site"]["config"] = {"fullMathjaxUrl": NO_MATHJAX}


class CompiledOnce(jinja2.FileSystemLoader):
    """Voilà makes a new Jinja environment for each page, which would compile the templates again."""

    def __init__(self, scratch: str | None) -> None:
        super().__init__(TEMPLATES)
        self._compiled = jinja2.FileSystemBytecodeCache(scratch)

    def load(self, environment: jinja2.Environment, *arguments: Any, **keywords: Any) -> jinja2.Template:
        environment.bytecode_cache = self._compiled
        return super().load(environment, *arguments, **keywords)


class KernelManager(ServerKernelManager):
    """Jupyter lists a kernel a moment before it dates it, and prints a traceback if it looks for idle ones then."""

    @default("last_activity")
    def _now(self) -> datetime:
        return datetime.now(UTC)


class Application(web.Application):
    """Its pages lie under its `base_url`. Some proxies take that off a request before they pass it on."""

    def find_handler(self, request: httputil.HTTPServerRequest, **options: Any) -> Any:
        base = self.settings["base_url"]
        if not request.path.startswith(base):
            request.path = base if f"{request.path}/" == base else base + request.path.removeprefix("/")
            request.uri = f"{request.path}?{request.query}".removesuffix("?")
        return super().find_handler(request, **options)


def _voila(notebooks: Path, visit: Visit, token: str, base: str) -> Voila:
    config = Config()
    config.VoilaConfiguration.update(
        prelaunch_hook=add_site,
        http_header_envs=[HEADER, board.HEADER],
        allow_template_override="NO",
        allow_theme_override="NO",
        show_tracebacks=True,  # our template shows the message alone
        extension_allowlist=[*WIDGET_EXTENSIONS, "@voila-dashboards/widgets-manager8"],
    )
    notebook_renderer.VoilaExporter = partial(VoilaExporter, extra_loaders=[CompiledOnce(visit.scratch)])
    # A page stops its kernel on leaving. This is for the browser that crashed or lost its network.
    config.MappingKernelManager.update(cull_idle_timeout=60, cull_interval=10)
    config.MappingKernelManager.kernel_manager_class = f"{__name__}.KernelManager"
    config.MappingKernelManager.transport_encryption = "auto"  # against other users of the machine
    config.ZMQChannelsWebsocketConnection.limit_rate = False  # a dropped message would leave a widget half drawn
    config.IdentityProvider.cookie_options = {"samesite": "Lax"}
    voila = Voila(config=config, root_dir=str(notebooks), token=token, base_url=base, config_file_paths=[])
    voila.log_level = logging.ERROR
    logging.getLogger("tornado.general").setLevel(logging.ERROR)  # it warns of Jupyter's own ping timeout
    voila.initialize([])
    voila.connection_dir = visit.scratch
    voila.template_paths = [str(TEMPLATES), *voila.template_paths]
    return voila


def _scripts(voila: Voila) -> tuple[dict[str, str], dict[str, Path]]:
    """The addresses that the template needs, by name, and the script at each address."""
    candidates = (Path(folder, "voila.js") for folder in voila.static_paths)
    voila_script = next(path for path in candidates if path.exists())
    named = {"voila": voila_script, "plotly": assets.PLOTLY}
    addresses = {name: f"{voila.base_url}scripts/{scripts.version(path)}/{path.name}" for name, path in named.items()}
    entries = {addresses[name]: path for name, path in named.items()}
    for name, extension in get_federated_extensions(voila.labextensions_path).items():
        if name in WIDGET_EXTENSIONS:
            entry = extension["jupyterlab"]["_build"]["load"]  # whose name holds a version already
            entries[f"{voila.base_url}voila/labextensions/{name}/{entry}"] = Path(extension["ext_path"], entry)
    return addresses, entries


def application(notebooks: Path, registry: Registry, visit: Visit, token: str, base: str) -> web.Application:
    """Our pages, and as much of Voilà as running a notebook needs, under the path `base`."""
    voila = _voila(notebooks, visit, token, base)
    addresses, entries = _scripts(voila)
    settings: dict[str, Any] = voila.init_settings() | {
        "scripts": addresses,
        "registry": registry,
        "visit": visit,
        "notebooks": voila.root_dir,
        "ticket": secrets.token_hex(handlers.SECRET_BYTES),
        "host_key": secrets.token_hex(handlers.SECRET_BYTES),
        "studies": tempfile.mkdtemp(prefix="studies-", dir=visit.scratch),
        "jinja2_env": jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True),
        "allow_remote_access": visit.visitor,
        "xsrf_cookies": True,
        "xsrf_cookie_kwargs": {"path": base},
        "headers": {"Content-Security-Policy": CONTENT_POLICY, "Referrer-Policy": "same-origin"},
        "default_handler_class": handlers.Missing,
        "log_function": lambda _request: None,
    }
    settings["jinja2_env"].globals["base"] = base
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
        ("/login", voila.identity_provider.login_handler_class),  # Voilà's own route ignores the base
        ("/status", handlers.Status),
        (r"/home\.ipynb", handlers.Home),
        (r"/(?:voila/render/)?([^/]+\.ipynb)", Notebook, rendering),
        (r"/static/(colours\.css|theme\.css)", web.StaticFileHandler, {"path": assets.ROOT / "common"}),
        (r"/static/guards\.js", scripts.Guards),
        ("/static/(.*)", web.StaticFileHandler, {"path": Path(__file__).parent / "static"}),
    ]
    routes = [(re.escape(base[:-1]) + pattern, *rest) for pattern, *rest in routes]
    routes += [scripts.route(address, entry, compress=visit.visitor) for address, entry in entries.items()]
    routes += [route for route in voila.init_handlers() if route[0].removeprefix(base[:-1]).startswith(VOILA_ROUTES)]
    return Application(routes, **settings)
