"""Writes the logs and the tree beside it, with MLIR's own pass manager. Needs JAX."""

import os
from pathlib import Path

from jax.interpreters.mlir import make_ir_context
from jaxlib.mlir import ir, passmanager
from jaxlib.mlir._mlir_libs import _mosaic_gpu_ext

HERE = Path(__file__).parent
NESTED = "builtin.module(func.func(cse,canonicalize),inline,func.func(cse),symbol-dce)"


def run(log, **printing):
    with make_ir_context() as context, open(log, "w") as stream:  # noqa: PTH123
        context.enable_multithreading(False)
        _mosaic_gpu_ext.register_inliner_extensions(context)
        module = ir.Module.parse((HERE / "redundant.mlir").read_text())
        manager = passmanager.PassManager.parse(NESTED)
        manager.enable_ir_printing(**printing)
        saved = os.dup(2)
        os.dup2(stream.fileno(), 2)
        manager.run(module.operation)
        os.dup2(saved, 2)


run(HERE / "after_all.log")
run(HERE / "module_scope.log", print_module_scope=True, print_before_all=True, enable_debug_info=True)
run(HERE / "generic.log", print_generic_op_form=True)
run(os.devnull, tree_printing_dir_path=str(HERE / "tree"))
