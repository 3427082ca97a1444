"""What an analysis found, in words."""

from ..dialects.sources import sources_of
from ..graph import Graph
from ..graph.control import Loop
from ..graph.wording import counted
from ..passes.engine.specs import applicable_specs
from ..passes.engine.stage import Stage
from ..passes.loops import Loops, find_loops
from ..passes.patterns.search import Patterns
from ..passes.tensorflow.cond_states import CondStates
from ..passes.tensorflow.frames import Frames, frames_of


def tally(stage: Stage) -> str:
    """A few words for the pipeline, such as `3 cycles`; empty for a rewrite."""
    match stage.facts:
        case Loops(loops=loops):
            return counted(len(loops), "cycle")
        case Frames(loops=frames):
            return counted(len(frames), "frame")
        case Patterns(patterns=found):
            return counted(len(found), "pattern")
        case CondStates() as states:
            return counted(len(set(states.of.values())), "state")
    return "done" if stage.spec.definition.kind == "analysis" else ""


def explanation(stage: Stage) -> list[str]:
    """Paragraphs for the stages whose result is easily misread."""
    match stage.facts:
        case Loops() as loops:
            return [_loops_and_frames(loops, frames_of(stage.before)), *_functional_note(stage.before)]
        case Frames() as frames:
            return [
                _loops_and_frames(stage.before.cached(find_loops), frames),
                *_functional_note(stage.before),
            ]
        case CondStates():
            return [
                "A node's state lists the predicates that must hold for it to run. A Switch adds one to the "
                "edges that leave it, and a Merge of both sides takes it off. A dead node can never run."
            ]
    return []


def _loops_and_frames(loops: Loops, frames: Frames) -> str:
    cycles = f"{counted(len(loops.loops), 'cycle')} in {counted(len(loops.components), 'component')}"
    return (
        f"This graph has {cycles}, and {counted(len(frames.loops), 'frame')}. "
        "A cycle goes through one back edge, so a loop has about one for each of its variables. "
        "A frame is a whole loop: all its variables, its Enters and Exits, and the nodes on no cycle."
    )


def _functional_note(graph: Graph) -> list[str]:
    if not any(isinstance(control, Loop) for control in sources_of(graph).controls.values()):
        return []
    advice = " Add `lower` before this pass to see them." if applicable_specs("lower", graph) else ""
    return [f"A loop that is a single node makes no cycle and no frame.{advice}"]
