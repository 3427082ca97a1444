import plotly.graph_objects as go

from passlens import run_pipeline
from passlens.views.charts.patterns import pattern_chart
from support.sketch import sketch


def chart_of(size, *lines):
    [pattern] = run_pipeline(sketch(*lines), f"patterns{{size={size}}}").stages[0].facts.patterns
    return go.Figure(pattern_chart({1: pattern}, pattern.count, chosen=1))


def test_data_flows_to_the_right_and_unusual_ports_are_named():
    figure = chart_of(3, "a Const", "b Split a", "c Sub a b:1")
    x = {note.text: note.x for note in figure.layout.annotations}
    assert x["Const"] < x["Split"] < x["o1→i1"] < x["Sub"]


def test_an_op_name_is_never_markup():
    figure = chart_of(1, "a <b>&x")
    assert figure.layout.annotations[1].text == "&lt;b&gt;&amp;x"
    assert figure.data[0].hovertext == ("0:&lt;b&gt;&amp;x",)


def test_a_large_pattern_is_drawn_as_dots():
    figure = chart_of(30, "n0 Const", *(f"n{i} Neg n{i - 1}" for i in range(1, 30)))
    assert (len(figure.layout.annotations), len(figure.data[2].x)) == (1, 30)
