"""What the ordinary ops compute. Importing a module here registers its kernels."""

from . import (
    arithmetic,
    plumbing,
    reductions,
    shapes,
    slicing,
    stacks,
    tensor_arrays,
    tensor_lists,
    variables,
)
from .registry import KERNELS, LARGEST, STATEFUL_KERNELS, Unsupported, register_kernel

__all__ = [
    "KERNELS",
    "LARGEST",
    "STATEFUL_KERNELS",
    "Unsupported",
    "arithmetic",
    "plumbing",
    "reductions",
    "register_kernel",
    "shapes",
    "slicing",
    "stacks",
    "tensor_arrays",
    "tensor_lists",
    "variables",
]
