"""Has XLA dump every pass of a small JAX function. `python dump_xla.py FOLDER`, then `passlens FOLDER`."""

import os
import sys

os.environ["XLA_FLAGS"] = f"--xla_dump_to={sys.argv[1]} --xla_dump_hlo_pass_re=.*"

import jax
import jax.numpy as jnp

jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")


def rnn(w: jax.Array, h: jax.Array, steps: jax.Array) -> jax.Array:
    h = jax.lax.fori_loop(0, steps, lambda i, h: jnp.tanh(h @ w + 1), h)
    return jax.lax.fori_loop(0, 1, lambda i, h: h * 2 - 1, h)  # One trip, so XLA removes this loop.


matrix = jax.ShapeDtypeStruct((64, 64), jnp.float32)
jax.jit(rnn).lower(matrix, matrix, 3).compile()
