"""The one jit decorator.

Plain `numba.njit` optimises and assembles every function together with all that it calls, so a
deep call tree is compiled many times over. Here a kernel that another kernel calls is only lowered
to LLVM IR. Machine code is made, and cached, for the kernels that Python calls.

No kernel uses fastmath, so none can leak into the trusted core; loops that must be fast use
`rootfence.compiled.lanes`. Kernels run without the GIL, do not allocate, take positional arguments
only, and follow IEEE 754 on division by zero.
"""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import codegen, compiler, registry, types
from numba.core.typing import templates
from numba.extending import lower_builtin, typeof_impl

from rootfence.compiled.cache import KernelCache, loading

Function = TypeVar("Function", bound=Callable[..., Any])


class _UnassembledLibrary(codegen.JITCodeLibrary):
    """LLVM IR that waits to be linked into the kernel that Python calls."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Dispatcher(registry.CPUDispatcher):
    def __init__(self, function: Callable[..., Any]) -> None:
        options = {"_nrt": False, "nogil": True, "fastmath": False, "error_model": "numpy"}
        super().__init__(
            function, targetoptions={**options, "nopython": True, "no_cfunc_wrapper": True}
        )
        self._cache = KernelCache(function, self._compiler.compile)

    def _compile_for_args(self, *arguments: Any) -> Any:
        with loading:
            return super()._compile_for_args(*arguments)


class Kernel:
    """A function that Python and other kernels can both call."""

    def __init__(self, function: Callable[..., Any], *, inline: bool) -> None:
        functools.update_wrapper(self, function)
        self.py_func = function
        self._inline = inline
        self._lowered: dict[tuple[Any, ...], Any] = {}

    def __call__(self, *arguments: Any) -> Any:
        return self.dispatcher(*arguments)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    def load_for(self, *arguments: Any) -> None:
        """Load or compile the machine code for these arguments now, without running it."""
        if not self.dispatcher.overloads:
            self.dispatcher._compile_for_args(*arguments)

    @functools.cached_property
    def dispatcher(self) -> Any:
        with loading:
            return _Dispatcher(self.py_func)

    @functools.cached_property
    def numba_type(self) -> Any:
        def infer(_: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
            if keywords:
                raise numba.TypingError(f"{self.py_func.__name__} takes no keyword arguments")
            return self._lower(tuple(map(types.unliteral, arguments))).signature

        @lower_builtin(self, types.VarArg(types.Any))
        def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lowered = self._lower(signature.args)
            context.add_linking_libs([lowered.library])
            return context.call_internal(builder, lowered.fndesc, signature, arguments)

        registry.cpu_target.target_context.refresh()
        members = {"key": self, "generic": infer}
        return types.Function(type(self.py_func.__name__, (templates.AbstractTemplate,), members))

    def _lower(self, argument_types: tuple[Any, ...]) -> Any:
        if argument_types not in self._lowered:
            flags = compiler.Flags()
            flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
            flags.error_model, flags.forceinline = "numpy", self._inline
            flags.nrt = flags.fastmath = False
            target = registry.cpu_target
            library = _UnassembledLibrary(target.target_context.codegen(), self.py_func.__name__)
            self._lowered[argument_types] = compiler.compile_extra(
                target.typing_context,
                target.target_context,
                self.py_func,
                argument_types,
                None,
                flags,
                {},
                library=library,
            )
        return self._lowered[argument_types]


@typeof_impl.register(Kernel)
def _type_of_kernel(value: Kernel, _: Any) -> Any:
    return value.numba_type


def kernel(function: Function) -> Function:
    """Compile `function` on first use."""
    return cast(Function, Kernel(function, inline=False))


def inlined(function: Function) -> Function:
    """A `kernel` that LLVM must inline: for the bodies of hot loops."""
    return cast(Function, Kernel(function, inline=True))


def load(function: Callable[..., Any], *arguments: Any) -> None:
    """Have a kernel ready for these arguments, so that its first call costs nothing extra."""
    cast(Kernel, function).load_for(*arguments)
