"""Builds one collection for the server, in a process of its own so that pages stay quick and stopping is immediate.

Run as `python -m personsearch_notebooks.server.prepare FOLDER MODELS`; an empty FOLDER means the synthetic cast.
Each line of output is a JSON object with new values for fields of `registry.Entry`.
"""

import json
import sys

import personsearch as ps
from personsearch.datasets.cast import Cast
from personsearch_widgets.common.stopwatch import Stopwatch

MOST_NOTES = 30


def prepare(folder: str, models: str) -> None:
    stopwatch = Stopwatch()
    cast = Cast()

    def progress(stage: str, done: int, total: int) -> None:
        _report(progress=stopwatch.read(stage, done, total), share_done=done / max(total, 1))

    try:
        if folder:
            collection = ps.index(folder, models=models or None, progress=progress)
        else:
            cast.make(progress, on_opening=lambda: _report(index=str(cast.path)))
            collection = ps.load(cast.path)
    except (ps.InputError, OSError) as error:
        _report(error=str(error))
    else:
        notes = collection.notes[:MOST_NOTES]
        if len(collection.notes) > MOST_NOTES:
            notes.append(f"And {len(collection.notes) - MOST_NOTES:,} more, which the terminal lists.")
        _report(index=str(collection.path), notes=notes, ready=True)


def _report(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


if __name__ == "__main__":
    prepare(*sys.argv[1:])
