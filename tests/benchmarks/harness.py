"""The registry of benchmark cases, and the measurement of time and memory."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

CASES = {}
TABLE_HEADER = "| Case | Work | Ours | Beside | Ratio | Target |\n| --- | --- | --- | --- | --- | --- |"
_PROCESS_STATUS_PATH = Path("/proc/self/status")


class UnavailableError(Exception):
    """A baseline library or a measurement method is not available on this machine."""


def register_case(name):
    """Return a decorator that registers, as `name`, a generator that takes a `Bench` and yields `Comparison`s."""

    def register(function):
        CASES[name] = function
        return function

    return register


@dataclass(frozen=True)
class Comparison:
    """A measurement of dtviewer, the measurement of its baseline, and an optional target for their ratio."""

    label: str
    value: float
    baseline_label: str
    baseline_value: float
    min_speedup: float | None = None  # lower bound of baseline_value / value
    max_ratio: float | None = None  # upper bound of value / baseline_value
    unit: str = "s"

    def format_row(self, case_name, *, show_verdict):
        """Return a Markdown table row, which says whether the target is met if `show_verdict` is true."""
        if self.max_ratio:
            ratio = f"{self.value / self.baseline_value:.2f}× as much"
            target = f"at most {self.max_ratio:g}×"
            is_met = self.value <= self.max_ratio * self.baseline_value
        else:
            ratio = f"{self.baseline_value / self.value:.1f}× as fast"
            target = f"{self.min_speedup:g}×" if self.min_speedup else ""
            is_met = self.baseline_value >= (self.min_speedup or 0) * self.value
        if show_verdict and target:
            target += ": met" if is_met else ": MISSED"
        baseline = f"{self.baseline_label}: {self._format_value(self.baseline_value)}"
        return f"| {case_name} | {self.label} | {self._format_value(self.value)} | {baseline} | {ratio} | {target} |"

    def _format_value(self, value):
        return f"{float(f'{value:.3g}'):g} {self.unit}"


@dataclass(frozen=True)
class Bench:
    """The options of a benchmark run, and its measurement methods."""

    is_quick: bool
    directory: Path  # deleted when the run ends

    def scale_row_count(self, row_count):
        """Return `row_count`, or a tenth of it in a quick run if it is at least 10,000."""
        return row_count // 10 if self.is_quick and row_count >= 10_000 else row_count

    def measure_call(self, function):
        """Return the minimum duration in seconds and the result of `function`, called up to 5 times or for 4 s."""
        durations = []
        while not durations or (not self.is_quick and len(durations) < 5 and sum(durations) < 4):
            start = time.perf_counter()
            result = function()
            durations.append(time.perf_counter() - start)
        return min(durations), result

    def measure_alternately(self, functions):
        """Return the minimum duration and the result of each of `functions`, which are called in turn 5 times.

        A shared machine's speed drifts over seconds, and this way the drift affects each function alike.
        """
        measurements = [[] for _ in functions]
        for _ in range(1 if self.is_quick else 5):
            for function, function_measurements in zip(functions, measurements, strict=True):
                start = time.perf_counter()
                result = function()
                function_measurements.append((time.perf_counter() - start, result))
        return [min(function_measurements, key=itemgetter(0)) for function_measurements in measurements]

    def measure_seconds(self, function):
        """Return the minimum duration of `function` in seconds."""
        return self.measure_call(function)[0]

    def measure_megabytes(self, prepare, *arguments):
        """Return the peak memory increase, in a new process, of the function that `prepare(*arguments)` returns."""
        if not _PROCESS_STATUS_PATH.exists():
            raise UnavailableError("memory is measured only on Linux")
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            return pool.submit(_measure_memory_increase, prepare, arguments).result()


def _read_kilobytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", _PROCESS_STATUS_PATH.read_text())[1])


def _measure_memory_increase(prepare, arguments):
    function = prepare(*arguments)
    initial_kilobytes = _read_kilobytes("VmRSS")
    function()
    return (_read_kilobytes("VmHWM") - initial_kilobytes) * 1024 / 1e6
