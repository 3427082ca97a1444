"""Makes a pass of a function on a framework's own message. It runs in this process, as any plug-in does."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from ...graph import Graph, PasslensError
from ..dumps.become import become
from ..engine import Context, rewrite

F = TypeVar("F", bound=Callable[..., Any])


def onnx_pass(name: str) -> Callable[[F], F]:
    """Register a function from an `onnx.ModelProto` to another, or an `onnx_ir` pass or its class.

    The function may instead edit the model and return None. Its further parameters are options.
    """

    def decorate(given: F) -> F:
        from ...runtime.frameworks.optimizers.onnx_tools import decode_onnx, encode_onnx, parse_onnx

        function = _of_ir_pass(given) if hasattr(given, "in_place") else given
        as_pass = _as_pass(function, lambda graph: parse_onnx(encode_onnx(graph)), decode_onnx)
        rewrite(name, ("onnx",))(as_pass)
        return given

    return decorate


def graphdef_pass(name: str) -> Callable[[F], F]:
    """Register a function from a GraphDef to another. It is TensorFlow's own class, if that is imported.

    The function may instead edit the GraphDef and return None. Its further parameters are options.
    """

    def decorate(function: F) -> F:
        from ...runtime.frameworks.optimizers.grappler import decode_graph_def, native_graph_def

        rewrite(name)(_as_pass(function, native_graph_def, decode_graph_def))
        return function

    return decorate


def _as_pass(
    function: Callable[..., Any], to_message: Callable[[Graph], Any], decode: Callable[[bytes, Graph], Graph]
) -> Callable[..., None]:
    @functools.wraps(function)
    def run(ctx: Context, **options: Any) -> None:
        given = to_message(ctx.graph)
        result = function(given, **options)
        result, kind = given if result is None else result, given.DESCRIPTOR.full_name
        if getattr(getattr(result, "DESCRIPTOR", None), "full_name", None) != kind:
            raise PasslensError(
                f"the pass must return None or the message {kind}, not a {type(result).__name__}"
            )
        become(ctx, decode(result.SerializeToString(), ctx.before))

    return run


def _of_ir_pass(given: Any) -> Callable[[Any], Any]:
    def run(model: Any) -> Any:
        import onnx_ir

        ir_pass = given() if isinstance(given, type) else given
        return onnx_ir.to_proto(ir_pass(onnx_ir.from_proto(model)).model)

    run.__module__, run.__doc__ = given.__module__, given.__doc__
    return run
