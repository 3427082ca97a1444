"""Small models with TensorArrays, built by TensorFlow itself in either form of control flow."""

from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.graph import Graph
from passlens.graph.schema import message
from support.real_tensorflow import tensorflow


@dataclass
class Model:
    graph: Graph
    outputs: list[str]
    runs: list[dict]
    expected: list[list]
    """TensorFlow's values for each run."""

    @property
    def inputs(self):
        return list(self.runs[0])


@contextmanager
def building(functional=False):
    """A new default graph, with If, While and TensorLists, or else with Switch, Merge and TensorArrays."""
    tf = tensorflow()
    was_functional = tf.control_flow_v2_enabled()
    (tf.enable_control_flow_v2 if functional else tf.disable_control_flow_v2)()
    try:
        with tf.Graph().as_default() as graph:
            yield graph
    finally:
        (tf.enable_control_flow_v2 if was_functional else tf.disable_control_flow_v2)()


def build(program, *, functional=False, batch=None):
    """`program(tf, x, n)` gets a float32[batch, 3] and an int32 in 1 to 4, and returns a list of tensors."""
    tf, random = tensorflow(), np.random.default_rng(0)
    with building(functional) as graph:
        x, n = tf.placeholder(tf.float32, [batch, 3], "x"), tf.placeholder(tf.int32, [], "n")
        outputs = [tf.identity(each, f"out{at}").name for at, each in enumerate(program(tf, x, n))]
        runs = [
            {"x:0": random.normal(size=(batch or rows, 3)).astype("float32"), "n:0": np.array(trips, "int32")}
            for rows, trips in ((4, 3), (5, 1), (4, 4))
        ]
        with tf.Session() as session:
            expected = [session.run(outputs, feeds) for feeds in runs]
    graph_def = message("GraphDef").FromString(graph.as_graph_def().SerializeToString())
    return Model(read_graph_def(graph_def), outputs, runs, expected)


def weights(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype("float32")


def rnn(tf, steps, lengths, seed):
    """As `dynamic_rnn` builds it, on steps of [time, batch, 1]."""
    count, batch = tf.shape(steps)[0], tf.shape(steps)[1]
    inputs = tf.TensorArray(tf.float32, count, element_shape=steps.shape[1:]).unstack(steps)

    def step(time, state, outputs):
        new = tf.tanh(tf.matmul(tf.concat([inputs.read(time), state], 1), weights(seed, 3, 2)))
        is_over = time >= lengths
        output = tf.where(is_over, tf.zeros_like(new), new)
        return time + 1, tf.where(is_over, state, new), outputs.write(time, output)

    start = (0, tf.zeros([batch, 2]), tf.TensorArray(tf.float32, count))
    _, state, outputs = tf.while_loop(lambda time, *_: time < count, step, start, maximum_iterations=count)
    return outputs.stack(), state


def bidirectional_rnn(tf, x, n):
    steps = tf.transpose(x)[:, :, None]
    lengths = tf.minimum(tf.range(tf.shape(x)[0]) + n, 3)

    def reverse(values):
        return tf.reverse_sequence(values, lengths, seq_axis=0, batch_axis=1)

    (forward, last), (backward, first) = rnn(tf, steps, lengths, 1), rnn(tf, reverse(steps), lengths, 2)
    return [tf.concat([forward, reverse(backward)], 2), last, first]


def map_with_conditional(tf, x, n):
    return [tf.map_fn(lambda row: tf.cond(tf.reduce_sum(row) > 0, lambda: row * 2, lambda: -row), x)]


def beam_search(tf, x, n):
    """The array of tokens and the tensor of paths both grow, until the scores or `n` say stop."""

    def step(time, scores, paths, tokens):
        choices = tf.reshape(
            scores[:, None] + tf.nn.log_softmax(x[:2] + tf.cast(time, tf.float32) * x[2:4]), [-1]
        )
        scores, best = tf.nn.top_k(choices, 2)
        paths = tf.concat([tf.gather(paths, best // 3), (best % 3)[:, None]], 1)
        return time + 1, scores, paths, tokens.write(time, best % 3)

    start = (
        0,
        tf.constant([0.0, -1.0]),
        tf.zeros([2, 1], tf.int32),
        tf.TensorArray(tf.int32, 0, dynamic_size=True),
    )
    shapes = tuple(map(tf.TensorShape, ([], [2], [2, None], None)))
    _, scores, paths, tokens = tf.while_loop(
        lambda time, scores, *_: (time < n) & (tf.reduce_max(scores) > -9), step, start, shapes
    )
    return [scores, paths, tokens.stack(), tokens.size()]


def filled_in_loop(tf, n, array, write):
    return tf.while_loop(lambda i, _: i < n, lambda i, each: (i + 1, write(i, each)), (0, array))[1]


def writes_in_a_branch(tf, x, n):
    def write(i, array):
        return tf.cond((x[i, 0] > 0) | (i < 1), lambda: array.write(array.size(), x[i]), lambda: array)

    return [filled_in_loop(tf, n, tf.TensorArray(tf.float32, 0, dynamic_size=True), write).stack()]


def writes_backwards(tf, x, n):
    array = tf.TensorArray(tf.float32, n, element_shape=[3])
    return [filled_in_loop(tf, n, array, lambda i, each: each.write(n - 1 - i, x[i])).stack()]


def leaves_gaps(tf, x, n):
    array = tf.TensorArray(tf.float32, 8, element_shape=[3])
    return [filled_in_loop(tf, n, array, lambda i, each: each.write(2 * i, x[i])).stack()]


def reads_the_previous(tf, x, n):
    array = tf.TensorArray(tf.float32, n + 1, clear_after_read=False, infer_shape=False).write(0, x)
    array = filled_in_loop(tf, n, array, lambda i, each: each.write(i + 1, tf.tanh(each.read(i)) + x))
    return [array.read(n), array.stack()]


def scatters_and_gathers(tf, x, n):
    array = tf.TensorArray(tf.float32, 2, dynamic_size=True, clear_after_read=False)
    array = array.scatter([4, 0, 2], x[:3]).write(1, x[3]).write(3, -x[0])
    return [array.gather([n, 0]), array.size(), array.concat()]


def ragged(tf, x, n):
    array = tf.TensorArray(tf.float32, n, clear_after_read=False, infer_shape=False)
    array = filled_in_loop(tf, n, array, lambda i, each: each.write(i, x[: i + 1]))
    return [array.concat(), array.read(0), array.read(n - 1)]


def splits(tf, x, n):
    array = tf.TensorArray(tf.float32, 2, infer_shape=False).split(x, [1, tf.shape(x)[0] - 1])
    return [array.read(1), array.read(0)]


def nested_maps(tf, x, n):
    return [tf.map_fn(lambda row: tf.scan(lambda total, item: total * 0.5 + item, row), x)]


def flags(tf, x, n):
    return [tf.map_fn(lambda row: row > 0, x, fn_output_signature=tf.bool)]


def switches_by_index(tf, x, n):
    return [tf.switch_case(n - 2, [lambda: x + 1, lambda: x * 2, lambda: -x])]


def asserts(tf, x, n):
    def write(i, array):
        with tf.control_dependencies([tf.Assert(i < 9, [x])]):
            return array.write(i, x[i] * 2)

    with tf.control_dependencies([tf.assert_positive(n)]):
        return [filled_in_loop(tf, n + 0, tf.TensorArray(tf.float32, n), write).stack()]


def selects_around_nan(tf, x, n):
    return [tf.where(x > 0, tf.log(x), x), tf.where_v2(x < 0, x, tf.sqrt(x))]


def divides_negative_integers(tf, x, n):
    whole = tf.cast(x * 9, tf.int32)
    return [whole // n, whole % n, whole // -n, whole % -n]


def makes_no_trip(tf, x, n):
    array = tf.TensorArray(tf.float32, 0, dynamic_size=True, element_shape=[3])
    return [filled_in_loop(tf, n - 1, array, lambda i, each: each.write(i, x[i])).stack()]


def swaps_variables(tf, x, n):
    def step(i, one, other, last, same):
        total = last + one
        return i + 1, other, one, total, total

    return list(tf.while_loop(lambda i, *_: i < n, step, (0, x, x * 2, -x, x))[1:])


def divides_long_integers(tf, x, n):
    whole = tf.cast(x * 1e6, tf.int64) * (2**39 + 1)
    return [whole // tf.cast(n * 2 - 5, tf.int64), whole // (whole[0, 0] // 1000)]


def gathers_backwards(tf, x, n):
    return [tf.gather(x, tf.range(n - 1, -1, -1))]


def swaps_through_ops_that_vanish(tf, x, n):
    def step(i, one, other):
        return i + 1, tf.reduce_sum(other, []), tf.check_numerics(one, "one")

    return list(tf.while_loop(lambda i, *_: i < n, step, (0, x, x * 3))[1:])


def reduces_nothing(tf, x, n):
    def reduced(row):
        kept = tf.boolean_mask(row, row > 0.5)
        ends = [tf.clip_by_value(reduce(kept), -9, 9) for reduce in (tf.reduce_max, tf.reduce_min)]
        return tf.stack([tf.reduce_sum(kept), tf.reduce_prod(kept), *ends])

    return [tf.map_fn(reduced, x)]


def sums_a_shrinking_slice(tf, x, n):
    def step(i, total):
        return i - 1, total + tf.reduce_sum(x[:i])

    return [tf.while_loop(lambda i, _: i >= 0, step, (n, 0.0))[1]]


def pads_with_minus_one(tf, x, n):
    ids = tf.range(-2, 3) + n - 3
    return [tf.one_hot(ids, 3), tf.one_hot(tf.cast(ids, tf.int64), 4, 2.0, -1.0)]


def ranks_differ_by_branch(tf, x, n):
    return [tf.reduce_sum(tf.cond(n > 2, lambda: x, lambda: x[0]))]


def takes_an_axis_from_outside(tf, x, n):
    axis, order = tf.constant(1), tf.constant([1, 0])

    def step(i, total):
        column = tf.cond(i < 1, lambda: tf.gather(x, 2, axis=axis), lambda: tf.transpose(x, order)[1])
        return i + 1, total + tf.reduce_sum(column, 0)

    return [tf.while_loop(lambda i, _: i < n, step, (0, 0.0), (n.shape, tf.TensorShape(None)))[1]]


def maps_a_growing_prefix(tf, x, n):
    def step(i, total):
        return i + 1, total + tf.reduce_sum(tf.map_fn(lambda row: row * total, x[: i + 1]), 0)

    return [tf.while_loop(lambda i, _: i < n, step, (0, tf.ones(3)))[1]]


PROGRAMS = [
    bidirectional_rnn,
    map_with_conditional,
    beam_search,
    writes_in_a_branch,
    writes_backwards,
    leaves_gaps,
    reads_the_previous,
    scatters_and_gathers,
    ragged,
    splits,
    nested_maps,
    flags,
    switches_by_index,
    asserts,
    selects_around_nan,
    divides_negative_integers,
    makes_no_trip,
    swaps_variables,
    divides_long_integers,
    gathers_backwards,
    swaps_through_ops_that_vanish,
    reduces_nothing,
    sums_a_shrinking_slice,
    pads_with_minus_one,
    ranks_differ_by_branch,
    maps_a_growing_prefix,
    takes_an_axis_from_outside,
]
