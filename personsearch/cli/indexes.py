"""The commands that make and mend an index."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer
from typer import Argument, Option

import personsearch as ps
from personsearch import evaluation
from personsearch.cli.common import Format, Formatted, Index, Models, show
from personsearch.datasets import crema
from personsearch.indexing.store.rescue import rescue as rescue_index
from personsearch.paths import resolved

app = typer.Typer()


@app.command()
def index(
    folders: Annotated[list[Path], Argument(help="Folders of videos, sound files and photos.")],
    index: Annotated[Path | None, Option(help="The index file. [default: in your data folder]")] = None,
    labels: Annotated[str | None, Option(help="A CSV of file, person and session, or the word 'folders'.")] = None,
    features: Annotated[str, Option(help="modern, paper or both.")] = "modern",
    split: Annotated[str, Option(help="auto cuts at shots, turns and faces; never keeps files whole.")] = "auto",
    detector: Annotated[
        str, Option(help="The face detector of the paper features: components or whole.")
    ] = "components",
    models: Models = None,
    jobs: Annotated[int | None, Option(min=1, help="Processes. [default: one for each core]")] = None,
    scheduler: Annotated[str | None, Option(help="The address of a Dask scheduler.")] = None,
    prune: Annotated[bool, Option("--prune", help="Drop the files of folders that cannot be reached.")] = False,
    retry: Annotated[bool, Option("--retry", help="Try again the files that failed before.")] = False,
    format: Formatted = Format.table,
) -> None:
    """Analyse what is new in the folders, and store it."""
    collection = ps.index(
        folders,
        index,
        labels,
        features,
        split,
        models,
        jobs,
        detector=detector,
        scheduler=scheduler,
        prune=prune,
        retry=retry,
    )
    show(_summary(collection), format)


@app.command()
def check(
    index: Index,
    rescue: Annotated[Path | None, Option(help="Copy the names and marks that can be read to this new index.")] = None,
) -> None:
    """Read the whole index for damage, or rescue what people put into a damaged one."""
    if rescue is None:
        ps.load(index, read_only=True).contents.database.check()
        show("No damage was found.\n")
    else:
        rescued = rescue_index(resolved(index), resolved(rescue))
        counts = ", ".join(f"{table}: {count}" for table, count in rescued.items())
        show(f"Rescued {counts}. Index your folders into {rescue}, and then look over the names and marks.\n")


@app.command()
def calibrate(index: Index) -> None:
    """Fit your own encoders to the labels of an index, so that their scores are probabilities in every index."""
    saved = evaluation.calibrate(ps.load(index, read_only=True))
    lines = [f"The {modality} encoder's calibration is in {path}.\n" for modality, path in saved.items()]
    show("".join(lines) or "Both encoders come with a calibration, so nothing was changed.\n")


@app.command()
def fetch(
    dataset: Annotated[str, Argument(help="Which collection. There is one, crema-d.")],
    people: Annotated[int, Option(help="How many people to take.")] = crema.PEOPLE,
    clips: Annotated[int, Option(help="How many clips of each person to take.")] = crema.CLIPS,
    folder: Annotated[Path | None, Option(help="Where to keep them. [default: in your data folder]")] = None,
    base_url: Annotated[str, Option(help="A mirror's address.", show_default=False)] = crema.BASE_URL,
    features: Annotated[str, Option(help="modern, paper or both.")] = "paper",
    models: Models = None,
    format: Formatted = Format.table,
) -> None:
    """Download, label and index a public collection of real people."""
    if dataset.lower() != "crema-d":
        raise ps.InputError(f"There is no data set {dataset!r} to fetch. There is crema-d.")
    show(_summary(crema.crema_d(people, clips, folder, base_url, features, models)), format)


def _summary(collection: ps.Collection) -> pd.DataFrame:
    counts = {"files": len(collection.recordings), "clips": len(collection)}
    counts |= {name: int(collection.clips[f"has_{name}"].sum()) for name in ("face", "voice")}
    return pd.DataFrame([{"index": str(collection.path), "features": collection.features, **counts}])
