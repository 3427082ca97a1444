"""Random TensorFlow 1 programs with variables and gradients, built by real TensorFlow."""

import random

from passlens.formats.tensorflow.graphdef_reader import read_graph_def
from passlens.graph.schema import message
from support.real_tensorflow import tensorflow


def gradient_program(seed, devices=1):
    """(graph, fetches, feeds for each run). Run `init` first."""
    tf, rng = tensorflow(), random.Random(seed)

    def placed():
        return tf.device(
            f"/device:CPU:{rng.randrange(devices)}" if devices > 1 and rng.random() < 0.3 else ""
        )

    def block(values, depth):
        values = list(values)
        for _ in range(rng.randint(1, 3)):
            with placed():
                values.append(rng.choice([arithmetic, branch, loop][: 3 if depth < 3 else 1])(values, depth))
        return values[-1] + rng.choice(values)

    def arithmetic(values, depth):
        other = rng.choice([*values, *weights, 0.5])
        return tf.tanh(rng.choice([tf.add, tf.multiply, tf.subtract])(values[-1], other))

    def branch(values, depth):
        test = flag if rng.random() < 0.3 else rng.choice(values) > 0.1
        return tf.cond(test, lambda: counted(block(values, depth + 1)), lambda: block(values, depth + 1))

    def loop(values, depth):
        def body(i, value):
            return i + 1, counted(block([*values, value], depth + 1))

        return tf.while_loop(lambda i, _: i < trips, body, [0, values[-1]], parallel_iterations=1)[1]

    def counted(value):
        if rng.random() < 0.7:
            return value
        with tf.control_dependencies([tf.assign_add(rng.choice(counters), 1, use_locking=True)]):
            return tf.identity(value)

    tf.disable_control_flow_v2()
    with tf.Graph().as_default() as built:
        x, flag = tf.placeholder(tf.float32, [], "x"), tf.placeholder(tf.bool, [], "flag")
        trips = tf.placeholder(tf.int32, [], "trips")
        weights, counters = [], []
        for use_resource in (False, True):
            with placed():
                weights.append(tf.Variable(rng.uniform(-1, 1), use_resource=use_resource))
                counters.append(tf.Variable(0, use_resource=use_resource))
        y = block([x], 0)
        gradients = tf.gradients(y, [x, *weights], gate_gradients=seed % 4 >= 2)
        results = [y, *(gradient for gradient in gradients if gradient is not None)]
        with tf.control_dependencies(results):
            results += [counter.read_value() for counter in counters]
        fetches = [tf.identity(result, "out").name for result in results]
        tf.variables_initializer(tf.global_variables(), "init")
    graph = read_graph_def(message("GraphDef").FromString(built.as_graph_def().SerializeToString()))
    runs = [{"x:0": rng.uniform(-1, 1), "flag:0": bool(n % 2), "trips:0": n} for n in (0, 1, 2)]
    return graph, fetches, runs
