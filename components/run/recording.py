"""Records the run that a URL asks for, once for everyone who watches it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graph import Graph, PasslensError
from ...graph.cache import SharedCache
from ...graph.journal import Journal
from ...graph.narrator import Recorder
from ...graph.replay import Replay
from ...views.debugger.timeline import Timeline
from ..shell.activity import current_activity
from ..shell.view import View
from ..verification import verdict_of
from .parameters import PARAMETERS, settings_of

if TYPE_CHECKING:
    from ...runtime import RunResult
    from ...runtime.narration import Narration
    from ...runtime.settings import Settings
    from ...runtime.verification.verdict import Counterexample


@dataclass(eq=False)
class Recording:
    graph: Graph
    settings: "Settings"
    result: "RunResult"
    trace: "Narration"
    timeline: Timeline

    @property
    def was_refused(self) -> bool:
        return self.result.failure is not None and not self.trace.by_node


_recordings: SharedCache[Recording] = SharedCache(
    300_000, lambda recording: 1000 + len(recording.graph.by_id) // 2 + recording.result.firings
)


def example_of(view: View) -> "Counterexample | None":
    """The stage's counterexample, if the URL asks to see it."""
    is_asked = view["example"] in ("before", "after") and view.stage and view.stage.changes
    return verdict_of(view.stage).counterexample if is_asked and view.stage else None


def graph_of(view: View) -> Graph:
    example = example_of(view)
    return example.before.graph if example and view["example"] == "before" else view.graph


def recording_of(view: View) -> Recording:
    """Raises PasslensError if the graph cannot be run with these settings."""
    example, activity = example_of(view), current_activity()
    key = (view.graph, example and view.stage, *(view[name] for name in PARAMETERS))
    activity.begin("Running the graph")
    return _recordings.get(key, lambda: _record(view, example), activity.check)


def recording_or_none(view: View) -> Recording | None:
    try:
        return recording_of(view)
    except PasslensError:
        return None  # The form says why.


def _record(view: View, example: "Counterexample | None") -> Recording:
    # The executor brings NumPy, which the first picture should not wait for.
    from ...runtime.narration import Narration
    from ...runtime.running import execute
    from ...views.debugger.run_timeline import RunTimeline

    recorder = Recorder(Journal())
    trace = Narration(recorder)
    current_activity().watch(recorder)
    if example:
        replay = example.before if view["example"] == "before" else example.after
        graph, settings, result = replay.graph, replay.settings, replay.run(recorder, trace)
    else:
        graph, settings = view.graph, settings_of(view)
        result = execute(graph, settings, observer=trace, narrator=recorder)
    trace.conclude(result.failure, result.values)
    difference = example.firing if example and example.side == view["example"] else None
    timeline = RunTimeline(Replay(graph, recorder.journal), trace, difference)
    return Recording(graph, settings, result, trace, timeline)
