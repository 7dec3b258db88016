"""The server's own pages: the entrance, home, errors, and the status that open pages ask for."""

import hmac
import secrets
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import allow_unauthenticated
from jupyter_server.base.handlers import JupyterHandler
from tornado import web

from personsearch.errors import InputError
from personsearch_widgets.common.visit import Visit, without_folders
from personsearch_widgets.study.board import Board

from ..catalogue import Page, pages
from .registry import Entry, Registry

HOST_PAGE, STUDY_PAGE = "host.ipynb", "study.ipynb"
HOST_COOKIE = "personsearch-host"
SECRET_BYTES = 24  # of the token, the host's key and a ticket
VISITOR_CODE_DIGITS = 16  # hexadecimal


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

    @property
    def board(self) -> Board:
        """This browser's place in a class study. Its code comes from its random login, so that a reload keeps it."""
        key = self.settings["host_key"]
        host = not self.visit.visitor or _same(self.get_cookie(HOST_COOKIE, ""), key)
        login = self.current_user.username
        code = hmac.new(key.encode(), login.encode(), "sha256").hexdigest()[:VISITOR_CODE_DIGITS]
        return Board(self.settings["studies"], code, host, shared=self.visit.visitor)

    def offered(self) -> list[Page]:
        """The pages for this browser. While a study hides the answers, a visitor has no other page to find them on."""
        found = pages(Path(self.settings["notebooks"]))
        board = self.board
        if board.host:
            return list(found)
        study = board.study
        if study and study.running and study.hidden:
            return [page for page in found if page.file == STUDY_PAGE]
        return [page for page in found if page.file != HOST_PAGE]

    def first_page(self, own: bool) -> str:
        """One's `own` recordings open on their people."""
        board = self.board
        study = board.study if board.shared else None
        offered = {page.file for page in self.offered()}
        if study and study.running and STUDY_PAGE in offered:
            return STUDY_PAGE
        if own and "people.ipynb" in offered:
            return "people.ipynb"
        return "search.ipynb"

    def admit_host(self) -> None:
        self.identity_provider.set_login_cookie(self, self.identity_provider.generate_anonymous_user(self))
        self.set_cookie(HOST_COOKIE, self.settings["host_key"], path=self.base_url, httponly=True, samesite="Lax")

    def chosen(self) -> Entry:
        entry = self.registry.entries().get(self.get_query_argument("collection", self.registry.default.key))
        if entry is None and "collection" not in self.request.query_arguments:  # its index was deleted
            return self.registry.entries()["cast"]
        if entry is None:
            raise web.HTTPError(
                404,
                "This server does not have the collection of this link, or no longer has it. Was it copied whole?",
            )
        return entry

    def site(self, here: str) -> dict[str, Any]:
        """What the templates need. Plain data, because Voilà copies it along with the notebook."""
        return {
            "here": here,
            "base": self.base_url,
            "pages": [vars(page) | {"label": page.label, "menu": page.menu} for page in self.offered()],
            "collections": self.registry.choices(self.chosen().key),
            "chosen": self.chosen().key,
            "visitor": self.visit.visitor,
        }

    def go_to(self, path: str) -> None:
        """Redirect to a page of this server, wherever a proxy has put it."""
        self.redirect(self.base_url + path)

    def show(self, template: str, **values: Any) -> None:
        self.finish(self.settings["jinja2_env"].get_template(template).render(**values))

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        _, error, _ = kwargs.get("exc_info", (None, None, None))
        message = error.log_message if isinstance(error, web.HTTPError) and not error.args else None
        self.set_header("Content-Type", "text/html; charset=UTF-8")
        self.show("error.html", reason=self._reason, message=message or "")


class Missing(SiteHandler):
    @web.authenticated
    def get(self) -> None:
        raise web.HTTPError(404, "There is no such page.")


class Entrance(SiteHandler):
    """The printed address. It leads straight to work, and leaves the token behind."""

    @web.authenticated
    def get(self) -> None:
        self.go_to(self.first_page(own=self.registry.default.folder is not None and not self.visit.visitor))


class Ticket(SiteHandler):
    """Lets the browser in once. Other users of the machine can see its command line, so no token goes there."""

    @allow_unauthenticated  # the ticket is what authenticates
    def get(self, ticket: str) -> None:
        if _same(ticket, self.settings["ticket"]):
            self.settings["ticket"] = secrets.token_hex(SECRET_BYTES)
            self.admit_host()
        self.go_to("")


class HostEntrance(SiteHandler):
    """The address that only the host's terminal shows."""

    @allow_unauthenticated  # the key is what authenticates
    def get(self, key: str) -> None:
        if not _same(key, self.settings["host_key"]):
            raise web.HTTPError(403, "That is not the host’s address.")
        self.admit_host()
        self.go_to(HOST_PAGE)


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
            self.go_to(f"{self.first_page(own=True)}?collection={self.registry.add(source).key}")
        except (InputError, OSError) as error:
            self.set_status(400)
            self._show_home(source=source, error=str(error))

    def _show_home(self, **values: str) -> None:
        self.show("home.html", site=self.site("home.ipynb"), xsrf=self.xsrf_token.decode(), **values)


class Status(SiteHandler):
    """How far the chosen collection is, whether the page's kernel still runs, and whether a study has begun."""

    @web.authenticated
    def get(self) -> None:
        entry = self.chosen()
        kernel = self.get_query_argument("kernel", "")
        page = self.get_query_argument("page", "")
        self.finish(
            {
                "ready": entry.ready,
                "opens": entry.opens(page, asked_early=False),
                "opens_early": entry.opens(page, asked_early=True),
                "doing": "The rest of the cast is on its way" if entry.key == "cast" else "Still indexing",
                "progress": entry.progress,
                "share": entry.share_done,
                "error": without_folders(entry.error) if self.visit.visitor else entry.error,
                "study": self._call_to_study(page),
                "alive": not kernel or kernel in self.kernel_manager,
            }
        )

    def _call_to_study(self, page: str) -> str:
        """For a visitor who is elsewhere while a study runs: whether they `must` go to it, or `may`."""
        study = self.board.study
        if self.board.host or page == STUDY_PAGE or not (study and study.running):
            return ""
        return "must" if study.hidden else "may"


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
