import pytest

from passlens.passes.engine.registry import catalogue


@pytest.fixture(autouse=True)
def forget_test_passes():
    known = dict(catalogue())
    yield
    catalogue().clear()
    catalogue().update(known)
