"""What has been released. Each list may grow; nothing may leave it."""

import inspect
import re

import pytest

import passlens
from passlens.passes.engine.specs import members_of
from support.command import command
from support.reference import ROOT

SIGNATURES = {
    "analysis": "name",
    "bisect": "source passes fetches feeds",
    "check": "graph target fetches",
    "diff": "old new types",
    "graphdef_pass": "name",
    "load": "source",
    "onnx_pass": "name",
    "register_kernel": "",
    "rewrite": "name",
    "run": "graph feeds fetches init seed",
    "run_pipeline": "graph passes fetches",
    "save": "graph path",
    "show": "graph passes height",
    "to_networkx": "graph",
    "trace": "graph passes",
    "verify": "before after fetches feeds init runs seed rtol atol",
    "wsgi_app": "files token prefix plugins lessons",
}
CLASSES = {
    "Context": "step phase table stack report progress",
    "Graph": "nodes bodies find tensor consumers out_edges add update set_input add_controls redirect remove",
    "LoadError": "",
    "Node": "id name op device function inputs controls attrs out in_edges is_implicit",
    "Opaque": "",
    "Output": "node port",
    "PasslensError": "",
    "Refusal": "",
}
FLAGS = {
    "": "--pass --plugin --host --port --no-browser --lessons --version",
    "analyze": "--json --types",
    "apply": "--pass --plugin --output --force --split --fetch --feed --feeds --verify",
    "bisect": "--pass --plugin --output --test --json",
    "check": "--json --fetch --error --target",
    "compile": "--output --functional",
    "diff": "--json --types",
    "patterns": "--size --budget --functions --json",
    "render": "--pass --plugin --output --force --group --function --theme",
    "run": "--feed --fetch --init --seed --json --feeds --out --stop-at-nan --strict-json",
    "trace": "--pass --plugin --json",
    "verify": "--fetch --feed --feeds --rtol --atol --json",
}
LIMITS = """file-bytes unpacked-bytes uploaded-bytes archive-members nodes nesting tensor-elements run-steps
run-bytes program-characters regex-milliseconds recorded-steps"""
PASS_OPTIONS = {
    **dict.fromkeys(["check", "colocate", "cond-states", "frames", "loops", "lower", "repair"], ""),
    **dict.fromkeys(["functionalize", "functionalize-cond", "functionalize-while"], "only skip"),
    **dict.fromkeys(["add-control-loops", "split"], "control_loops"),
    "check-delivery": "feed init runs budget",
    "partition": "move default follow strict control_loops",
    "patterns": "size budget functions",
    "pin": "tensor value function keep_effects dim shape",
    "place": "move default follow strict",
    "prepare": "target outputs drop_updates",
    "mlir": "pipeline",
    "prune": "outputs",
    "onnxruntime": "level passes skip",
    **dict.fromkeys(["grappler", "onnxoptimizer", "onnxscript", "onnxslim"], "passes skip"),
    "transfer-control-edges": "guard partial",
}
URL_PARAMETERS = """graph with passes stage step break sel reveal only function group open shut unfold simple
single left right quiet mode main explore detail dialog from feed fetch init seed choose limit example charts
learn program form lines line problem error pattern occurrence folds
code folded change stepped arrays random nan analyse block repeats"""


def test_the_public_names_are_exactly_these():
    assert sorted(passlens.__all__) == sorted([*SIGNATURES, *CLASSES])


@pytest.mark.parametrize("name", SIGNATURES)
def test_functions_keep_their_parameters_in_order(name):
    wanted = SIGNATURES[name].split()
    assert list(inspect.signature(getattr(passlens, name)).parameters)[: len(wanted)] == wanted


@pytest.mark.parametrize("name", CLASSES)
def test_classes_keep_their_members(name):
    assert set(CLASSES[name].split()) <= set(dir(getattr(passlens, name)))


@pytest.mark.parametrize("name", FLAGS)
def test_commands_keep_their_flags(name):
    wanted = {*FLAGS[name].split(), *(f"--max-{limit}" for limit in LIMITS.split())}
    assert wanted <= set(re.findall(r"--[\w-]+", command(*name.split(), "--help").out))


@pytest.mark.parametrize("name", PASS_OPTIONS)
def test_passes_keep_their_options(name):
    assert set(PASS_OPTIONS[name].split()) <= {key for member in members_of(name) for key in member.options}


def test_the_app_reads_just_the_documented_url_parameters():
    python = "".join(path.read_text("utf-8") for path in (ROOT / "components").rglob("*.py"))
    read = set(re.findall(r'(?:view|self)(?:\[|\.number\()"([a-z]\w*)"', python))
    documented = set(
        re.findall(r"`(\w+)`", (ROOT / "docs" / "api.md").read_text("utf-8").partition("## URL")[2])
    )
    assert read <= set(URL_PARAMETERS.split()) <= documented
    scripts = "".join(path.read_text("utf-8") for path in (ROOT / "assets/listing").glob("*js"))
    assert [name for name in URL_PARAMETERS.split() if f'"{name}"' not in python + scripts] == []
