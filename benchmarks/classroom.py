"""Thirty learners step through lessons on one loopback server, while one more opens the 100k graph.

Each learner makes the requests that the page would, about one a second. Every step that a learner is shown
is compared with what a private app shows for that URL, so nobody can have seen another's state.
"""

import json
import os
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import requests
from harness import Result, at_most, graph_path, memory_megabytes, percentile, serving

import passlens
from passlens.teaching.course.library import open_library

LEARNERS = 30
SECONDS = int(os.environ.get("PASSLENS_CLASS_SECONDS", 300))
STEPS_A_PAGE = 12
MOST_LATE_GROWTH = 10


@dataclass
class Learner:
    url: str
    seed: int
    milliseconds: list[float] = field(default_factory=list)
    seen: list[tuple[str, Any]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.session = requests.Session()
        self.session.trust_env = False

    def ask(self, route: str, state: dict[str, Any]) -> dict[str, Any]:
        answer = self.session.post(f"{self.url}api/{route}", json=state, timeout=SECONDS).json()
        if "error" in answer:
            self.errors.append(answer["error"])
        return answer

    def render(self, panel: str, state: dict[str, Any]) -> None:
        call = {
            "output": f"panel-{panel}.children",
            "outputs": {"id": f"panel-{panel}", "property": "children"},
            "inputs": [{"id": f"state-for-{panel}", "property": "data", "value": state}],
        }
        if not self.session.post(f"{self.url}_dash-update-component", json=call, timeout=SECONDS).ok:
            self.errors.append(f"the panel {panel} failed")

    def study(self, deadline: float) -> None:
        pick, lessons = random.Random(self.seed), list(open_library([]).lessons.values())
        while time.monotonic() < deadline:
            time.sleep(pick.uniform(0, 3))
            lesson = pick.choice(lessons)
            scene = self.ask("page", {"learn": f"{lesson.name}/{pick.randint(1, len(lesson.pages))}"})["go"]
            state = {name: value for name, value in scene.items() if value} | {"step": 0}
            timeline = self.ask("page", state).get("timeline")
            for panel in ("learn", "header", "toolbar"):
                self.render(panel, state)
            for step in range(1, min(timeline["outline"]["count"], STEPS_A_PAGE) + 1) if timeline else ():
                time.sleep(pick.uniform(0.3, 1.7))
                start = time.monotonic()
                moment = self.ask("step", state | {"step": step})
                self.milliseconds.append(1000 * (time.monotonic() - start))
                self.seen.append((json.dumps(state | {"step": step}), moment))

    def open_large_graph(self) -> float:
        time.sleep(SECONDS / 10)
        start = time.monotonic()
        with graph_path("100k").open("rb") as file:
            state = self.session.post(f"{self.url}api/upload", files={"file": file}, timeout=SECONDS).json()
        self.ask("page", state)
        seconds = time.monotonic() - start
        self.ask("finish", state)
        return seconds


def _misled(learners: list[Learner]) -> int:
    private = passlens.wsgi_app().test_client()
    shown_alone = cache(lambda state: private.post("/api/step", json=json.loads(state)).json)
    return sum(moment != shown_alone(state) for learner in learners for state, moment in learner.seen)


def measure() -> Iterator[Result]:
    with serving() as url, ThreadPoolExecutor(LEARNERS + 1) as pool:
        server = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()[-1]
        learners, deadline = [Learner(url, seed) for seed in range(LEARNERS + 1)], time.monotonic() + SECONDS
        large = pool.submit(learners[0].open_large_graph)
        studies = [pool.submit(learner.study, deadline) for learner in learners[1:]]
        memory = []
        for _ in range(5):
            time.sleep(SECONDS / 5)
            memory.append(memory_megabytes("VmRSS", server))
        for study in studies:
            study.result()
        opening = f"the 100k graph was drawn after {large.result():.0f} s"
    times = [each for learner in learners for each in learner.milliseconds]
    yield at_most(
        f"Classroom: a step, 95th percentile of {len(times):,}", percentile(times, 95), 500, "ms", opening
    )
    errors, misled = sum(len(learner.errors) for learner in learners), _misled(learners)
    yield Result(
        "Classroom: errors; steps unlike a private app's",
        f"{errors}; {misled}",
        "",
        "0; 0",
        not errors + misled,
    )
    samples = ", ".join(f"{megabytes:.0f}" for megabytes in memory) + " MB"
    growth = round(100 * (memory[-1] / memory[-3] - 1), 1)
    yield at_most("Classroom: memory growth over the last two fifths", growth, MOST_LATE_GROWTH, "%", samples)
