import os

import pytest

from passlens.graph import limits
from passlens.passes.engine.registry import catalogue
from support.needs import HAS_TENSORFLOW

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Some tests run ONNX Runtime themselves.


def pytest_configure(config):
    config.addinivalue_line("markers", "tensorflow: compares with real TensorFlow")
    config.addinivalue_line("markers", "borrows: runs with the frameworks' kernels")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("tensorflow") and not HAS_TENSORFLOW:
            item.add_marker(pytest.mark.skip(reason="TensorFlow is not installed"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI provides everything that a test can need, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("PASSLENS_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def borrow_only_when_marked(request, monkeypatch):
    """So that opaque values are tested alike, whether or not TensorFlow is installed."""
    is_marked = any(map(request.node.get_closest_marker, ("tensorflow", "borrows")))
    monkeypatch.setenv("PASSLENS_BORROW", str(int(is_marked)))


@pytest.fixture(autouse=True)
def restore_limits():
    saved = [(limit, limit.value) for limit in limits.all_limits()]
    yield
    for limit, value in saved:
        limit.value = value


@pytest.fixture(autouse=True)
def forget_test_passes():
    known = dict(catalogue())
    yield
    catalogue().clear()
    catalogue().update(known)
