"""Makes the array functions of `strategy` callable from compiled code, one action at a time."""

import math
import types
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from offline_sim.jit.compiler import Compiler, HelperCompiler
from strategy import array_math, obstruction
from strategy.actions import ActionTable
from strategy.array_math import NORMAL_TABLE, PerAction, RobotPositions

# Compiled code allocates nothing, so reference counting would only cost time.
KERNEL_OPTIONS = {
    "error_model": "numpy",
    "_nrt": False,
    "forceinline": False,  # Or a function would inherit the option from its caller.
    "no_cfunc_wrapper": True,
    "pipeline_class": Compiler,
}
HELPER_OPTIONS = KERNEL_OPTIONS | {"pipeline_class": HelperCompiler, "no_cpython_wrapper": True}
# LLVM vectorizes a loop over actions only if no call is left inside it.
INLINE_OPTIONS = HELPER_OPTIONS | {"forceinline": True}

# NumPy, as shared functions see it when compiled. `np.minimum` and `np.maximum` would take five
# instructions instead of one, to propagate a NaN that these functions never produce.
SCALAR_NUMPY = types.ModuleType("scalar_numpy")
vars(SCALAR_NUMPY).update(minimum=min, maximum=max, __getattr__=lambda name: getattr(np, name))


def register_overload(
    original: Callable[..., Any], get_replacement: Callable[[], Callable[..., Any]]
) -> None:
    """Make compiled calls of `original` run the replacement, which is fetched when compiling."""
    overload(original, jit_options=INLINE_OPTIONS, strict=False)(lambda *_: get_replacement())


def register_jit_compatible(function: Any) -> None:
    register_overload(function, lambda: bind_scalar_constants(function))


def bind_scalar_constants(function: Any) -> Callable[..., Any]:
    """Return the same code, with its module's array constants as scalars, and `SCALAR_NUMPY`."""
    namespace = {
        name: value.item() if isinstance(value, np.ndarray) and not value.ndim else value
        for name, value in function.__globals__.items()
    }
    namespace["np"] = SCALAR_NUMPY
    return types.FunctionType(function.__code__, namespace, argdefs=function.__defaults__)


def overload_scalar[F: Callable[..., Any]](original: Callable[..., Any]) -> Callable[[F], F]:
    """Register the decorated function as the single-action form of an array lookup or reduction."""

    def register_scalar(scalar: F) -> F:
        register_overload(original, lambda: scalar)
        return scalar

    return register_scalar


@intrinsic
def write_column(_typing: Any, table: Any, column: Any, values: Any) -> Any:
    """Do `table[:, column] = values`, a tuple, as plain stores; Numba would loop over a switch."""

    def emit_stores(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        array = context.make_array(table)(context, builder, arguments[0])
        for row, value in enumerate(cgutils.unpack_tuple(builder, arguments[2])):
            index = [context.get_constant(numba.intp, row), arguments[1]]
            builder.store(value, cgutils.get_item_pointer(context, builder, table, array, index))

    return numba.void(table, column, values), emit_stores


@overload_scalar(array_math.normal_cdf)
def normal_cdf(steps: PerAction) -> PerAction:
    row = min(max(steps + len(NORMAL_TABLE) / 2, 0.0), len(NORMAL_TABLE) - 1.0)
    return NORMAL_TABLE[numba.uint32(numba.int32(row))]


@overload_scalar(array_math.allow_shortcut)
def allow_shortcut(condition: bool) -> bool:
    return False


@overload_scalar(array_math.select_value)
def select_value(index: PerAction, values: tuple[complex, ...]) -> PerAction:
    # Indexing a tuple would compile to a switch, which cannot be vectorized.
    first, second, third, fourth, fifth, sixth = values
    value = second if index == 1 else first
    value = third if index == 2 else value
    value = fourth if index == 3 else value
    value = fifth if index == 4 else value
    return sixth if index == 5 else value


@register_jitable(**INLINE_OPTIONS)
def get_min_distance(robots: RobotPositions, point: PerAction) -> PerAction:
    minimum = 1e18
    for robot in robots:
        offset = robot - point
        minimum = min(minimum, offset.real * offset.real + offset.imag * offset.imag)
    return math.sqrt(minimum)


@overload_scalar(array_math.get_min_distances)
def get_min_distances(
    point: PerAction, opponents: RobotPositions, teammates: RobotPositions, offset: float
) -> tuple[PerAction, PerAction]:
    return get_min_distance(opponents, point + offset), get_min_distance(teammates, point - offset)


@register_jitable(**INLINE_OPTIONS)
def compute_max_obstruction(
    context: Any, robots: RobotPositions, action: ActionTable, unit: PerAction
) -> PerAction:
    maximum, radius = -1e18, context.model.blocking_radius
    for robot in robots:
        local = (robot - context.ball) * unit.conjugate()
        probability = obstruction.compute_obstruction(local.real, local.imag, radius, action)
        maximum = max(maximum, probability)
    return maximum


@overload_scalar(obstruction.estimate_obstruction)
def estimate_obstruction(context: Any, action: ActionTable, unit: PerAction) -> PerAction:
    return obstruction.Obstruction(
        compute_max_obstruction(context, context.opponents, action, unit),
        compute_max_obstruction(context, context.teammates, action, unit),
    )


array_math.subscribe_jit_compatible(register_jit_compatible)
