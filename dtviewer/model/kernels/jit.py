"""Runs a kernel as plain Python or compiled, whichever finishes sooner.

Importing numba takes longer than growing a classroom tree in Python, and compiling takes far longer. So small work is
interpreted until it has cost about as much as loading (or compiling) would.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial, wraps
from typing import Any, Literal, TypeVar, cast

from dtviewer.model.kernels.cache import KernelCache, is_cached
from dtviewer.progress import Progress

Function = TypeVar("Function", bound=Callable[..., Any])

# In steps: one step is one row passing through one loop, a few microseconds when interpreted.
_MAX_TRIVIAL_STEPS = 3_000
_LOAD_COST_STEPS = 60_000
_COMPILE_COST_STEPS = 1_500_000
_POLL_INTERVAL_SECONDS = 0.05
_COMPILING_MESSAGE = "Compiling the tree-growing code (first start only)"

_pending_kernels: list[
    tuple[Callable[..., Any], Callable[..., Any], bool]
] = []  # (function, implementation, is_inlined)
_pending_intrinsics: list[tuple[Callable[..., int | None], Callable[..., Any]]] = []
_entry_points: list[Callable[..., Any]] = []
_compiled_kernels: dict[Callable[..., Any], Callable[..., Any]] = {}
_lock = threading.Lock()
_interpreted_steps = 0

forced_mode: Literal["interpret", "compile"] | None = None  # overrides the choice, for warming up and for tests
background_compilation: Future[Any] | None = None  # set by the window, whose thread must not share the compiler's GIL


def register_kernel(function: Function) -> Function:
    """Register a function that other kernels call. Kernels allocate nothing, so numba keeps no reference counts."""
    _pending_kernels.append((function, function, False))
    return function


def register_inline_kernel(function: Function) -> Function:
    """Register a kernel to be inlined, because passing its arguments would cost more than its work."""
    _pending_kernels.append((function, function, True))
    return function


def register_overload(python_function: Callable[..., Any]) -> Callable[[Function], Function]:
    """Return a decorator that registers the kernel which compiled code calls instead of `python_function`.

    It is for a function whose numpy call would be slow under numba.
    """

    def register(function: Function) -> Function:
        _pending_kernels.append((python_function, function, False))
        return function

    return register


def register_intrinsic(python_function: Callable[..., int | None]) -> Callable[[Function], Function]:
    """Return a decorator that registers the generator of the LLVM code which replaces `python_function`.

    That function is annotated to return None or an int. Its arguments are not converted.
    """

    def register(generate_code: Function) -> Function:
        _pending_intrinsics.append((python_function, generate_code))
        return generate_code

    return register


def register_entry_point(function: Function) -> Function:
    """Register a kernel that Python calls through `select_implementation`."""
    _entry_points.append(function)
    return function


def select_implementation(function: Function, step_count: float, progress: Progress) -> Function:
    """Return `function` itself or its compiled version, whichever is faster for about `step_count` steps."""
    global _interpreted_steps
    if forced_mode == "interpret":
        return function
    # Once numba is imported, loading one more cached kernel costs almost nothing.
    if forced_mode != "compile" and not _is_ready(function) and _should_interpret(function, step_count, progress):
        _interpreted_steps += int(step_count)
        return function
    with _lock:
        if function not in _compiled_kernels:
            if not is_cached(function):
                progress.report(_COMPILING_MESSAGE)
            _compiled_kernels[function] = _compile_entry_point(function)
    return cast(Function, _compiled_kernels[function])


def _should_interpret(function: Callable[..., Any], step_count: float, progress: Progress) -> bool:
    """Return whether interpreting is still the cheaper choice. A large job waits for any background compilation."""
    total_steps = _interpreted_steps + step_count
    if total_steps <= _LOAD_COST_STEPS:
        return True
    if step_count <= _MAX_TRIVIAL_STEPS:  # many such jobs repay loading, but must not stall the window or compile
        is_window_thread = background_compilation is not None and threading.current_thread() is threading.main_thread()
        return is_window_thread or not is_cached(function)
    while background_compilation and not background_compilation.done() and not is_cached(function):
        if step_count <= _COMPILE_COST_STEPS / 4:
            return True
        progress.report(_COMPILING_MESSAGE)
        time.sleep(_POLL_INTERVAL_SECONDS)
    return total_steps <= _COMPILE_COST_STEPS and not is_cached(function)


def _is_ready(function: Callable[..., Any]) -> bool:
    """Return whether `function` is compiled, or is cached on disk with numba already imported."""
    return function in _compiled_kernels or (bool(_compiled_kernels) and is_cached(function))


def is_cache_warm() -> bool:
    """Return whether every registered entry point is cached on disk."""
    return all(map(is_cached, _entry_points))


def _compile_entry_point(function: Callable[..., Any]) -> Callable[..., Any]:
    """Register the pending kernels with numba, and return a dispatcher that compiles `function` when called."""
    numba: Any = __import__("numba.extending")
    options = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
    while _pending_intrinsics:
        python_function, generate_code = _pending_intrinsics.pop()
        return_type = numba.int64 if python_function.__annotations__["return"] is int else numba.void
        numba.extending.type_callable(python_function)(partial(_make_typer, python_function, return_type))
        numba.extending.lower_builtin(python_function, numba.types.VarArg(numba.types.Any))(generate_code)
    while _pending_kernels:
        kernel, source, is_inlined = _pending_kernels.pop()
        overload = numba.extending.overload(kernel, jit_options={"forceinline": is_inlined, **options}, strict=False)
        overload(_make_overload_resolver(source))
    dispatcher = numba.njit(nogil=True, **options)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Callable[..., Any], dispatcher)


def _make_typer(python_function: Callable[..., int | None], return_type: Any, _context: Any) -> Callable[..., Any]:
    """Return a numba typing function with the parameters of `python_function`, which accepts any types."""
    return wraps(python_function)(lambda *_: return_type)


def _make_overload_resolver(source: Callable[..., Any]) -> Callable[..., Any]:
    """Return a numba overload function that selects `source` for any argument types."""
    return lambda *_: source
