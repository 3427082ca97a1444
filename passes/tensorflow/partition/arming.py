"""What a Recv waits for, to be in the right frame and to expect a message in each iteration.

That is the Merge of its device's control loop. With control loops off, a loop variable's Merge on the same
device stands in, or else a lone Enter. The Enter fires only in iteration 0, so the frames stay valid and the
first iteration runs, but the second hangs.
"""

from ....graph.wording import NodeRef
from ...engine import Context
from .control_loops import LoopBuilder, can_arm, site_name
from .survey import EMPTY_FLOAT, Site


class Arming:
    def __init__(self, ctx: Context, builder: LoopBuilder) -> None:
        self.ctx, self.builder = ctx, builder
        self.lone_enters: dict[Site, int] = {}

    def of(self, site: Site) -> tuple[int, ...]:
        """The control inputs for a Recv at `site`."""
        if available := self._available(site):
            return available
        frame, device = site
        missing = []
        while frame.parent and not self._available((frame, device)):
            missing.append(frame)
            frame = frame.parent
        for frame in reversed(missing):
            self._enter_once((frame, device))
        return self._available(site)

    def existing(self, site: Site) -> tuple[int, ...]:
        """The Merge of the control loop at `site`, if there is one."""
        loop = self.builder.loops.get(site)
        return (loop.merge,) if loop else ()

    def _available(self, site: Site) -> tuple[int, ...]:
        if (merge := self.existing(site)) or not site[0].parent:
            return merge
        if site in self.lone_enters:
            return (self.lone_enters[site],)
        stand_in = self.builder.own_merges(site[0]).get(site[1])
        return (stand_in,) if stand_in is not None and can_arm(self.ctx.graph[stand_in]) else ()

    def _enter_once(self, site: Site) -> None:
        (frame, device), graph, survey = site, self.ctx.graph, self.builder.survey
        stem, outside, origins = (
            f"enter_once/{site_name(site)}",
            (frame.parent or frame, device),
            frame.enters[:1],
        )
        seed = survey.add(
            graph, outside, f"{stem}/Const", "Const", EMPTY_FLOAT, (), self._available(outside), origins
        )
        attrs = self.builder.enter_attrs(frame)
        enter = survey.add(graph, site, f"{stem}/Enter", "Enter", attrs, [seed.out()], (), origins)
        self.lone_enters[site] = enter.id
        template = "Control loops are off, so {} takes {} only into iteration 0 of {}; a longer run hangs."
        self.ctx.report("note", "no-control-loop", template, NodeRef(enter.id), device, frame)
