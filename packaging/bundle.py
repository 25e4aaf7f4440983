"""Builds the self-contained app for this system in build/app, and its installers in dist."""

import subprocess
import sys
from pathlib import Path

from build_paths import APP, BUILD, DIST, PACKAGING
from start import CHECKOUT, ensure_environment


def build_bundle() -> None:
    """Install the pinned dependencies in a build environment, then run PyInstaller and installers.py."""
    python = ensure_environment(BUILD / f"python-{sys.version_info.major}.{sys.version_info.minor}")

    def run_python(*arguments: str | Path) -> None:
        # -E, because a module from PYTHONPATH would end up in the bundle.
        if exit_code := subprocess.call([python, "-E", *arguments], cwd=BUILD):
            sys.exit(exit_code)

    run_python("-m", "pip", "install", "--quiet", "--no-deps", "--requirement", PACKAGING / "pins.txt")
    # Without isolation, the kernels are compiled by the same numba that the bundle has.
    run_python("-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation", CHECKOUT)
    run_python("-m", "pip", "check")  # fails if the pins leave something out or disagree with pyproject.toml
    directory_options = "--distpath", APP.parent, "--workpath", BUILD / "work"
    run_python(
        "-m", "PyInstaller", "--noconfirm", "--log-level", "WARN", *directory_options, PACKAGING / "dtviewer.spec"
    )
    DIST.mkdir(exist_ok=True)
    run_python(PACKAGING / "installers.py")


if __name__ == "__main__":
    build_bundle()
