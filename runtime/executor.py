"""Moves tokens between nodes, and opens and closes iterations. What each node does is in `rules`.

1. A node is ready at a tag when every input has a token there. A Merge needs its control inputs and one live
   data input, or all of them dead, or a dead one from an Enter, since no back edge will then deliver.
2. An iteration closes when nothing in it is ready, waiting or nested, and the one before it has closed.
   The first also waits for every Enter. A node that has only some of its tokens keeps nothing open.
3. At most `parallel_iterations` are open; tokens for a further one wait until the oldest closes.
4. Dead Exits of the last iteration leave when the frame ends. Those of earlier ones are never seen.

Each firing costs its number of edges. Nothing outlives its iteration, so memory is flat in the trip count.
"""

from collections.abc import Callable, Mapping, Sequence

from ..graph import CONTROL, Narrator, limits
from .faults import Fault, invalid
from .nonfinite import check_finite
from .observer import Observer
from .plan import Actor, Plan
from .rendezvous import Rendezvous
from .scheduler import Scheduler
from .settings import Settings
from .state import State
from .tokens import Activation, Frame, Iteration, Tag, Task
from .values import DEAD, Value

Rule = Callable[["Executor", Task], None]

_PROGRESS_INTERVAL = 512


class Executor:
    def __init__(self, state: State, scheduler: Scheduler, observer: Observer | None) -> None:
        self.state, self.scheduler, self.observer = state, scheduler, observer
        self.rendezvous = Rendezvous(state.settings.deliver, self.queue)
        self.firings = 0
        self.half_entered: dict[Frame, None] = {}

    def drain(self, rules: Mapping[str, Rule], default: Rule, narrator: Narrator) -> None:
        """Fire until nothing is ready and no message can be delivered."""
        pop, rule_for, observer = self.scheduler.pop, rules.get, self.observer
        most, stops_at_nan = self.state.settings.step_limit, self.state.settings.stops_at_nan
        self.state.borrower.waiting = lambda: narrator.progress(self.firings, most)
        while task := pop() or (self.rendezvous.deliver_one() and pop()):
            if self.firings >= most:
                raise _endless(task, self.state.settings)
            if not self.firings % _PROGRESS_INTERVAL:
                narrator.progress(self.firings, most)
            self.firings += 1
            if observer:
                observer.started(task)
            rule_for(task.actor.op, default)(self, task)
            if observer:
                observer.fired(task)
            if stops_at_nan:
                check_finite(task)

    # Tokens

    def queue(self, task: Task) -> None:
        self.scheduler.push(task)
        if self.observer:
            self.observer.queued(task)

    def complete(self, task: Task, outputs: Sequence[Value]) -> None:
        """End an ordinary firing, whose tokens stay at their tag."""
        task.outputs = outputs
        self.emit(task, task.iteration)
        self.release(task.iteration)

    def emit(self, task: Task, iteration: Iteration) -> None:
        outputs, tasks = task.outputs or (), iteration.tasks
        if len(outputs) < task.actor.width:
            node = task.actor.node
            raise invalid(f"`{node.name}` has no output {task.actor.width - 1}.", node)
        if self.observer:
            self.observer.emitted(task, iteration)
        for port, reader, slot in task.actor.readers:
            waiting = tasks.get(reader)
            if waiting is None:
                waiting = tasks[reader] = Task(reader, iteration)
            if slot != CONTROL:
                waiting.inputs[slot] = outputs[port]
            if reader.is_merge:
                if not self._merge_is_ready(waiting, task.actor, slot):
                    continue
            else:
                if task.dead if slot == CONTROL else outputs[port] is DEAD:
                    waiting.dead = True
                waiting.missing -= 1
                if waiting.missing:
                    continue
                del tasks[reader]
            iteration.unfinished += 1
            self.queue(waiting)

    def _merge_is_ready(self, merge: Task, source: Actor, slot: int) -> bool:
        live = absent = 0
        for value in merge.inputs:
            if value is None:
                absent += 1
            elif value is not DEAD:
                live += 1
        if live > 1:
            self.state.warn("two-live-inputs", "gets two live inputs, so timing decides its value", merge)
        merge.missing -= slot == CONTROL
        if merge.missing:
            return False
        is_dead_entry = slot != CONTROL and source.traits.enter
        if absent and not (live or is_dead_entry):
            return False
        merge.missing, merge.dead = -1, not live
        return True

    # Frames and iterations

    def activate(self, plan: Plan, arguments: Sequence[Value], tag: Tag, caller: Task | None) -> Activation:
        activation = Activation(plan, arguments, caller)
        activation.roots = [Frame(activation, partition, "", None) for partition in plan.partitions]
        firsts = {root.partition: self._open(root, tag) for root in activation.roots}
        for actor in plan.starters:
            iteration = firsts[actor.partition]
            iteration.unfinished += 1
            self.queue(Task(actor, iteration))
        for root in list(activation.roots):
            self.close_finished(root)
        if caller and not plan.partitions:
            self.queue(caller)
        return activation

    def child_frame(self, outer: Iteration, name: str, window: int) -> Frame:
        frame = outer.children.get(name)
        if frame is None:
            frame = outer.children[name] = Frame(outer.frame.activation, outer.frame.partition, name, outer)
            frame.window = window
            outer.unfinished += 1
            self.half_entered[frame] = None
            self.open_next(frame)
        return frame

    def note_entry(self, frame: Frame, enter: Actor) -> None:
        frame.missing_enters.discard(enter)
        if not frame.missing_enters:
            del self.half_entered[frame]
            self.close_finished(frame)

    def open_next(self, frame: Frame) -> Iteration:
        assert frame.parent
        iteration = self._open(frame, (*frame.parent.tag, (frame.name, frame.newest + 1)))
        frame.dead_exits.clear()
        for task in (*frame.deferred, *frame.invariants):
            self.emit(task, iteration)
        frame.deferred.clear()
        return iteration

    def _open(self, frame: Frame, tag: Tag) -> Iteration:
        frame.newest += 1
        iteration = Iteration(frame, frame.newest, tag)
        if frame.iterations:
            frame.iterations[-1].next = iteration
        frame.iterations.append(iteration)
        if self.observer:
            self.observer.opened(iteration)
        return iteration

    def release(self, iteration: Iteration) -> None:
        iteration.unfinished -= 1
        if not iteration.unfinished:
            self.close_finished(iteration.frame)

    def close_finished(self, frame: Frame) -> None:
        """Close the frame's finished iterations and, if that ends it, do the same for its parent."""
        while not frame.missing_enters and not frame.iterations[0].unfinished:
            closed = frame.iterations.popleft()
            if self.observer:
                self.observer.closed(closed)
            closed.tasks.clear()  # Breaks the cycles, so that memory returns at once.
            closed.next = None
            if frame.deferred:
                self.open_next(frame)
            if frame.iterations:
                continue
            if frame.parent is None:
                self._end_root(frame)
                return
            for task in frame.dead_exits:
                self.emit(task, frame.parent)
            frame.dead_exits.clear()
            del frame.parent.children[frame.name]
            frame.parent.unfinished -= 1
            frame = frame.parent.frame

    def _end_root(self, root: Frame) -> None:
        activation = root.activation
        activation.roots.remove(root)
        if activation.caller and not activation.roots:
            self.queue(activation.caller)


def _endless(task: Task, settings: Settings) -> Fault:
    loops = [(number, name) for name, number in task.iteration.tag if number]
    where = "; ‘{1}’ had reached iteration {0:,} and may never end".format(*max(loops)) if loops else ""
    flag = f" ({limits.RUN_STEPS.flag} raises it)" if settings.max_steps is None else ""
    message = f"The run was stopped at the limit of {settings.step_limit:,} node firings{flag}{where}."
    return Fault("step-limit", message, task.actor.node)
