"""The decorators that mark compiled functions, with the Numba options that each one uses."""

from collections.abc import Callable
from typing import Any, cast

import numba
from numba.extending import register_jitable

from offline_sim.jit.cache import KernelCache
from offline_sim.jit.compiler import NOINLINE_FUNCTIONS, VECTORIZED_FUNCTIONS
from offline_sim.jit.overloads import HELPER_OPTIONS, INLINE_OPTIONS, KERNEL_OPTIONS

type Record = Any  # A row of a structured array; compiled code reads and writes it in place.


def jit_helper[F: Callable[..., Any]](function: F) -> F:
    """Mark a function that kernels call. It cannot allocate."""
    return cast(F, register_jitable(**HELPER_OPTIONS)(function))


def jit_inline[F: Callable[..., Any]](function: F) -> F:
    """Mark a helper that must be inlined, such as one that is called once per action."""
    return cast(F, register_jitable(**INLINE_OPTIONS)(function))


def jit_noinline[F: Callable[..., Any]](function: F) -> F:
    """Mark a helper whose loops LLVM may not vectorize once it sees that two arguments overlap."""
    NOINLINE_FUNCTIONS.add(function)
    return jit_helper(function)


def jit_vectorized[F: Callable[..., Any]](function: F) -> F:
    """Mark a helper whose one loop must be vectorized. Its callees must all be inlined."""
    VECTORIZED_FUNCTIONS.add(function)
    return jit_inline(function)


def jit_kernel[F: Callable[..., Any]](function: F) -> F:
    """Compile a function that Python calls. It is cached on disk, and releases the GIL."""
    kernel = numba.njit(nogil=True, **KERNEL_OPTIONS)(function)
    kernel._cache = KernelCache(function)
    return cast(F, kernel)
