"""Isolates dtviewer from matplotlib's global `rcParams`, which belong to the user and the calling program.

`matplotlib.rc_context` writes to the global settings, so it would need a lock that blocks the canvas during an export,
and the caller's other threads would see our values. Instead, reads of `rcParams` are redirected for the current thread
only, and nothing is written.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import matplotlib

_TRUETYPE_FONT_TYPE = 42
_DEFAULT_SETTINGS: Mapping[str, Any] = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    # `rcParamsDefault` shares this list with `rcParams`, where scripts often edit it in place.
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica", "sans-serif"],
    "pdf.fonttype": _TRUETYPE_FONT_TYPE,
    "svg.hashsalt": "dtviewer",  # makes element ids reproducible
}

_active_settings: ContextVar[Mapping[str, Any] | None] = ContextVar("matplotlib_settings", default=None)
_get_stored_setting = matplotlib.RcParams.__getitem__


@contextmanager
def isolate_settings(overrides: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Make matplotlib read dtviewer's defaults, updated with `overrides`, on this thread. Also a decorator."""
    settings = {**_DEFAULT_SETTINGS, **overrides} if overrides else _DEFAULT_SETTINGS
    token = _active_settings.set(settings)
    try:
        yield
    finally:
        _active_settings.reset(token)


def _get_setting(parameters: matplotlib.RcParams, key: Any) -> Any:
    """Return dtviewer's value for `key` inside `isolate_settings`, and the stored value elsewhere."""
    settings = _active_settings.get()
    if settings is not None and parameters is matplotlib.rcParams and key in settings:
        return settings[key]
    return _get_stored_setting(parameters, key)


matplotlib.RcParams.__getitem__ = _get_setting  # type: ignore[method-assign]
