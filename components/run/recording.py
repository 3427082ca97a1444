"""Records the run that a URL asks for, once for everyone who watches it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ...graph import Graph, Narrator, PasslensError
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
    from ...runtime.observer import Observer
    from ...runtime.settings import Settings
    from ...runtime.verification.verdict import Counterexample


@dataclass(eq=False)
class Recording:
    graph: Graph
    settings: "Settings"
    result: "RunResult"
    trace: "Narration"
    timeline: Timeline
    run_again: "Callable[[Narrator, Observer], object]"
    identity: object = field(default_factory=object)
    """A key for what is derived from it, which does not keep it alive."""

    def value_at(self, firing: int, port: int) -> Any:
        """A value of which the trace has only a summary."""
        from ...runtime.trace import value_at

        narrator = Narrator()
        current_activity().watch(narrator)
        return value_at(lambda observer: self.run_again(narrator, observer), firing, port)

    @property
    def was_refused(self) -> bool:
        return self.result.failure is not None and not self.trace.by_node


_KEPT_BYTES = 2**29
_BYTES_PER_FIRING, _BYTES_PER_NODE, _LEAST_BYTES = 2000, 1000, 2**21


def _bytes_held(recording: Recording) -> int:
    result = recording.result
    values = (*recording.settings.feeds.values(), *result.values.values(), *result.variables.values())
    structure = _BYTES_PER_NODE * len(recording.graph.by_id) + _BYTES_PER_FIRING * result.firings
    return _LEAST_BYTES + structure + sum(getattr(value, "nbytes", 0) for value in values)


_recordings: SharedCache[Recording] = SharedCache(
    _KEPT_BYTES, _bytes_held, lambda recording: [recording.graph.info.footprint]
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
        graph, settings = replay.graph, replay.settings
    else:
        replay, graph, settings = None, view.graph, settings_of(view)

    def run(narrator: Narrator, observer: "Observer") -> "RunResult":
        if replay:
            return replay.run(narrator, observer)
        return execute(graph, settings, observer=observer, narrator=narrator)

    result = run(recorder, trace)
    trace.conclude(result.failure, result.values)
    difference = example.firing if example and example.side == view["example"] else None
    timeline = RunTimeline(Replay(graph, recorder.journal), trace, difference)
    return Recording(graph, settings, result, trace, timeline, run)
