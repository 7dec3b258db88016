"""What every view is built from: a themed panel that shows its errors, plain text, and rows that wrap."""

import html
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any, Literal, ParamSpec

import anywidget
import ipywidgets
import traitlets

from personsearch.errors import InputError

from .assets import script, style
from .visit import is_visitor, without_folders

Arguments = ParamSpec("Arguments")


def describe(error: Exception) -> str:
    """What the page says about a failure. The traceback of an unforeseen one goes to the log."""
    message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    if is_visitor():  # a kernel's log is sent to its browser too
        return without_folders(message)
    if not isinstance(error, InputError):
        logging.getLogger("personsearch_widgets").error("A widget's callback failed", exc_info=error)
    return message


class Interactive(anywidget.AnyWidget):
    """A widget whose script sends requests: `request("play", {clip: 3})` there calls `_on_play(clip=3)` here."""

    error = traitlets.Unicode().tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.on_msg(self._answer)

    def _answer(self, _widget: object, request: dict[str, Any], buffers: list[memoryview]) -> None:
        self.error = ""
        try:
            getattr(self, f"_on_{request['action']}")(*buffers, **request["details"])
        except Exception as error:  # Voilà would show it nowhere
            self.error = describe(error)


class Banner(Interactive):
    """A panel's error message. It also brings the panel's style to the page, which a stock box cannot."""

    _esm = script("common/banner.js")


@cache
def _banner(sheet: str) -> type[Banner]:
    """anywidget keeps one style sheet for each class name."""
    return type(f"Banner of {sheet}", (Banner,), {"_css": style(sheet), "__module__": __name__})


class Panel(ipywidgets.VBox):  # type: ignore[misc]
    """A themed column of widgets, under a banner for errors. `children` can be set at any time: the banner stays.

    >>> from personsearch_widgets import Panel
    >>> panel = Panel()
    >>> panel.guard(lambda: collection.search(10**9))()
    >>> bool(panel.error)
    True
    """

    sheet = "common/theme.css"

    def __init__(self, children: Iterable[ipywidgets.Widget] = (), **traits: Any) -> None:
        self.banner = _banner(self.sheet)()
        self.banner.add_class("ps-banner")
        super().__init__(children=[self.banner, *children], **traits)
        self.add_class("ps-panel")

    @traitlets.validate("children")
    def _keep_banner(self, proposal: Any) -> tuple[ipywidgets.Widget, ...]:
        return (self.banner, *(child for child in proposal["value"] if child is not self.banner))

    @property
    def error(self) -> str:
        """The message on the banner; empty if the last action went well."""
        return self.banner.error

    def clear_errors(self) -> None:
        """Take down the errors of the panel and all its parts, when what they were about is over."""
        parts = list(self.children)
        while parts:
            part = parts.pop(0)
            parts += getattr(part, "children", ())
            if isinstance(part, Interactive):
                part.error = ""

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show on the banner whatever the block raises."""
        self.banner.error = ""
        try:
            yield
        except Exception as error:  # Voilà would show it nowhere
            self.banner.error = describe(error)

    def guard(self, handler: Callable[Arguments, object]) -> Callable[Arguments, None]:
        """`handler`, with its errors shown on the page."""

        def guarded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> None:
            with self.reporting():
                handler(*arguments, **keywords)

        return guarded

    def watch(self, controls: Iterable[ipywidgets.Widget], handler: Callable[[], object]) -> None:
        """Call `handler()`, guarded, when one of the controls changes its value or, if it is a button, is pressed."""
        guarded = self.guard(handler)
        for control in controls:
            if isinstance(control, ipywidgets.Button):
                control.on_click(lambda _: guarded())
            else:
                control.observe(lambda _: guarded(), "value")

    def button(
        self, label: str, handler: Callable[[], object], repeats: bool = False, **traits: Any
    ) -> ipywidgets.Button:
        """A button that calls `handler()`, guarded. A double click counts once, unless the button `repeats`."""
        button = ipywidgets.Button(description=label, **traits)
        if repeats:
            button.add_class("ps-repeats")
        self.watch([button], handler)
        return button


class Lazily(dict[str, Any]):
    """The parts of a page by name, each built when it is first asked for: every widget delays the first paint."""

    def __init__(self, makers: Mapping[str, Callable[[], Any]]) -> None:
        self.makers = makers

    def __missing__(self, name: str) -> Any:
        self[name] = part = self.makers[name]()
        return part


class Text(ipywidgets.HTML):  # type: ignore[misc]
    """Plain text in the style `kind`: whatever `value` holds is shown as typed, never as markup or mathematics.

    >>> from personsearch_widgets import Text
    >>> heading = Text("1 < 2", kind="heading")
    """

    value = traitlets.Unicode().tag(sync=True, to_json=lambda text, _widget: html.escape(text))

    def __init__(self, value: str = "", kind: Literal["body", "heading", "note", "stat", "warning"] = "body") -> None:
        super().__init__(value=value, _dom_classes=["ps-text", f"ps-{kind}"])


def row(*widgets: ipywidgets.Widget) -> ipywidgets.HBox:
    """Widgets side by side, wrapping when the page is narrow. Controls keep their width; the others share the rest.

    >>> from personsearch_widgets import Text, row
    >>> both = row(Text("left"), Text("right"))
    """
    return ipywidgets.HBox(widgets, _dom_classes=["ps-row"])


def column(*widgets: ipywidgets.Widget) -> ipywidgets.VBox:
    """Widgets one above the other."""
    return ipywidgets.VBox(widgets, _dom_classes=["ps-column"])


def card(*widgets: ipywidgets.Widget) -> ipywidgets.VBox:
    """A column with a frame around it."""
    return ipywidgets.VBox(widgets, _dom_classes=["ps-column", "ps-card"])


def set_visible(widget: ipywidgets.Widget, visible: bool) -> None:
    """Show or hide a widget without building it again."""
    widget.layout.display = None if visible else "none"
