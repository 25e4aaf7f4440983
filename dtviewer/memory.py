"""How much memory is free, so that a job which cannot fit is refused before it starts."""

import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dtviewer.errors import Error

_UNCHECKED_BYTES = 32_000_000  # a smaller allocation does not justify a system query
_HEADROOM_BYTES = 150_000_000  # for the window, the compiler, and the scene of the result
_ADVICE_FRACTION = 0.8  # free memory fluctuates, and the advice must still hold
_CONTAINER_LIMIT_PATHS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def get_available_bytes() -> float:
    """Return the bytes available under the tightest of the system, container and process limits."""
    import psutil

    process = psutil.Process()
    process_memory = process.memory_info()
    system_memory = psutil.virtual_memory()
    upper_bounds = [system_memory.available]
    if psutil.MACOS:
        # `available` omits what macOS frees on demand by compressing or swapping pages. Only wired pages are fixed.
        wired_bytes = getattr(system_memory, "wired", 0)
        obtainable_bytes = system_memory.total - wired_bytes - process_memory.rss + psutil.swap_memory().free
        upper_bounds = [max(system_memory.available, obtainable_bytes)]
    if psutil.LINUX:
        limits = [
            (process.rlimit(psutil.RLIMIT_AS)[0], process_memory.vms),
            (process.rlimit(psutil.RLIMIT_DATA)[0], process_memory.data),
        ]
        upper_bounds += [limit - used_bytes for limit, used_bytes in limits if limit != psutil.RLIM_INFINITY]
        for limit_path in _CONTAINER_LIMIT_PATHS:
            with suppress(OSError, ValueError):
                limit_text = Path(limit_path).read_text(encoding="ascii")
                upper_bounds.append(int(limit_text) - process_memory.rss)
    return max(0, min(upper_bounds) - _HEADROOM_BYTES)


def can_allocate(required_bytes: float) -> bool:
    """Return whether `required_bytes` of memory are available."""
    return required_bytes <= _UNCHECKED_BYTES or required_bytes <= get_available_bytes()


def require_available(
    required_bytes: float, job_description: str, format_advice: Callable[[float], str], reserved_bytes: float = 0
) -> None:
    """Raise Error unless `required_bytes` are available in addition to `reserved_bytes`.

    `format_advice` receives the fraction of the job that would fit.
    """
    if required_bytes and not can_allocate(required_bytes + reserved_bytes):
        free_bytes = max(0, get_available_bytes() - reserved_bytes)
        raise Error(
            f"{job_description} would need about {_format_bytes(required_bytes)} of memory, "
            f"and {_format_bytes(free_bytes)} is free. {format_advice(free_bytes / required_bytes)}"
        )


def create_advice_formatter(count: int, noun: str) -> Callable[[float], str]:
    """Return a `format_advice` function for a job whose memory is proportional to `count`, such as of trees."""

    def format_advice(fraction: float) -> str:
        max_count = int(_ADVICE_FRACTION * count * fraction)
        if max_count < 2:
            return "Close other programs, or use a smaller table."
        rounding_unit = 10 ** max(0, int(math.log10(max_count)) - 1)  # keeps two significant digits
        return f"About {max_count - max_count % rounding_unit:,} {noun} would fit."

    return format_advice


def _format_bytes(byte_count: float) -> str:
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:.0f} MB"
