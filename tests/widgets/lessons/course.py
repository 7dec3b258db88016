"""A lesson's cells, run one at a time and by their ids."""

import json

from personsearch_notebooks.book.running import run_cell
from personsearch_notebooks.catalogue import NOTEBOOKS


def cells(number):
    (path,) = NOTEBOOKS.glob(f"{number:02}-*.ipynb")
    return [cell | {"source": "".join(cell["source"])} for cell in json.loads(path.read_text("utf-8"))["cells"]]


def tags(cell):
    return cell["metadata"].get("tags", [])


class Lesson:
    """With its imports and its method defined, as on a dashboard. `lesson("id")` runs a cell and returns its value."""

    def __init__(self, number, collection=None):
        self.cells, self.names = {cell["id"]: cell for cell in cells(number) if cell["cell_type"] == "code"}, {}
        self("imports")
        if collection is not None:
            self("collection", open_collection=lambda _: collection)
        for key, cell in self.cells.items():
            if "method" in tags(cell) or key == "starter":
                self(key)

    def __call__(self, key, **names):
        self.names |= names
        return run_cell(self.cells[key]["source"], self.names)

    def __getitem__(self, name):
        return self.names[name]


def passes(task):
    task.check()
    return task.right
