"""Real dumps from JAX and TensorFlow, what jaxlib's parser makes of them, and a module written by hand."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

from passlens.passes.dumps.sequences import open_sequences
from passlens.passes.engine.stage import run_stage

JAX_PROGRAMS = Path(__file__).with_name("jax_programs.py")
needs_jax = pytest.mark.skipif(importlib.util.find_spec("jax") is None, reason="JAX is not installed")

BY_HAND = r"""HloModule by_hand, input_output_alias={ {0}: (0, {}, may-alias) }
// A computation may have an opcode's name.
add {
  a = f32[] parameter(0)
  b = f32[] parameter(1)
  ROOT sum = f32[] add(a, b)
}
body (state: (s32[], (f32[4], token[]))) -> (s32[], (f32[4], token[])) {
  state = (s32[], (f32[4]{0}, token[])) parameter(0)
  i = s32[] get-tuple-element(state), index=0
  inner = (f32[4]{0}, token[]) get-tuple-element((s32[], (f32[4]{0}, token[])) state), index=1
  one = s32[] constant(1)
  next = s32[] add(s32[] i, /* the step */ s32[] one)
  ROOT again = (s32[], (f32[4]{0}, token[])) tuple(next, inner)
}
test {
  state.1 = (s32[], (f32[4]{0}, token[])) parameter(0)
  i.1 = s32[] get-tuple-element(state.1), index=0
  limit = s32[] constant(10)
  ROOT less = pred[] compare(i.1, limit), direction=LT
}
yes {
  y = f32[4]{0} parameter(0)
  ROOT minus = f32[4]{0} negate(y)
}
no {
  pair = (f32[4]{0}, f32[4]{0}) parameter(0)
  ROOT second = f32[4]{0} get-tuple-element(pair), index=1
}
ENTRY main {
  p = pred[] parameter(1)
  x = f32[4]{0} parameter(0), sharding={devices=[2]0,1},
    metadata={op_name="x" source_file="caf\303\251/m.py" source_line=7}
  zero = s32[] constant(0)
  table = bf16[2,3]{0,1:T(8,128)S(1)} constant({ {1, 2, 3}, {4, 5, 0.1} })
  t = token[] after-all()
  both = (f32[4]{0}, token[]) tuple(x, t)
  start = (s32[], (f32[4]{0}, token[])) tuple(zero, both)
  loop = (s32[], (f32[4]{0}, token[])) while(start), condition=test, body=body
  rest = (f32[4]{0}, token[]) get-tuple-element(loop), index=1
  last = f32[4]{0} get-tuple-element(rest), index=0, control-predecessors={table}
  two = (f32[4]{0}, f32[4]{0}) tuple(x, last)
  choice = f32[4]{0} conditional(p, last, two), true_computation=yes, false_computation=no
  nought = f32[] constant(0)
  total = f32[] reduce(choice, nought), dimensions={0}, to_apply=add,
    backend_config={"note": "} ) , \" //"}, control-predecessors={loop, t}
  ROOT out = (f32[], f32[4]{0}) tuple(total, x)
}
"""

_WITH_TENSORFLOW = """
import tensorflow as tf

@tf.function(jit_compile=True)
def folded():
    return tf.while_loop(lambda i: i < 1, lambda i: i + 2, [0])[0]

weights = tf.Variable(tf.ones((3, 3)))

@tf.function(jit_compile=True)
def step(x, n):
    for i in tf.range(n):
        x = tf.nn.softmax(x @ weights) if i % 2 == 0 else tf.cumsum(x)
    weights.assign_add(x + tf.random.uniform((3, 3)))
    return tf.argmax(x), tf.switch_case(n, [lambda: x, lambda: -x, lambda: x * x])

folded(), step(tf.ones((3, 3)), tf.constant(2))
"""
_JUDGE = """
import pathlib, sys
from jaxlib import _hlo

for file in pathlib.Path(sys.argv[1]).glob("*.txt"):
    if (text := file.read_text()).startswith("HloModule"):
        proto = _hlo.hlo_module_from_text(text).as_serialized_hlo_module_proto()
        pathlib.Path(sys.argv[2], file.name).write_bytes(proto)
"""


def python(*arguments, **environment):
    """Each framework has a process of its own, since both bring an XLA."""
    command, env = [sys.executable, *map(str, arguments)], os.environ | {"JAX_PLATFORMS": "cpu"} | environment
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def dump_with_jax(folder, *names):
    python(JAX_PROGRAMS, folder, *names)
    return folder


def dump_with_jit_compile(folder):
    script = folder.with_suffix(".py")  # AutoGraph reads the source.
    script.write_text(_WITH_TENSORFLOW)
    forms = "--xla_dump_hlo_as_text --xla_dump_hlo_as_proto"
    python(script, XLA_FLAGS=f"--xla_dump_to={folder} --xla_dump_hlo_pass_re=.* {forms}")
    return folder


def parsed_by_jaxlib(folder, scratch):
    """Each module in the folder, with the HloModuleProto that jaxlib reads it as."""
    python("-c", _JUDGE, folder, scratch)
    return {folder / file.name: file.read_bytes() for file in sorted(scratch.iterdir())}


def stages_of(folder, module=""):
    """The first graph of the module of that name, and every stage."""
    sequence = next(each for each in open_sequences([folder]) if module in each.name)
    stages = []
    for spec in sequence.stages:
        stages.append(run_stage(stages[-1].after if stages else sequence.first(), spec))
        assert not stages[-1].failure, stages[-1].traceback
    return sequence.first(), stages
