"""Running the command line in a subprocess with limited memory and CPU time."""

import os
import subprocess
import sys

import pytest

from dtviewer.directories import RESOURCES_DIRECTORY

_LIMITED_MAIN_SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (3 << 30, 3 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (int(sys.argv[1]), int(sys.argv[1])))
from dtviewer.cli import main
sys.exit(main(sys.argv[2:]))
"""

requires_resource_limits = pytest.mark.skipif(sys.platform != "linux", reason="requires Linux resource limits")


def run_limited_command(*arguments, cpu_seconds):
    """Run `dtviewer *arguments` with 3 GiB of address space and `cpu_seconds` of CPU time, and return the process."""
    command = [sys.executable, "-c", _LIMITED_MAIN_SCRIPT, str(cpu_seconds), *map(str, arguments)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "2"}
    return subprocess.run(command, capture_output=True, text=True, env=environment, cwd=RESOURCES_DIRECTORY.parent)


def is_handled_error(stderr):
    """Return whether `stderr` is a single line other than the report of an unexpected exception."""
    return len(stderr.splitlines()) == 1 and "went wrong" not in stderr
