"""The Numba pipeline of tilekick's own functions. It differs from the default in three ways.

It multiplies complex numbers inline. From Python 3.14, Numba recovers infinities from a product of
NaNs, which makes each product a function call. Positions are finite, so the results are the same.

It also forces the vectorization of marked loops. LLVM otherwise gives up on the loop over actions,
which needs more run-time checks than its default limit allows.

Lastly, it omits work that only lengthens the compilation. See also `offline_sim.jit.libraries`.
"""

import functools
import gc
import operator
from typing import Any

import numba
from numba.core import cgutils, codegen, compiler, ir, lowering, typed_passes
from numba.core.analysis import compute_cfg_from_blocks
from numba.core.compiler_machinery import register_pass

from offline_sim.jit.libraries import HelperLibrary, KernelLibrary

VECTORIZED_FUNCTIONS: set[Any] = set()  # Each has one loop.
NOINLINE_FUNCTIONS: set[Any] = set()

# Numba formats a function's argument types before every pass, and a match's type is very long.
numba.types.Record.__repr__ = functools.cache(numba.types.Record.__repr__)


class Lower(lowering.Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        if self.func_ir.func_id.func in NOINLINE_FUNCTIONS:
            self.function.attributes.add("noinline")

    def lower_inst(self, instruction: Any) -> None:
        if isinstance(instruction, ir.Del):  # Without reference counting, it has no effect.
            return
        super().lower_inst(instruction)
        if self.func_ir.func_id.func in VECTORIZED_FUNCTIONS and isinstance(instruction, ir.Jump):
            loop = compute_cfg_from_blocks(self.blocks).loops().get(instruction.target)
            if loop and any(self.blocks[label].terminator is instruction for label in loop.body):
                self.builder.block.terminator.set_metadata("llvm.loop", self.build_loop_hint())

    def build_loop_hint(self) -> Any:
        """Return the metadata that `#pragma clang loop vectorize(enable)` gives."""
        hint = self.module.add_metadata(["llvm.loop.vectorize.enable", cgutils.true_bit])
        loop_id = self.module.add_metadata([hint])
        loop_id.operands = (loop_id, hint)  # LLVM requires a loop id to refer to itself.
        return loop_id

    def lower_binop(self, result_type: Any, expression: Any, operation: Any) -> Any:
        operands = expression.lhs.name, expression.rhs.name
        if operation not in (operator.mul, operator.imul) or result_type != numba.complex128:
            return super().lower_binop(result_type, expression, operation)
        context, builder = self.context, self.builder
        left, right = (
            context.make_complex(
                builder,
                result_type,
                context.cast(builder, self.loadvar(name), self.typeof(name), result_type),
            )
            for name in operands
        )
        product = context.make_complex(builder, result_type)
        multiply = builder.fmul
        product.real = builder.fsub(
            multiply(left.real, right.real), multiply(left.imag, right.imag)
        )
        product.imag = builder.fadd(
            multiply(left.real, right.imag), multiply(left.imag, right.real)
        )
        return product._getvalue()


@register_pass(mutates_CFG=True, analysis_only=False)
class LoweringPass(typed_passes.NativeLowering):
    _name = "tilekick_lowering"
    lowering_class = Lower


class Compiler(compiler.CompilerBase):
    library_class: type[codegen.JITCodeLibrary] = KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        was_enabled = gc.isenabled()
        gc.disable()  # Nearly all that a compilation allocates stays reachable.
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [
            (LoweringPass if stage is typed_passes.NativeLowering else stage, description)
            for stage, description in pipeline.passes
            if stage is not typed_passes.NopythonRewrites  # It only fuses array expressions.
        ]
        pipeline.finalize()
        return [pipeline]


class HelperCompiler(Compiler):
    library_class = HelperLibrary
