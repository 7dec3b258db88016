"""The server's pages: home, the notebooks, the wait for an index, and the status that open pages ask for."""

import secrets
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from jupyter_server.base.handlers import JupyterHandler
from tornado import web
from voila.tornado.handler import TornadoVoilaHandler

from personsearch.errors import InputError
from personsearch_widgets.visit import HEADER, Visit, without_folders

from .catalogue import pages
from .shelf import Entry, Shelf

MOST_PAGES = 60
"""Open pages that a server holds at once. Each has a kernel, so without a limit a class could exhaust the memory."""


class SiteHandler(JupyterHandler):
    """What all pages share: the chosen collection, the navigation, and errors in plain words."""

    @property
    def shelf(self) -> Shelf:
        shelf: Shelf = self.settings["shelf"]
        return shelf

    @property
    def visit(self) -> Visit:
        visit: Visit = self.settings["visit"]
        return visit

    def chosen(self) -> Entry:
        entry = self.shelf.entries().get(self.get_query_argument("collection", self.shelf.default.key))
        if entry is None:
            raise web.HTTPError(404, "This link is for a collection that this server does not have.")
        return entry

    def site(self, here: str) -> dict[str, Any]:
        """What the templates need. Plain data, because Voilà copies it along with the notebook."""
        return {
            "here": here,
            "pages": [vars(page) | {"label": page.label} for page in pages(Path(self.settings["notebooks"]))],
            "collections": [{"key": entry.key, "title": entry.title} for entry in self.shelf.entries().values()],
            "chosen": self.chosen().key,
            "visitor": self.visit.visitor,
        }

    def show(self, template: str, **values: Any) -> None:
        self.finish(self.settings["jinja2_env"].get_template(template).render(**values))

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs.get("exc_info", (None, None))[1]
        message = error.log_message if isinstance(error, web.HTTPError) and not error.args else None
        self.set_header("Content-Type", "text/html; charset=UTF-8")
        self.show("error.html", reason=self._reason, message=message or "")


class Missing(SiteHandler):
    @web.authenticated
    def get(self) -> None:
        raise web.HTTPError(404, "There is no such page.")


class Entrance(SiteHandler):
    """The printed address. It leads straight to a search, and leaves the token behind."""

    @web.authenticated
    def get(self) -> None:
        self.redirect("/search.ipynb")


class Ticket(SiteHandler):
    """Lets the browser in once. Other users of the machine can see its command line, so no token goes there."""

    def get(self, ticket: str) -> None:
        if secrets.compare_digest(ticket, self.settings["ticket"]):
            self.settings["ticket"] = secrets.token_hex(24)
            self.identity_provider.set_login_cookie(self, self.identity_provider.generate_anonymous_user(self))
        self.redirect("/")


class Home(SiteHandler):
    @web.authenticated
    def get(self) -> None:
        self._show_home()

    @web.authenticated
    def post(self) -> None:
        """Open a folder or an index of the host."""
        if self.visit.visitor:
            raise web.HTTPError(403, "Visitors cannot open files of the host.")
        source = self.get_body_argument("source")
        try:
            if not source:
                raise InputError("Type the path of a folder of recordings, or of an index.")
            self.redirect(f"/search.ipynb?collection={self.shelf.add(source).key}")
        except (InputError, OSError) as error:
            self.set_status(400)
            self._show_home(source=source, error=str(error))

    def _show_home(self, **values: str) -> None:
        self.show("home.html", site=self.site("home.ipynb"), xsrf=self.xsrf_token.decode(), **values)


class Status(SiteHandler):
    """How far the chosen collection is, and whether the page's kernel still runs."""

    @web.authenticated
    def get(self) -> None:
        entry, kernel = self.chosen(), self.get_query_argument("kernel", "")
        self.finish(
            {
                "ready": entry.ready,
                "usable": _is_usable(entry),
                "progress": entry.progress,
                "share": entry.share_done,
                "error": without_folders(entry.error) if self.visit.visitor else entry.error,
                "alive": not kernel or kernel in self.kernel_manager,
            }
        )


class Notebook(SiteHandler, TornadoVoilaHandler):  # type: ignore[misc]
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
        self.shelf.prepare(entry)
        if not (entry.ready or (self.get_query_argument("early", None) and _is_usable(entry))):
            self.show("waiting.html", site=self.site(path), title=entry.title, synthetic=entry.folder is None)
            return
        if len(self.kernel_manager) >= MOST_PAGES:
            raise web.HTTPError(503, f"This server already holds {MOST_PAGES} open pages. Close one and try again.")
        self.xsrf_token  # noqa: B018 (sets the cookie that the page needs to stop its kernel on leaving)
        self.request.headers[HEADER] = self.visit.as_header(entry.index, entry.notes)
        await TornadoVoilaHandler.get(self, path)


def _is_usable(entry: Entry) -> bool:
    return entry.index is not None and Path(entry.index).exists()


def add_site(request: Notebook, notebook: Any, cwd: str) -> None:
    """Voilà's hook before a notebook runs: the one way to hand the template something about this request."""
    notebook.metadata["site"] = request.site(request.path_args[0])
