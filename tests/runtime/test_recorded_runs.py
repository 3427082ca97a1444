from support.execution import assert_runs_as_recorded
from support.reference import each_case, load_case

SEEDS = (0, 1, 2, 3)


@each_case()
def test_as_given(case):
    assert_runs_as_recorded(load_case(case), case, SEEDS)
