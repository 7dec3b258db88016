"""The command line. Results go to standard output; progress and messages go to standard error."""

import gc
import sys
import warnings
from typing import Annotated, Any

import typer
from typer import Option

import personsearch as ps
from personsearch import tables
from personsearch.cli import experiments, handing_over, indexes, pages, searching
from personsearch.progress import tell

app = typer.Typer(
    help="Find every clip of a person in a video collection, by face and voice.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in pages, indexes, searching, handing_over, experiments:
    app.add_typer(commands.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"personsearch {ps.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    """Only the message, not its line of code."""
    tell("\n".join(map(tables.printable, f"Warning: {message}".split("\n"))))


def main() -> None:
    warnings.showwarning = _show_warning
    gc.set_threshold(100_000)  # at the usual pace, collecting takes a fifth of the time that the libraries need to load
    try:
        app()
    except (ps.InputError, OSError) as error:
        tell(f"Error: {error}")
        sys.exit(1)
    finally:
        gc.freeze()  # or Python would look through every library's objects once more as it leaves
