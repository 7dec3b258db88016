"""The commands that open or write the notebooks."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from personsearch.cli.common import Models, Settings

app = typer.Typer()

Browser = Annotated[bool, Option(help="Open the page in a browser.")]
Port = Annotated[int | None, Option(min=0, max=65535, help="0 takes any free port.")]


@app.command()
def demo(
    source: Annotated[Path | None, Argument(help="A folder or an index. [default: the synthetic cast]")] = None,
    port: Port = None,
    browser: Browser = True,
    share: Annotated[bool, Option("--share", help="Let other machines in, as visitors who need the token.")] = False,
    host: Annotated[str | None, Option(help="The address to listen on, with --share.")] = None,
    settings: Settings = None,
    models: Models = None,
    notebooks: Annotated[Path | None, Option(help="A folder with your own versions of the notebooks.")] = None,
    prefix: Annotated[str, Option(help="The path under which a proxy offers the pages.")] = "/",
) -> None:
    """Open the dashboards."""
    from personsearch_notebooks import catalogue
    from personsearch_notebooks.server import serve

    serve.demo(source, port, browser, share, host, settings, models, notebooks or catalogue.NOTEBOOKS, prefix)


@app.command()
def lab(
    folder: Annotated[Path, Argument(help="Where the copies go.")] = Path("personsearch-notebooks"),
    browser: Browser = True,
    port: Port = None,
) -> None:
    """Copy the notebooks to a folder, keeping any that are there, and open JupyterLab."""
    from personsearch_notebooks.lab import lab

    lab(folder, browser, port)


@app.command()
def course(
    folder: Annotated[Path, Argument(help="Where the pages go.")] = Path("personsearch-course"),
    lesson: Annotated[list[int] | None, Option(help="Only this lesson. Can be given several times.")] = None,
) -> None:
    """Write the lessons as pages and slides that need neither Python nor a network."""
    from personsearch_notebooks.book.write import write

    print(write(folder, lesson or ()))


@app.command()
def assignments(
    folder: Annotated[Path, Argument(help="Where the course goes.")] = Path("personsearch-marking"),
) -> None:
    """Make an nbgrader course of the three assignments, with their solutions and hidden tests."""
    from personsearch_notebooks.assignments import start_course

    print(start_course(folder))
