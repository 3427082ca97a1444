from typing import Annotated, Literal

import pytest

import passlens
from passlens.passes.engine.specs import parse_pipeline, without_pass


@pytest.fixture(autouse=True)
def tunable():
    @passlens.analysis("tunable")
    def _(
        ctx,
        flag: Annotated[bool, "Help."] = True,
        size=3,
        text: str | None = None,
        names: tuple[str, ...] = (),
        how: Literal["a", "b"] = "a",
    ): ...

    passlens.analysis("demanding")(lambda ctx, what: None)


def test_options_take_the_types_of_the_parameters():
    [spec] = parse_pipeline(r"tunable{flag=False size=4 text='x }\d' names=p,q how=b}")
    assert spec.arguments() == {"flag": False, "size": 4, "text": r"x }\d", "names": ("p", "q"), "how": "b"}
    assert parse_pipeline(str(spec)) == [spec]


def test_a_sequence_hands_each_option_to_the_members_that_know_it():
    spelled = [str(spec) for spec in parse_pipeline(["loops, frames", "partition{move=a@CPU:1}"])]
    assert spelled == ["loops", "frames", "place{move=a@CPU:1}", "colocate", "add-control-loops", "split"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("lops", "did you mean `loops`"),
        ("loops{x=1}", "it takes none"),
        ("tunable{size=big}", "a whole number"),
        ("tunable{how=c}", "one of a, b"),
        ("tunable{flag}", "has no value"),
        ("tunable{text='open}", "NAME{key=value}"),
        ("demanding", "needs the option"),
    ],
)
def test_a_bad_pipeline_is_explained(text, cause):
    with pytest.raises(passlens.PasslensError) as raised:
        parse_pipeline(text)
    assert cause in str(raised.value)


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(passlens.PasslensError, match="built-in"):
        passlens.analysis("loops")(lambda ctx: None)


def test_an_inherited_option_follows_the_earlier_pass_unless_it_is_given():
    def last(text):
        spec = parse_pipeline(text)[-1]
        return spec.arguments(), str(spec)

    off = "add-control-loops{control_loops=off}"
    assert last(f"{off} check split") == ({"control_loops": "off"}, "split")
    assert last(f"{off} split{{control_loops=leader}}")[0] == {"control_loops": "leader"}
    assert last(f"{off} partition") == ({}, "split")


def test_a_later_pass_does_not_make_up_for_one_that_is_removed():
    specs = parse_pipeline("partition check")
    assert without_pass(specs, 2) == ["place", "colocate", "split{control_loops=off}", "check"]
    assert without_pass(specs, 1) == ["place", "add-control-loops", "split", "check"]
    assert without_pass(parse_pipeline("add-control-loops add-control-loops split"), 1)[-1] == "split"
