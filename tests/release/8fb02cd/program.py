"""Uses all that docs/api.md listed. Run it in a copy of this folder."""

import contextlib
import io
import json
import runpy
import sys
from importlib.metadata import entry_points
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import passlens

FEEDS = {"x": 3, "double": True}


def command(words, status=0):
    [script] = entry_points(group="console_scripts", name="passlens")
    sys.argv, out = ["passlens", *words.split()], io.StringIO()
    with contextlib.redirect_stdout(out):
        assert script.load()() == status, words
    return json.loads(out.getvalue()) if "--json" in words else out.getvalue()


def python_api():
    graph = passlens.load("tour.pbtxt")
    assert isinstance(graph, passlens.Graph) and isinstance(graph.find("x"), passlens.Node)
    result = passlens.run_pipeline(graph, ["loops", "functionalize"], fetches=["out0:0"])
    assert result.failure is None and result.problems == []
    assert [stage.name for stage in result.stages] == ["loops", "functionalize-while", "functionalize-cond"]
    stage = result.stages[1]
    assert stage.failure is None and stage.problems == [] and stage.seconds >= 0
    assert all(node in stage.after and node not in stage.before for node in stage.changes.added)
    assert stage.changes.added and stage.changes.removed and stage.changes.changed

    verdict = passlens.verify(graph, result.graph, fetches=["out0:0"], feeds=FEEDS, init=(), runs=8, seed=0)
    assert verdict.outcome == "same" and verdict.summary and verdict.counterexample is None
    assert verdict.runs >= 0 and verdict.branches_covered <= verdict.branches

    passlens.save(result.graph, "functional.pb")
    run = passlens.run(passlens.load("functional.pb"), FEEDS, ["out0:0"], init=(), seed=1, max_steps=1000)
    assert run.values["out0:0"] == 20 and run.failure is None and run.firings
    assert not run.variables and not run.warnings
    assert isinstance(passlens.run(graph, {}, ["x:0"], choices={}).values["x:0"], passlens.Opaque)
    assert passlens.run(graph, FEEDS, ["out0:0"], max_steps=3).failure.code == "step-limit"

    step = passlens.trace(graph, "loops")[0]
    assert step.text and step.stage == "loops" and step.kind and step.depth == 0 and step.nodes == ()
    difference = passlens.diff(graph, result.graph)
    assert difference and difference.added and difference.removed and difference.changed
    assert not passlens.diff(graph, passlens.load(passlens.to_networkx(graph)))
    assert graph._repr_svg_().count("<svg") == 1 and "<iframe" in result._repr_html_()

    problem = passlens.run_pipeline(passlens.load("missing_enter.pbtxt"), "check").problems[0]
    assert problem.severity == "error" and problem.code and problem.message and problem.nodes
    try:
        passlens.load("program.py")
    except passlens.LoadError as error:
        assert isinstance(error, passlens.PasslensError) and "\n" not in str(error)
    else:
        raise AssertionError("a program is no graph")


def plugin():
    runpy.run_path("plugin.py")
    graph = passlens.load("tour.pbtxt")
    result = passlens.run_pipeline(graph, ["count-ops{ops=Exit,LoopCond}", "tap{tensor=x times=2 loud=true}"])
    assert result.failure is None and result.stages[0].facts["LoopCond"] == 1
    assert [problem.code for problem in result.problems] == ["tapped"]
    assert passlens.verify(graph, result.graph).outcome == "same"
    assert [step.kind for step in passlens.trace(graph, "tap{tensor=x}")].count("tap") == 1
    wrong = passlens.verify(graph, passlens.run_pipeline(graph, "tap{tensor=x op=Neg}").graph)
    assert wrong.outcome == "differs" and wrong.counterexample.feeds
    assert passlens.run_pipeline(graph, "tap{tensor=x times=0}").failure.message == "0 is too few."
    cubed = passlens.load("tour.pbtxt")
    cubed.add("cubed", "Cube", [cubed.tensor("x")])
    assert passlens.run(cubed, FEEDS, ["cubed:0"]).values["cubed:0"] == 27


def command_line():
    analysis = command("analyze tour.pbtxt --json")
    assert {"nodes", "scc", "loops", "frames", "cond_states"} <= analysis.keys() and analysis["nodes"] == 23
    assert all({"parent", "nodes"} <= frame.keys() for frame in analysis["frames"].values())
    command("apply tour.pbtxt -p functionalize --fetch out0:0 --feed x=3 --verify -o out.pbtxt")
    command("apply tour.pbtxt -p partition --split parts")
    command("apply tour.pbtxt -p loops -o tour.pbtxt", status=2)
    assert list(Path("parts").iterdir())
    steps = command("trace tour.pbtxt -p frames --json")["steps"]
    assert {"text", "nodes", "kind", "depth", "stage"} <= steps[0].keys()
    ran = command("run out.pbtxt --feed x=3 --feed double=true --fetch out0:0 --seed 2 --json")
    assert ran["values"] == {"out0:0": 20}
    problems = command("check missing_enter.pbtxt --error frames --json", status=1)["problems"]
    assert {"severity", "code", "message", "nodes"} <= problems[0].keys()
    patterns = command("patterns tour.pbtxt --size 2 --budget 10000 --functions --json")
    assert patterns["total"] and patterns["complete"]
    assert {"signature", "count", "occurrences"} <= patterns["patterns"][0].keys()
    assert command("diff tour.pbtxt tour.pbtxt --json") == {"added": [], "removed": [], "changed": []}
    assert command("diff tour.pbtxt out.pbtxt --json", status=1)["added"]
    for suffix in ("svg", "html", "dot", "json"):
        command(f"render tour.pbtxt -p loops -o picture.{suffix} --group scope --theme dark")
        assert Path(f"picture.{suffix}").stat().st_size
    Path("square.py").write_text("def f(x: int):\n    return x * x\n")
    command("compile square.py -o square.pb --functional")
    assert list(command("run square.pb --feed x=4 --json")["values"].values()) == [16]


def app():
    shown = passlens.show(passlens.load("tour.pbtxt"), ["loops"], height=300)
    assert b"passlens" in build_opener(ProxyHandler({})).open(shown.url).read()
    served = passlens.wsgi_app(
        ["tour.pbtxt"], token="secret", prefix="/graphs", plugins=[], lessons=["lessons"]
    )
    client = served.test_client()
    assert client.get("/graphs/").status_code in (401, 403)
    client.get("/graphs/?token=secret")
    assert client.get("/graphs/").status_code == 200


python_api()
plugin()
command_line()
app()
print("all done")
