"""Imports flow one way, and the core stays thin."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import personsearch as ps

ROOT = Path(__file__).parents[1]
PACKAGES = {"personsearch": "personsearch", "widgets": "personsearch_widgets", "notebooks": "personsearch_notebooks"}
LAYERS = {  # each part may import itself and the parts before it
    "helpers": ["errors", "checks", "sizes", "home", "paths", "progress", "tables", "text", "version"],
    "core": ["retrieval", "verification"],
    "signals": ["media", "networks", "face", "voice"],
    "indexing": ["indexing"],
    "inference": ["features", "identity"],
    "the user's word": ["people", "results"],
    "objects": ["search", "collection"],
    "uses": ["evaluation", "figures", "datasets", "__init__", "personsearch_widgets", "personsearch_notebooks", "cli"],
}
PARTS = [*(part for layer in LAYERS.values() for part in layer), "__main__"]
DEPTH = {part: depth for depth, part in enumerate(PARTS)}
COMPOSES_ALL = Path("personsearch/indexing/folders.py")  # `ps.index`, which returns a collection
ONLY_IN = {
    "av": {"media"},
    "sqlite3": {"indexing", "people"},
    "ipywidgets": {"personsearch_widgets"},
    "anywidget": {"personsearch_widgets"},
    "plotly": {"figures", "personsearch_widgets", "personsearch_notebooks"},
    "pickle": set(),  # an index never holds code
}
SOURCES = [path.relative_to(ROOT) for folder in PACKAGES for path in sorted((ROOT / folder).rglob("*.py"))]


def part_of(name):
    package, _, rest = name.partition(".")
    inner = rest.partition(".")[0]
    return package if package != "personsearch" else inner if inner in DEPTH else "__init__"


def imports(node):
    """The absolute names that are imported when the code runs."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


@pytest.mark.parametrize("folder", PACKAGES)
def test_imports_flow_one_way(folder):
    against_the_flow = []
    for path in (path for path in SOURCES if path.parts[0] == folder):
        own = Path(path.parts[1]).stem if folder == "personsearch" else PACKAGES[folder]
        for name in imports(ast.parse((ROOT / path).read_text(encoding="utf-8"))):
            other = part_of(name)
            upward = other != own and DEPTH.get(other, -1) > DEPTH["collection" if path == COMPOSES_ALL else own]
            if upward or own not in ONLY_IN.get(other, {own}):
                against_the_flow.append(f"{path}: {name}")
    assert not against_the_flow


def test_the_manual_has_the_layers_of_the_tree():
    manual = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    in_tree = {
        path.stem for path in (ROOT / "personsearch").iterdir() if path.suffix == ".py" or any(path.glob("*.py"))
    }
    assert in_tree == {part for part in PARTS if not part.startswith("personsearch_")}
    rows = [row for row in manual.splitlines() if row.startswith("| ")][1 : 1 + len(LAYERS)]
    for row, layer in zip(rows, LAYERS.values(), strict=True):
        assert not [part for part in layer if part in in_tree - {"__init__"} and f"`{part}`" not in row]


def test_the_core_loads_no_decoder_database_or_model():
    code = "import sys, personsearch.retrieval, personsearch.verification; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    own = {name.split(".")[1] for name in loaded if name.startswith("personsearch.")}
    assert own <= {*LAYERS["helpers"], *LAYERS["core"]}
    assert not {"av", "cv2", "PIL", "sqlite3", "onnxruntime", "librosa"} & set(loaded)


def test_widgets_keep_to_public_calls():
    inside = {"contents", "descriptors", "identifier", "saved", "database"}
    reaching = [
        f"{path}: {ast.unparse(node)}"
        for path in SOURCES
        if path.parts[0] == "widgets"
        for node in ast.walk(ast.parse((ROOT / path).read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in inside
    ]
    assert not reaching


def test_a_first_page_loads_no_heavy_library(cast):
    ps.load(cast.path).search(0)  # the very first search fits the eigenfaces, with scikit-learn, and keeps them
    code = "import sys, personsearch as ps; ps.load(sys.argv[1]).search(0).page(45); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, cast.path], capture_output=True, text=True, check=True)
    heavy = {"av", "cv2", "sklearn", "scipy", "onnxruntime", "ipywidgets", "librosa", "plotly"}
    assert "pandas" in loaded.stdout.split() and not heavy & set(loaded.stdout.split())
