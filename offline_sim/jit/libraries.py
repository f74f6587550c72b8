"""How compiled functions are linked, so that LLVM optimizes each of them once per kernel.

Numba would link every function with all its callees, optimize the result and generate machine code
for it, and then do the same again for each caller.
"""

from graphlib import TopologicalSorter
from types import SimpleNamespace
from typing import Any

from numba.core import codegen


class Library(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Numba would also build a pass manager for each function that is only declared."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)


class HelperLibrary(Library):
    """One function's LLVM IR, which is optimized only as a part of a kernel."""

    def finalize(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    @property
    def codegen(self) -> Any:
        """Numba stores a function's environment in its machine code, and there is none here."""
        return SimpleNamespace(set_env=lambda *_: None)


class KernelLibrary(Library):
    def finalize(self) -> None:
        callees = list_callees(self)
        self._kernels = [callee for callee in callees if isinstance(callee, KernelLibrary)]
        self._linking_libraries = [callee for callee in callees if callee not in self._kernels]
        super().finalize()

    def _optimize_final_module(self) -> None:
        """Omit the pass that prunes reference counting, and link other kernels as they are."""
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)
        for kernel in self._kernels:
            self._final_module.link_in(kernel._get_module_for_linking(), preserve=True)


def list_callees(kernel: KernelLibrary) -> list[Any]:
    """Return the libraries to link, callers first: LLVM drops a function that is not yet called."""
    graph: dict[Any, list[Any]] = {}
    pending: list[Any] = [kernel]
    while pending:
        if (library := pending.pop()) not in graph:
            is_unlinked = library is kernel or isinstance(library, HelperLibrary)
            graph[library] = library._linking_libraries if is_unlinked else []
            pending += graph[library]
    return list(TopologicalSorter(graph).static_order())[-2::-1]
