"""The server's own pages: the entrance, home, errors, and the status that open pages ask for."""

import secrets
from pathlib import Path
from typing import Any

from jupyter_server.base.handlers import JupyterHandler
from tornado import web

from personsearch.errors import InputError
from personsearch_widgets.common.visit import Visit, without_folders

from ..catalogue import pages
from .registry import Entry, Registry


class SiteHandler(JupyterHandler):
    """What all pages share: the chosen collection, the navigation, and errors in plain words."""

    @property
    def registry(self) -> Registry:
        registry: Registry = self.settings["registry"]
        return registry

    @property
    def visit(self) -> Visit:
        visit: Visit = self.settings["visit"]
        return visit

    def chosen(self) -> Entry:
        entry = self.registry.entries().get(self.get_query_argument("collection", self.registry.default.key))
        if entry is None:
            raise web.HTTPError(404, "This link is for a collection that this server does not have.")
        return entry

    def site(self, here: str) -> dict[str, Any]:
        """What the templates need. Plain data, because Voilà copies it along with the notebook."""
        return {
            "here": here,
            "pages": [vars(page) | {"label": page.label} for page in pages(Path(self.settings["notebooks"]))],
            "collections": [{"key": entry.key, "title": entry.title} for entry in self.registry.entries().values()],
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
            self.redirect(f"/search.ipynb?collection={self.registry.add(source).key}")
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
                "usable": entry.usable,
                "progress": entry.progress,
                "share": entry.share_done,
                "error": without_folders(entry.error) if self.visit.visitor else entry.error,
                "alive": not kernel or kernel in self.kernel_manager,
            }
        )
