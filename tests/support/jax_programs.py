"""Varied JAX programs. `python jax_programs.py FOLDER [NAME...]` has XLA dump their every pass there."""

import os
import sys

if __name__ == "__main__":
    os.environ["XLA_FLAGS"] = (
        f"--xla_dump_to={sys.argv[1]} --xla_dump_hlo_pass_re=.* --xla_force_host_platform_device_count=2 "
        + os.environ.get("XLA_FLAGS", "")
    )

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding, PartitionSpec


def floats(*shape, dtype=np.float32):
    return jax.ShapeDtypeStruct(shape, dtype)


INDEX = floats(dtype=np.int32)


def dense(x, w, b):
    return jnp.tanh(x @ w + b)


def newton(a):
    return lax.while_loop(lambda x: jnp.abs(x * x - a) > 1e-3, lambda x: (x + a / x) / 2, a)


def branches(index, x):
    y = lax.cond(x.sum() > 0, lambda v: (v * 2, v + 1), lambda v: (-v, v), x)
    return lax.switch(index, [jnp.sin, jnp.cos, lambda v: v * y[1]], y[0])


def recurrent(w, xs):
    def loss(w):
        return lax.scan(lambda h, x: (jnp.tanh(h @ w + x), h.sum()), jnp.zeros(4), xs)[1].sum()

    return jax.grad(loss)(w)


def nested(x):
    def outer(i, x):
        return lax.fori_loop(0, i, lambda j, y: lax.cond(j % 2 == 0, jnp.exp, jnp.sqrt, y), x)

    return lax.fori_loop(0, 3, outer, x)


def one_trip(x):
    return lax.fori_loop(0, 1, lambda i, y: y * 3 + 1, x)


def convolve(x, kernel):
    y = lax.conv_general_dilated(x, kernel, (2, 1), "SAME", rhs_dilation=(1, 2))
    return lax.reduce_window(y, -jnp.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "VALID")


def indexing(x, rows):
    picked = jnp.pad(x[rows][::2, ::-1], ((1, 0), (0, 2)))
    return x.at[rows].add(1.0), picked, jnp.argsort(x[0]), lax.top_k(x[1], 2), jnp.argmax(x)


def constants(x):
    table = np.array([[1.5, -np.inf, np.nan], [0.0, -0.0, 1e-30]], np.float32)
    waves, flags = np.array([1 + 2j, -3j], np.complex64), np.array([True, False, True])
    half = (x.astype(jnp.bfloat16) * 0.1).astype(jnp.float8_e4m3fn)
    return jnp.where(flags, table, x), jnp.fft.fft(waves * x[0]), half, x[0] + np.arange(40.0)


def effects(seed, x):
    jax.debug.print("x is {}", x, ordered=True)
    return lax.optimization_barrier((x, jax.random.bits(jax.random.key(seed, impl="rbg"), (2,))))


def solve(a):
    return jnp.linalg.cholesky(a @ a.T)


def sharded(x):
    total = jax.shard_map(
        lambda v: lax.psum(v, "d"), mesh=mesh(), in_specs=PartitionSpec("d"), out_specs=PartitionSpec()
    )
    return total(x * 2), x.T @ x


def mesh():
    return Mesh(np.array(jax.devices()[:2]), ("d",))


def transformer(weights, tokens):
    """A training step with Adam. `scan` runs over the layers, each of which has several blocks."""

    def norm(x, scale):
        return (x - x.mean(-1, keepdims=True)) * lax.rsqrt(x.var(-1, keepdims=True) + 1e-6) * scale

    def block(x, w):
        q, k, v = ((norm(x, w["n1"]) @ w[name]).reshape(2, 16, 4, 8) for name in "qkv")
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / 8**0.5
        scores = jax.nn.softmax(jnp.where(np.tri(16, dtype=bool), scores, -1e9))
        x += jnp.einsum("bhqk,bkhd->bqhd", scores, v).reshape(x.shape) @ w["o"]
        hidden = norm(x, w["n2"]) @ w["up"]
        return x + jax.nn.gelu(hidden) @ w["down"]

    def loss(w):
        x, _ = lax.scan(
            lambda x, two: (block(block(x, two[0]), two[1]), None), w["embed"][tokens], w["layers"]
        )
        logits = jax.nn.log_softmax(x @ w["embed"].T)
        return -jnp.take_along_axis(logits[:, :-1], tokens[:, 1:, None], -1).mean()

    w, m, v = weights
    value, gradient = jax.value_and_grad(loss)(w)
    m = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, m, gradient)
    v = jax.tree.map(lambda v, g: 0.99 * v + 0.01 * g * g, v, gradient)
    return value, (jax.tree.map(lambda w, m, v: w - 1e-3 * m / (jnp.sqrt(v) + 1e-8), w, m, v), m, v)


def transformer_arguments():
    block = {name: floats(4, 32, 32) for name in "qkvo"}
    block |= {"n1": floats(4, 32), "n2": floats(4, 32), "up": floats(4, 32, 64), "down": floats(4, 64, 32)}
    return ({"embed": floats(100, 32), "layers": (block, block)},) * 3, floats(2, 16, dtype=np.int32)


def programs():
    rows = NamedSharding(mesh(), PartitionSpec("d"))
    return {
        dense: (floats(2, 3), floats(3, 4), floats(4)),
        newton: (floats(),),
        branches: (INDEX, floats(3)),
        recurrent: (floats(4, 4), floats(5, 4)),
        nested: (floats(3),),
        one_trip: (floats(3),),
        convolve: (floats(1, 2, 8, 8), floats(3, 2, 3, 3)),
        indexing: (floats(5, 4), floats(3, dtype=np.int32)),
        constants: (floats(3),),
        effects: (INDEX, floats(2)),
        solve: (floats(3, 3),),
        sharded: (jax.ShapeDtypeStruct((4, 2), np.float32, sharding=rows),),
        transformer: transformer_arguments(),
    }


if __name__ == "__main__":
    for program, arguments in programs().items():
        if program.__name__ in sys.argv[2:] or (not sys.argv[2:] and program is not transformer):
            jax.jit(program).lower(*arguments).compile()
