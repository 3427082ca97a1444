"""What the ordinary ops compute. Importing a module here registers its kernels."""

from . import (
    arithmetic,
    onnx_plumbing,
    plumbing,
    reductions,
    shapes,
    slicing,
    stacks,
    tensor_arrays,
    tensor_lists,
    variables,
)
from .registry import (
    KERNELS,
    LARGEST,
    STATEFUL_KERNELS,
    TooLarge,
    Unsupported,
    kernels_of,
    make_room,
    register_kernel,
    stateful_kernels_of,
)

__all__ = [
    "KERNELS",
    "LARGEST",
    "STATEFUL_KERNELS",
    "TooLarge",
    "Unsupported",
    "arithmetic",
    "kernels_of",
    "make_room",
    "onnx_plumbing",
    "plumbing",
    "reductions",
    "register_kernel",
    "shapes",
    "slicing",
    "stacks",
    "stateful_kernels_of",
    "tensor_arrays",
    "tensor_lists",
    "variables",
]
