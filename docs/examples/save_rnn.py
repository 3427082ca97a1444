"""Trains a small TensorFlow 1 RNN for a few steps, and saves it as rnn.meta with its checkpoint."""

import numpy as np
import tensorflow.compat.v1 as tf

tf.disable_control_flow_v2()

with tf.Graph().as_default(), tf.Session() as session:
    x = tf.placeholder(tf.float32, [None, None, 3], "x")  # Time, batch, features.
    training = tf.placeholder(tf.bool, [], "training")
    mean = tf.get_variable("mean", initializer=tf.zeros(3), trainable=False, use_resource=True)
    kernel = tf.get_variable("kernel", [3 + 4, 4], use_resource=True)

    def batch_mean() -> tf.Tensor:
        current = tf.reduce_mean(x, [0, 1])
        with tf.control_dependencies([mean.assign_sub(0.1 * (mean - current), name="update")]):
            return tf.identity(current)

    def cell(state: tf.Tensor, features: tf.Tensor) -> tf.Tensor:
        return tf.tanh(tf.concat([features, state], 1) @ kernel)

    centred = x - tf.cond(training, batch_mean, lambda: tf.identity(mean), name="norm")
    y = tf.identity(tf.scan(cell, centred, tf.zeros([tf.shape(x)[1], 4]), name="rnn"), "y")
    step = tf.train.AdamOptimizer(0.1).minimize(tf.reduce_mean(tf.square(y - 0.5)))

    session.run(tf.global_variables_initializer())
    for batch in np.random.default_rng(0).uniform(size=(10, 5, 2, 3)):
        session.run(step, {x: batch, training: True})
    tf.train.Saver().save(session, "./rnn")
