"""Fills numba's cache in a subprocess, so that compilation never blocks the GUI."""

import subprocess
import sys
import threading
from concurrent.futures import Future

from dtviewer.model.kernels import jit


def start_jit_warmup() -> None:
    """Start compiling the kernels in a subprocess, unless the cache is already warm.

    The subprocess keeps running if the window closes first, so that the next start finds the cache warm.
    """
    # -P stops a file such as csv.py in the working directory from shadowing the standard library.
    command = [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "dtviewer"]
    finished: Future[None] = Future()
    jit.background_compilation = finished

    def warm_cache() -> None:
        try:
            if not jit.is_cache_warm():
                subprocess.call(
                    [*command, "prepare"],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        finally:
            finished.set_result(None)

    threading.Thread(target=warm_cache, daemon=True).start()
