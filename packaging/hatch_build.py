"""The build hook that puts compiled kernels in the wheel, so that no first start waits for the compiler."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_SHIPPED_PATH = "dtviewer/model/kernels/compiled"
_COMPILE_SCRIPT = "from dtviewer.model.warmup import warm_kernel_cache; warm_kernel_cache()"


class KernelBuildHook(BuildHookInterface):
    """Compiles the kernels for every processor of this architecture. Any other platform ignores them."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Compile into a temporary cache, and add that to the wheel. An editable install uses the user's cache."""
        self._directory = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        self.app.display_info("Compiling the kernels, which takes a few minutes.")
        environment = os.environ | {"DTVIEWER_CACHE": self._directory.name, "NUMBA_CPU_NAME": "generic"}
        environment.pop("NUMBA_CPU_FEATURES", None)
        subprocess.run([sys.executable, "-B", "-c", _COMPILE_SCRIPT], cwd=self.root, env=environment, check=True)
        build_data["force_include"][str(Path(self._directory.name, "kernels"))] = _SHIPPED_PATH

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """Delete the temporary cache."""
        self._directory.cleanup()
