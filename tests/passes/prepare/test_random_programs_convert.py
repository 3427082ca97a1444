"""Random programs through `prepare` and the real converters. PASSLENS_CONVERTED_PROGRAMS sets how many."""

import os

import numpy as np
import pytest

import passlens
from support.array_models import Model, build
from support.converters import CONVERTERS, assert_converts, refusals
from support.needs import needs_tensorflow
from support.random_programs import random_program
from support.real_tensorflow import run_in_tensorflow
from support.tensor_programs import random_tensor_program

pytestmark = needs_tensorflow
COUNT = int(os.environ.get("PASSLENS_CONVERTED_PROGRAMS", "100"))
BATCH = 20


def scalar_model(seed):
    form = "functional" if seed % 2 else "switch"
    program = random_program(seed, statements=3, effects=seed % 20 == 4, jumps=seed % 3 == 0, form=form)
    runs = [{tensor: np.array(value) for tensor, value in feeds.items()} for feeds in program.runs]
    expected = [list(run_in_tensorflow(program.graph, f, program.fetches)["values"].values()) for f in runs]
    return Model(program.graph, list(program.fetches), runs, expected)


def tensor_model(seed):
    return build(random_tensor_program(seed, 2), functional=seed % 2 == 1, batch=4 if seed % 4 < 2 else None)


@pytest.mark.parametrize("first", range(0, COUNT, BATCH))
def test_each_gives_tensorflows_values_or_is_refused_and_nine_in_ten_give_them(first):
    refused = dict.fromkeys(CONVERTERS, 0)
    for seed in range(first, first + BATCH):
        model = tensor_model(seed) if seed % 5 < 2 else scalar_model(seed)
        for target in CONVERTERS:
            result = passlens.run_pipeline(model.graph, f"prepare{{target={target}}}", fetches=model.outputs)
            assert not result.stages[-1].traceback, f"seed {seed}"
            if refusals(result.graph, target):
                refused[target] += 1
                continue
            options = {"as_command": seed % 3 == 0} if target == "tf2onnx" else {}
            try:
                assert_converts(result.graph, target, model, **options)
            except Exception as error:
                raise AssertionError(f"seed {seed}, {target}") from error
    assert max(refused.values()) <= BATCH // 10
