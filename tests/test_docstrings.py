"""The examples in the docstrings run. They may use `ps`, `np` and `collection`, a copy of the synthetic cast."""

import doctest
import importlib
from pathlib import Path

import numpy as np
import pytest

import personsearch as ps

ROOT = Path(__file__).parents[1]
PACKAGES = {"personsearch": "personsearch", "widgets": "personsearch_widgets"}
MODULES = [
    ".".join([package, *path.relative_to(ROOT / folder).with_suffix("").parts]).removesuffix(".__init__")
    for folder, package in PACKAGES.items()
    for path in sorted((ROOT / folder).rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]


@pytest.mark.parametrize("name", MODULES)
def test_examples_run(name, cast, tmp_path, monkeypatch):
    """Each docstring starts afresh, in an empty folder and without its module's names, as a reader would."""
    runner, report = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE), []
    tests = [test for test in doctest.DocTestFinder().find(importlib.import_module(name), globs={}) if test.examples]
    for number, test in enumerate(tests):
        (folder := tmp_path / str(number)).mkdir()
        monkeypatch.chdir(folder)
        test.globs |= {"ps": ps, "np": np}
        if any("collection" in example.source for example in test.examples):
            cast.save(tmp_path / f"{number}.psx")
            test.globs["collection"] = ps.load(tmp_path / f"{number}.psx")
        runner.run(test, out=report.append)
    assert tests and not runner.failures, "".join(report)
