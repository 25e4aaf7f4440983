"""Compiled kernels on disk: those that a wheel or a bundle ships, and those that this machine has compiled.

numba's own cache cannot be shipped, as it is tied to the path of the source and to the exact model of processor.
"""

import hashlib
import os
import pickle
import platform
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dtviewer.directories import get_cache_directory

_PORTABLE_PROCESSOR = "generic"  # as NUMBA_CPU_NAME, it selects only what every processor of the architecture has
_SHIPPED_DIRECTORY = Path(__file__).parent / "compiled"  # packaging/hatch_build.py fills it
_SUFFIX = ".kernel"


class KernelCache:
    """Takes the place of the cache of a numba dispatcher. It keeps one file for each signature of `kernel`."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._kernel = kernel
        self.cache_path = _get_local_directory(kernel)

    def load_overload(self, signature: object, target_context: Any) -> Any:
        """Return the compile result for `signature`, or None if no file of it is intact."""
        from numba.core.compiler import CompileResult

        _, *processor = target_context.codegen().magic_tuple()
        local_path = self.cache_path / _get_file_name(signature, *processor)
        shipped_path = _get_shipped_directory(self._kernel) / _get_file_name(signature, _PORTABLE_PROCESSOR, "")
        for path in (local_path, shipped_path):
            with suppress(OSError, zlib.error):  # zlib's checksum finds damage, which would crash the process
                payload = pickle.loads(zlib.decompress(path.read_bytes()))
                return CompileResult._rebuild(target_context, *payload)  # type: ignore[no-untyped-call]
        return None

    def save_overload(self, signature: object, compile_result: Any) -> None:
        """Write `compile_result` to the local cache. If that is not writable, the next process compiles again."""
        from numba.core.serialize import dumps

        _, *processor = compile_result.codegen.magic_tuple()
        path = self.cache_path / _get_file_name(signature, *processor)
        temporary_path = path.with_suffix(f".{os.getpid()}")
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            temporary_path.write_bytes(zlib.compress(dumps(compile_result._reduce())))  # type: ignore[no-untyped-call]
            temporary_path.replace(path)


def is_cached(kernel: Callable[..., Any]) -> bool:
    """Return whether compiled code of `kernel` is on disk."""
    directories = (_get_shipped_directory(kernel), _get_local_directory(kernel))
    return any(next(directory.glob(f"*{_SUFFIX}"), None) for directory in directories)


def _get_file_name(signature: object, processor_name: str, processor_features: str) -> str:
    return hashlib.sha256(f"{signature} {processor_name} {processor_features}".encode()).hexdigest()[:16] + _SUFFIX


def _get_local_directory(kernel: Callable[..., Any]) -> Path:
    return get_cache_directory() / "kernels" / _compute_build_hash() / kernel.__name__


def _get_shipped_directory(kernel: Callable[..., Any]) -> Path:
    return _SHIPPED_DIRECTORY / _compute_build_hash() / kernel.__name__


@cache
def _compute_build_hash() -> str:
    """Return a hash of the kernels' sources, and of all else that their compiled code depends on but the processor."""
    toolchain = (sys.implementation.cache_tag, sys.platform, platform.machine(), version("numba"))
    digest = hashlib.sha256(repr(toolchain).encode())
    for source in sorted(Path(__file__).parent.glob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]
