import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from passlens.graph import limits
from passlens.graph.cache import Footprint, SharedCache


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


def test_a_file_counts_once_and_leaves_every_cache_together(monkeypatch):
    monkeypatch.setattr(limits.CACHED_BYTES, "value", 350)
    graphs, stages = (SharedCache(1000, holds=lambda file: [file]) for _ in range(2))
    files = [Footprint(100) for _ in range(4)]
    for number in (0, 1, 2, 0, 3):
        graphs.get(number, lambda number=number: files[number])
        for stage in range(5):
            stages.get((number, stage), lambda number=number: files[number])
    assert [number for number in range(4) if graphs.peek(number)] == [0, 2, 3]
    assert len(stages) == 15 and stages.peek((1, 0)) is None
