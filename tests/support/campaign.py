"""Gives passlens bad input until it is stopped, and keeps count. A case is a kind of input and a seed.

From the folder `tests`:

    python -m support.campaign run LOG.json [CASES]    goes on from where that log ends
    python -m support.campaign report LOG.json         the counts, and an example of each kind of failure
    python -m support.campaign again KIND SEED         one case, with its traceback
"""

import faulthandler
import importlib.util
import json
import random
import re
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from passlens.formats.atomic import write_atomically
from passlens.graph import LimitError, PasslensError

from .bad_inputs import KINDS
from .trials import ANY_DIALECT, BY_DIALECT

HANG_SECONDS = 20
TURN_SECONDS = 0.5
OPENING = "open"
OUTCOMES = ("worked", "refused", "stopped", "failed")
_WORKER_STOPPED = re.compile(r"was stopped after|crashed \(")
"""A framework crashed or hung in its worker, which the user is told in one line."""


class Hang(BaseException):
    """Not an Exception, which a reader or a pass might report as a fault of the input."""


@contextmanager
def time_limit():
    """Counts processor time, so a busy machine is no hang."""

    def give_up(*_):
        raise Hang(f"no result after {HANG_SECONDS} seconds")

    signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, HANG_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def is_available(kind):
    return not KINDS[kind].needs or importlib.util.find_spec(KINDS[kind].needs) is not None


def run_case(kind, seed, folder, chosen=None):
    """The trial that was reached, and one of OUTCOMES or the exception. `folder` is emptied."""
    chance, trial = random.Random(f"{kind} {seed}{chosen or ''}"), OPENING
    try:
        with time_limit():
            try:
                graph, original = KINDS[kind].make(chance, folder)
                trials = KINDS[kind].trials or BY_DIALECT.get(graph.info.dialect, ANY_DIALECT)
                trial = chosen or chance.choice(sorted(trials))
                return trial, "worked" if trials[trial](graph, original, chance) else "refused"
            except PasslensError as error:
                if trial != OPENING and not isinstance(error, LimitError):
                    raise
                assert str(error).isprintable(), f"not one plain line: {error}"
                return trial, "stopped" if _WORKER_STOPPED.search(str(error)) else "refused"
    except (Exception, Hang) as error:
        error.add_note(f"case: {kind!r} {seed}, in {trial}")
        return trial, error
    finally:
        for path in folder.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def signature(error):
    """Alike for failures of one cause: where it was raised, also inside a pass."""
    text = "".join(traceback.format_exception(error))
    places = re.findall(r'File ".*?([^/"]+/[^/"]+)", line \d+, in (\S+)', text)
    code = re.search(r"code='([\w-]+)'", str(error))
    return " ".join([type(error).__name__, *places[-1], *(code.groups() if code else ())])


def run(log_path, cases=10**6):
    """Each kind gets the same time, so cheap kinds get more cases."""
    log = json.loads(log_path.read_text()) if log_path.exists() else {"counts": {}, "failures": {}}
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as folder:
        while sum(sum(counts.values()) for counts in log["counts"].values()) < cases:
            for kind in filter(is_available, KINDS):
                counts = log["counts"][kind] = Counter(log["counts"].get(kind, {}))
                print(kind, "from seed", counts.total(), flush=True)  # In case the process crashes.
                end = time.monotonic() + TURN_SECONDS
                while time.monotonic() < end:
                    trial, outcome = run_case(kind, seed := counts.total(), Path(folder))
                    if not isinstance(outcome, str):
                        log["failures"].setdefault(signature(outcome), []).append([kind, seed])
                    counts[f"{trial}: {outcome if isinstance(outcome, str) else 'failed'}"] += 1
                write_atomically(log_path, json.dumps(log).encode())


def report(log_path):
    log, by_kind, by_trial = json.loads(log_path.read_text()), {}, {}
    for kind, counts in log["counts"].items():
        for key, count in counts.items():
            trial, _, outcome = key.rpartition(": ")
            by_kind.setdefault(kind, Counter())[outcome] += count
            by_trial.setdefault(trial, Counter())[outcome] += count
    for table in (by_kind, dict(sorted(by_trial.items())), {"all": sum(by_kind.values(), Counter())}):
        print(f"\n{'':54}" + "".join(f"{each:>10}" for each in ("cases", *OUTCOMES)))
        for name, counts in table.items():
            columns = (counts.total(), *map(counts.__getitem__, OUTCOMES))
            print(f"{name:54}" + "".join(f"{each:10,}" for each in columns))
    for cause, cases in log["failures"].items():
        print(f"{len(cases):6,} of {cause}, such as {cases[-1]}")


def again(kind, seed):
    with tempfile.TemporaryDirectory() as folder:
        trial, outcome = run_case(kind, int(seed), Path(folder))
    print(f"{trial}: {outcome}") if isinstance(outcome, str) else traceback.print_exception(outcome)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["run", log, *cases]:
            run(Path(log), *map(int, cases))
        case ["report", log]:
            report(Path(log))
        case ["again", kind, seed]:
            again(kind, seed)
        case _:
            sys.exit(__doc__)
