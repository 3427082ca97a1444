import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from passlens.graph.cache import SharedCache


def test_the_least_recently_used_value_goes_first():
    cache = SharedCache(5, len)
    for key in ("aa", "bb", "aa", "cc"):
        cache.get(key, lambda key=key: key)
    assert [cache.peek(key) for key in ("aa", "bb", "cc")] == ["aa", None, "cc"]


def test_threads_share_one_computation():
    cache, calls, someone_waits = SharedCache(5), [], threading.Event()

    def compute():
        calls.append(1)
        assert someone_waits.wait(30)
        return "value"

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: cache.get("key", compute, someone_waits.set), range(4)))
    assert (results, calls) == (["value"] * 4, [1])


def test_a_failure_is_not_cached():
    cache = SharedCache(5)
    with pytest.raises(ZeroDivisionError):
        cache.get("key", lambda: 1 / 0)
    assert cache.get("key", lambda: 2) == 2
