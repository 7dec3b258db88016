"""Imports flow one way, and the core stays thin."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import personsearch as ps

ROOT = Path(__file__).parents[1]
PACKAGES = {"personsearch": "personsearch", "widgets": "personsearch_widgets", "notebooks": "personsearch_notebooks"}
LAYERS = [  # each part may import itself and the layers above it
    ["errors"],
    ["home", "paths", "progress", "tables"],
    ["media", "networks"],
    ["voice", "face"],
    ["indexing"],
    ["retrieval", "verification", "excerpts"],
    ["identity"],
    ["queries", "appearances", "export", "turns", "kept_cast"],
    ["descriptors", "describing"],
    ["people"],
    ["clips", "inference"],
    ["display"],
    ["search"],
    ["collection"],
    ["evaluation", "datasets"],
    ["figures"],
    ["__init__"],
    ["personsearch_widgets"],
    ["personsearch_notebooks"],
    ["cli"],
    ["__main__"],
]
DEPTH = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}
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
            upward = other != own and DEPTH.get(other, -1) >= DEPTH[own]
            if upward or own not in ONLY_IN.get(other, {own}):
                against_the_flow.append(f"{path}: {name}")
    assert not against_the_flow


def test_a_first_page_loads_no_heavy_library(cast):
    ps.load(cast.path).search(0)  # the very first search fits the eigenfaces, with scikit-learn, and keeps them
    code = "import sys, personsearch as ps; ps.load(sys.argv[1]).search(0).page(45); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code, cast.path], capture_output=True, text=True, check=True)
    heavy = {"av", "cv2", "sklearn", "scipy", "onnxruntime", "ipywidgets", "librosa", "plotly"}
    assert "pandas" in loaded.stdout.split() and not heavy & set(loaded.stdout.split())
