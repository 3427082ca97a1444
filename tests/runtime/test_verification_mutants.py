"""Verification against mutants. PASSLENS_VERIFIED_MUTANTS=FIRST:END chooses the seeds; -s prints a tally."""

import os
from collections import Counter

import passlens
from support.needs import needs_tensorflow
from support.real_tensorflow import run_in_tensorflow
from support.small_changes import CHANGES, agree, judged_feeds, mutant, witness

FIRST, END = map(int, os.environ.get("PASSLENS_VERIFIED_MUTANTS", "0:250").split(":"))
_SEEDS_PER_TENSORFLOW_RUN, _TENSORFLOW_FEEDS = 8, 6


def grade(changed):
    original = changed.original
    verdict = passlens.verify(original.graph, changed.graph, fetches=original.fetches, init=original.init)
    return "proved" if verdict.proved else verdict.outcome


def test_no_mutant_that_differs_is_proved_and_hardly_any_is_called_same():
    tally, missed, kinds = Counter(), {"proved": [], "same": []}, set()
    for seed in range(FIRST, END):
        changed = mutant(seed)
        found, differs = grade(changed), witness(changed) is not None
        tally["shown to differ" if differs else "not shown to differ", found] += 1
        kinds.add(changed.kind)
        if differs and found in missed:
            missed[found].append(f"seed {seed}: {changed.kind} of {changed.words}")
    print(*sorted(tally.items()), *missed["proved"], *missed["same"], sep="\n")
    differing = sum(count for (judged, _), count in tally.items() if judged == "shown to differ")
    assert not missed["proved"]
    assert len(missed["same"]) < differing / 100, missed["same"]
    assert tally["shown to differ", "differs"] > 0.9 * differing > (END - FIRST) / 4
    assert len(kinds) == len(set(CHANGES))


def _in_tensorflow(original, graph, feeds):
    try:
        got = run_in_tensorflow(graph, feeds, original.fetches, original.init)
    except (ValueError, TypeError):
        return "refused"
    return got.get("values") or got["error"]["code"]


@needs_tensorflow
def test_tensorflow_tells_no_accepted_mutant_from_its_original():
    """Partitioned graphs are left to our executor, since a session cannot be given their Sends and Recvs."""
    tally, missed = Counter(), {"proved": [], "same": []}
    for seed in range(FIRST, END, _SEEDS_PER_TENSORFLOW_RUN):
        changed = mutant(seed)
        if "[partition]" in changed.words or (found := grade(changed)) not in missed:
            continue
        tally[found] += 1
        original = changed.original
        for feeds in judged_feeds(original.name)[:_TENSORFLOW_FEEDS]:
            if passlens.run(
                original.graph, feeds, original.fetches, init=original.init, max_steps=4000
            ).failure:
                continue
            old = _in_tensorflow(original, original.graph, feeds)
            if not isinstance(old, str) and not agree(old, _in_tensorflow(original, changed.graph, feeds)):
                missed[found].append(f"seed {seed}: {changed.kind} of {changed.words}")
                break
    print(*sorted(tally.items()), *missed["proved"], *missed["same"], sep="\n")
    assert tally and not missed["proved"]
    assert len(missed["same"]) <= (END - FIRST) // _SEEDS_PER_TENSORFLOW_RUN // 200, missed["same"]
