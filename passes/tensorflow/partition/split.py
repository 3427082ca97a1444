"""Cuts every edge between two devices.

1. A data edge becomes a Send beside the source and a Recv beside the consumer.
2. A control edge travels as an empty constant that waits for the source, and ends in an Identity that the
   consumer waits for. The two turn control deadness into data deadness and back.
3. The consumers of one tensor on one device share a transfer. References are never shared, and their Recv
   waits for the consumer's other inputs, so that the variable is read late.
4. A Recv in a loop waits for its device's control loop, which is added if an earlier stage has not.
   Loops that an earlier stage was told to leave out stay out, since `control_loops` is inherited.
   Removing that stage in the app leaves them out too.
5. A Switch's predicate arrives in host memory, by `_HostRecv`.

Refuses a node with a missing input, and whatever `add-control-loops` refuses. Linear time.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from typing import Annotated, NamedTuple

from ....dialects import dialect_of
from ....dialects.ports import input_count, output_type
from ....dialects.tensorflow import kinds
from ....graph import CONTROL, TOP, Attrs, Edge, Graph, Node, Output, PasslensError
from ....graph.devices import LOCAL_CPU, Device, typed_device
from ....graph.dtypes import FLOAT32, DType
from ....graph.functions import add_control_result
from ....graph.node import MISSING, make
from ....graph.wording import NodeRef, refs
from ...engine import Context, Refusal, rewrite
from ...engine.options import Inherited
from .arming import Arming
from .control_loops import ControlLoop, Encoding, LoopBuilder
from .groups import release_strays
from .loop_entries import is_invariant
from .survey import EMPTY_FLOAT, OF_FLOAT, Survey, survey_of

_ANY_INCARNATION = 1
"""Serves within one process, where only a Send and its Recv must agree. Zero would mean unknown."""

Incarnations = Annotated[
    tuple[str, ...],
    "DEVICE@NUMBER for each sending device of a running cluster, as Session.list_devices() gives them",
]


class Transfer(NamedTuple):
    source: Output
    """Its port is CONTROL for a control edge."""
    sender: Device
    receiver: Device
    frame: str
    send: int
    recv: int
    nodes: tuple[int, ...]
    """All of its nodes, from the source's end to the consumer's."""

    def words(self) -> tuple[object, ...]:
        return "{} → {}", NodeRef(self.send), NodeRef(self.recv)


class _Demand(NamedTuple):
    """Edges with equal demands share a transfer."""

    source: Output
    receiver: Device
    in_host_memory: bool
    only_for: Edge | None

    def words(self) -> tuple[object, ...]:
        return "{} to {}" + " (host)" * self.in_host_memory, self.source, self.receiver


@dataclass
class Split:
    transfers: list[Transfer] = field(default_factory=list)
    loops: list[ControlLoop] = field(default_factory=list)


@rewrite("split", highlight="devices")
def split(
    ctx: Context,
    control_loops: Annotated[Encoding, Inherited(if_removed="off")] = "leader",
    incarnations: Incarnations = (),
) -> Split:
    """Replace each edge between two devices with a Send and a Recv, shared by consumers on one device."""
    graph = ctx.graph
    _require_all_inputs(graph)
    numbers = dict(map(_parse_incarnation, incarnations))
    survey = survey_of(ctx)
    builder = LoopBuilder(ctx, survey, control_loops)
    present = len(builder.loops)
    builder.add_missing()
    if added := list(builder.loops.values())[present:]:
        template = "Control loops were missing, so {} came first; `split{control_loops=off}` does without."
        ctx.report("note", "control-loops-added", template, added)
    release_strays(ctx, survey.tied, survey.locations)
    cutter = _Cutter(ctx, survey, Arming(ctx, builder), numbers)
    cutter.cut_all()
    _note_missing_incarnations(ctx, cutter.transfers.values(), numbers)
    return Split(list(cutter.transfers.values()), list(builder.loops.values()))


class _Cutter:
    def __init__(self, ctx: Context, survey: Survey, arming: Arming, incarnations: dict[str, int]) -> None:
        self.incarnations = incarnations
        self.ctx, self.graph, self.survey, self.arming = ctx, ctx.graph, survey, arming
        self.transfers: dict[_Demand, Transfer] = ctx.table("Transfers", key="value")
        self.types: dict[Output, DType] = {}
        self.numbers = count()
        self.taken = self.adopt_existing_pairs()

    def cut_all(self) -> None:
        arriving: dict[int, list[Edge]] = defaultdict(list)
        for edge in self.survey.crossings:
            arriving[edge.dst].append(edge)
        for done, consumer in enumerate(sorted(arriving)):
            self.ctx.progress(done, len(arriving))
            self.cut_inputs(self.graph[consumer], arriving[consumer])
        self.keep_sends_in_functions()
        if untyped := [each.source for each in self.transfers.values() if not self.types[each.source]]:
            template = "No known op gives the type of {}, so TensorFlow will reject the Send and Recv for it."
            self.ctx.report("warning", "untyped-transfer", template, list(dict.fromkeys(untyped)))
        if not arriving:
            self.ctx.step("Nothing is cut, because no edge joins two devices.", kind="nothing")

    def cut_inputs(self, consumer: Node, edges: list[Edge]) -> None:
        """One edit for all of a node's inputs, however many it has."""
        inputs, stand_ins, references = list(consumer.inputs), {}, []
        for edge in edges:
            source = edge.source
            dtype = self.type_of(source)
            transfer = self.transfer_for(edge, source, dtype, consumer)
            if source.port == CONTROL:
                stand_ins[edge.src] = transfer.nodes[-1]
            else:
                inputs[edge.dst_port] = make(Output, (transfer.recv, 0))
                if dtype.is_ref:
                    references.append(transfer.recv)
        controls = consumer.controls and [stand_ins.get(src, src) for src in consumer.controls]
        cut = self.graph.update(consumer, inputs=inputs, controls=controls)
        if self.ctx.recording:
            local = refs(sorted(set(cut.producers()) - set(consumer.producers())))
            self.ctx.step("{} now takes {}, so all its inputs are on its own device.", cut, local, kind="cut")
        if references and cut.op not in kinds.MERGE:
            self.read_late(cut, references)

    def transfer_for(self, edge: Edge, source: Output, dtype: DType, consumer: Node) -> Transfer:
        receiver = self.survey.locations[consumer.id]
        on_host = edge.dst_port == 1 and consumer.op in kinds.ANY_SWITCH
        only_for = edge if dtype.is_ref else None
        demand = make(_Demand, (source, receiver, on_host and receiver.type != "CPU", only_for))
        if shared := self.transfers.get(demand):
            template = "{} already reaches {}, so {} shares {}."
            self.ctx.step(template, source, receiver, consumer, NodeRef(shared.recv), kind="share")
            return shared
        transfer = self.transfers[demand] = self.add_transfer(source, dtype.base, consumer, on_host)
        if self.ctx.recording:
            self.narrate(transfer, edge)
        return transfer

    def add_transfer(self, source: Output, dtype: DType, consumer: Node, on_host: bool) -> Transfer:
        graph, producer, nodes = self.graph, self.graph[source.node], []
        sender, receiver = self.survey.locations[producer.id], self.survey.locations[consumer.id]
        frame, here, there = self.survey.frame_after(producer), str(sender), str(receiver)
        function, origins = producer.function, (producer.id,)

        def add(op: str, device: str, attrs: Attrs, inputs: Iterable[Output], controls: Iterable[int]) -> int:
            name = f"{producer.name}/_{next(self.numbers)}"
            node = graph.add(
                name, op, inputs, controls, device=device, attrs=attrs, function=function, origins=origins
            )
            nodes.append(node.id)
            return node.id

        pair = {
            "tensor_name": self.fresh_tensor_name(producer),
            "send_device": here,
            "send_device_incarnation": self.incarnations.get(here, _ANY_INCARNATION),
            "recv_device": there,
            "client_terminated": False,
            "_src": producer.name,
            "_dst": consumer.name,
        }
        is_control = source.port == CONTROL
        sent = Output(add("Const", here, EMPTY_FLOAT, (), [producer.id])) if is_control else source
        repeats = self.arming.existing((frame, sender)) if is_invariant(producer) else ()
        send = add("_Send", here, Attrs({**pair, "T": dtype}), [sent], repeats)
        op, armed_by = "_HostRecv" if on_host else "_Recv", self.arming.of((frame, receiver))
        recv = add(op, there, Attrs({**pair, "tensor_type": dtype}), (), armed_by)
        if is_control:
            add("Identity", there, OF_FLOAT, [Output(recv)], ())
        return Transfer(source, sender, receiver, frame.name, send, recv, tuple(nodes))

    def narrate(self, transfer: Transfer, edge: Edge) -> None:
        send, recv = self.graph[transfer.send], self.graph[transfer.recv]
        ends = NodeRef(edge.dst), transfer.receiver, edge.source if not edge.is_control else NodeRef(edge.src)
        if edge.is_control:
            template = "{} on {} waits for {} on {}, so {} sends an empty constant to {} as a signal."
        else:
            template = "{} on {} needs {} from {}, so {} sends it to {}."
        self.ctx.step(template, *ends, transfer.sender, send, recv, refs(transfer.nodes), kind="transfer")
        if recv.controls:
            template = "{} waits for {}, which puts it in frame ‘{}’ and says when to expect a message."
            self.ctx.step(template, recv, refs(recv.controls), transfer.frame, kind="arm")

    def read_late(self, consumer: Node, recvs: list[int]) -> None:
        values = [src.node for src in consumer.inputs if not self.type_of(src).is_ref]
        if others := [src for src in (*values, *consumer.controls) if src not in recvs]:
            for recv in recvs:
                self.graph.add_controls(recv, others)
            template = "{} stands for a variable, so it waits for the other inputs of {}, to read it late."
            self.ctx.step(template, refs(recvs), consumer, refs(others), kind="read-late")

    def type_of(self, source: Output) -> DType:
        if source not in self.types:
            self.types[source] = FLOAT32 if source.port == CONTROL else output_type(self.graph, source)
        return self.types[source]

    def fresh_tensor_name(self, source: Node) -> str:
        number = len(self.transfers)
        while (name := f"edge_{number}_{source.name}") in self.taken:
            number += 1
        self.taken.add(name)
        return name

    def adopt_existing_pairs(self) -> set[str]:
        """Fill in the incarnations that are given or unknown, and return the tensor names in use."""
        ops = kinds.SEND | kinds.RECV
        ends = sorted([node for node in self.graph.by_id.values() if node.op in ops])
        for node in ends:
            sender, present = node.attr("send_device", ""), node.attr("send_device_incarnation", 0)
            number = self.incarnations.get(sender, present or _ANY_INCARNATION)
            if sender and number != present:
                self.graph.update(node, attrs=node.attrs.updated(send_device_incarnation=number))
                self.ctx.step("{} gets the incarnation of its sender.", node, kind="incarnation")
        return {node.attr("tensor_name", "") for node in ends}

    def keep_sends_in_functions(self) -> None:
        """Nothing reads a Send, so a function would not run it unless told to."""
        sends: dict[str, list[Transfer]] = defaultdict(list)
        for transfer in self.transfers.values() if self.graph.functions else ():
            sends[self.graph[transfer.send].function].append(transfer)
        sends.pop(TOP, None)
        for name, transfers in sends.items():
            function = self.graph.functions[name]
            outside_loops = [transfer.send for transfer in transfers if not transfer.frame]
            added = [
                add_control_result(self.graph, name, f"send_{send}", [send]).id for send in outside_loops
            ]
            kept = (*function.control_results, *added)
            self.graph.put_function(name, function._replace(control_results=kept, is_stateful=True))
            template = "Function {} now has side effects: it must run {}, which nothing reads."
            self.ctx.step(
                template, name, refs(transfer.send for transfer in transfers), kind="control-result"
            )


def _parse_incarnation(text: str) -> tuple[str, int]:
    """TensorFlow lists the number as unsigned, and stores it in a signed attribute."""
    device, _, digits = text.rpartition("@")
    if not (device and re.fullmatch(r"-?[0-9]{1,20}", digits) and -(2**63) <= int(digits) < 2**64):
        raise PasslensError(f"cannot read the incarnation `{text}`: write it as job:w/task:0/CPU:0@1234")
    return str(typed_device(device).completed(LOCAL_CPU)), (int(digits) + 2**63) % 2**64 - 2**63


def _note_missing_incarnations(ctx: Context, transfers: Iterable[Transfer], given: dict[str, int]) -> None:
    pairs = {(transfer.sender, transfer.receiver) for transfer in transfers}
    remote = {sender for sender, receiver in pairs if sender[:3] != receiver[:3]}  # Job, replica and task.
    if missing := sorted(device.short for device in remote if str(device) not in given):
        template = (
            "To run on a real cluster, the Sends from {} need their device's incarnation: give the numbers"
            " from Session.list_devices() as `partition{incarnations=DEVICE@NUMBER,...}`."
        )
        ctx.report("note", "needs-incarnations", template, missing)


def _require_all_inputs(graph: Graph) -> None:
    """A partition must stand alone."""
    examples = {node.op: node for node in graph.by_id.values()}
    takes_list = dialect_of(graph).takes_list
    fixed = {
        op: input_count(graph, node) or 0 for op, node in examples.items() if not takes_list(graph, node)
    }
    for node in graph.all_nodes():
        if node.op == MISSING and (users := graph.consumers(node)):
            template = "{} reads {}, which is not in the graph, so no device can supply it."
            raise Refusal(template, users[0], node, code="missing-input")
        needed = fixed[node.op] if node.op in fixed else input_count(graph, node) or 0
        if len(node.inputs) < needed:
            template = "{} has {} of the {} data inputs that {} takes."
            raise Refusal(template, node, len(node.inputs), needed, node.op, code="missing-input")
