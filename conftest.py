"""Keeps tests and notebooks away from the user's own data and from the network."""

import os
import tempfile

import pytest


def pytest_configure(config):
    if "PERSONSEARCH_HOME" not in os.environ:
        home = tempfile.TemporaryDirectory(prefix="personsearch-tests-")
        config.add_cleanup(home.cleanup)
        os.environ["PERSONSEARCH_HOME"] = home.name
    os.environ["HF_HUB_OFFLINE"] = "1"
    # Each core has a process of tests already, and further threads would only spin while they wait for it.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    os.environ.pop("PERSONSEARCH_MODELS", None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI, the real recordings and the browser are required, so nothing may be skipped."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report
