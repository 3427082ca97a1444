"""Seeded random programs on tensors, with conditionals, loops and TensorArrays, for `array_models.build`.

Each statement turns a float32[?, 3] into another, which has at least one row and stays small in value.
"""

import random


def random_tensor_program(seed, statements=3):
    def program(tf, x, n):
        writer = _Writer(tf, random.Random(seed), x, n, statements)
        while writer.budget > 0:
            x = writer.statement(x, depth=2)
        return [x, writer.tf.shape(x)[0]]

    return program


class _Writer:
    """TensorFlow calls each branch and body once, in a fixed order, so the choices repeat."""

    def __init__(self, tf, generator, x, n, budget):
        self.tf, self.random, self.x, self.n, self.budget = tf, generator, x, n, budget

    def statement(self, value, depth):
        if self.budget <= 0 or depth == 0:
            return self.arithmetic(value)
        self.budget -= 1
        kinds = [
            self.branch,
            self.branch,
            self.case,
            self.repeat,
            self.grow,
            self.map,
            self.collect,
            self.shuffle,
        ]
        result = self.random.choice(kinds)(value, lambda inner: self.statement(inner, depth - 1))
        return self.tf.reshape(result, [-1, 3])

    def arithmetic(self, value):
        tf = self.tf
        return self.random.choice(
            [
                lambda: tf.tanh(value * 1.5 + self.x[0]),
                lambda: value - tf.reduce_mean(value, 0) + 0.3,
                lambda: tf.where(value > 0.05, tf.sqrt(value), value * 0.5),
                lambda: tf.reverse(value, [0]) * 0.7,
                lambda: value + tf.cast((tf.shape(value)[0] - 2 * self.n) // 3, tf.float32) * 0.1,
                lambda: tf.matmul(value, self.x[:3]) * 0.3,
            ]
        )()

    def test(self, value):
        tf = self.tf
        return self.random.choice(
            [lambda: value[0, 0] > 0.013, lambda: self.n > 2, lambda: tf.equal(tf.shape(value)[0] % 2, 0)]
        )()

    def trips(self):
        return self.random.choice([lambda: self.n, lambda: self.n - 1, lambda: 2])()

    def branch(self, value, inner):
        other = self.random.choice([lambda: value, lambda: value[:1], lambda: inner(value)])
        return self.tf.cond(self.test(value), lambda: inner(value), other)

    def case(self, value, inner):
        return self.tf.switch_case(self.n - 1, [lambda: inner(value), lambda: -value, lambda: inner(value)])

    def loop(self, trips, body, start, shape):
        shapes = (self.tf.TensorShape([]), self.tf.TensorShape(shape))
        limit = self.random.choice([None, None, 3])
        step = lambda i, each: (i + 1, body(i, each))  # noqa: E731
        return self.tf.while_loop(lambda i, _: i < trips, step, (0, start), shapes, maximum_iterations=limit)[
            1
        ]

    def repeat(self, value, inner):
        return self.loop(self.trips(), lambda _, each: inner(each), value, [None, 3])

    def grow(self, value, inner):
        tf = self.tf
        return self.loop(
            self.trips(), lambda _, each: tf.concat([inner(each)[-1:], each], 0), value[:1], [None, 3]
        )

    def map(self, value, inner):
        tf = self.tf
        if self.random.random() < 0.5:
            return tf.map_fn(lambda row: inner(row[None])[0], value)
        step = lambda total, row: inner((0.5 * total + row)[None])[0]  # noqa: E731
        return tf.scan(step, value, reverse=self.random.random() < 0.5)

    def collect(self, value, inner):
        """Appends whole rows, or pieces of any length, perhaps only under a condition."""
        tf, is_ragged, is_guarded = self.tf, self.random.random() < 0.4, self.random.random() < 0.5
        array = tf.TensorArray(tf.float32, 0, dynamic_size=True, infer_shape=False)

        def body(i, each):
            item = inner(value * tf.cast(i - 1, tf.float32))
            write = lambda: each.write(each.size(), item if is_ragged else item[:1])  # noqa: E731
            return tf.cond(self.test(item), write, lambda: each) if is_guarded else write()

        array = self.loop(self.trips(), body, array.write(0, value[:1]), None)
        return array.concat() if is_ragged else array.stack()

    def shuffle(self, value, inner):
        tf = self.tf
        count = tf.shape(value)[0]
        array = tf.TensorArray(tf.float32, count, clear_after_read=False)
        array = array.scatter((tf.range(count) + self.n) % count, value)
        return inner(tf.concat([array.gather(tf.range(count - 1, -1, -2)), array.read(0)[None]], 0))
