"""Times the built app's start under X11, with xdotool watching for the window.

python3 packaging/start_time.py [PROGRAM]
"""

import statistics
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from smoke import CleanInstall, get_program_path, wait_until
from start import CHECKOUT

_TABLE = CHECKOUT / "resources" / "samples" / "weather.csv"
_START_COUNT = 7
_POLL_INTERVAL_SECONDS = 0.02


def is_window_visible(pid: int, title: str) -> bool:
    """Return whether process `pid` has a visible window whose name matches `title`."""
    search = ["xdotool", "search", "--all", "--onlyvisible", "--pid", str(pid), "--name", title]
    return subprocess.run(search, capture_output=True, check=False).returncode == 0


def measure_start(install: CleanInstall) -> list[float]:
    """Return the seconds until the window is visible, and until its title names the table."""
    start_time = time.perf_counter()
    elapsed_seconds = []
    with install.open_window(_TABLE) as window:
        for title in ("dtviewer", _TABLE.stem):
            is_visible = partial(is_window_visible, window.pid, title)
            wait_until(f"a window named {title}", is_visible, window, poll_interval=_POLL_INTERVAL_SECONDS)
            elapsed_seconds.append(time.perf_counter() - start_time)
    return elapsed_seconds


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        install = CleanInstall(get_program_path(), Path(directory, "home"))
        install.run("prepare")
        measure_start(install)  # lists the fonts, once
        measurements = [measure_start(install) for _ in range(_START_COUNT)]
    window_seconds = statistics.median(seconds for seconds, _ in measurements)
    table_seconds = statistics.median(seconds for _, seconds in measurements)
    print(
        f"Median of {_START_COUNT} starts: the window in {window_seconds:.2f} s, "
        f"with {_TABLE.name} open in {table_seconds:.2f} s."
    )
