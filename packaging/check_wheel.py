"""Builds the wheel, installs it in a clean environment, and exports a picture from outside the checkout."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from start import CHECKOUT, ensure_environment

_PRINT_DIRECTORIES = "from dtviewer import directories as d; print(d.RESOURCES_DIRECTORY); print(d.DOCS_DIRECTORY)"


def list_files(directory: Path) -> set[Path]:
    """Return the relative paths of all files under `directory`."""
    return {path.relative_to(directory) for path in directory.rglob("*") if path.is_file()}


def check_wheel(temporary_directory: Path) -> None:
    """Build, install and run the wheel in `temporary_directory`. Exit with a message if it is incomplete."""
    python = ensure_environment(temporary_directory / "environment")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["DTVIEWER_CACHE"] = str(temporary_directory / "cache")

    def run_command(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=temporary_directory, env=environment, text=True)

    run_command(python, "-m", "pip", "wheel", "--quiet", "--no-deps", CHECKOUT)
    (wheel,) = temporary_directory.glob("*.whl")
    run_command(python, "-m", "pip", "install", "--quiet", "--no-compile", wheel)
    resources, docs = map(Path, run_command(python, "-c", _PRINT_DIRECTORIES).splitlines())
    expected_paths = [resources / "icon.png", docs / "README.md"]
    for directory in (resources, docs):
        expected_paths += [directory / name for name in list_files(CHECKOUT / directory.name)]
    missing_paths = [
        str(path) for path in expected_paths if not (path.is_relative_to(temporary_directory) and path.is_file())
    ]
    if missing_paths:
        sys.exit(f"The wheel lacks {', '.join(missing_paths)}")
    run_command(python.with_name("dtviewer"), "export", resources / "samples" / "weather.csv", "-o", "weather.png")
    if not (temporary_directory / "weather.png").read_bytes().startswith(b"\x89PNG"):
        sys.exit("The exported picture is not a PNG.")
    for name in ("small.sav", "small.parquet"):
        run_command(python.with_name("dtviewer"), "export", CHECKOUT / "tests" / "fixtures" / name, "-o", f"{name}.svg")
    run_command(python.with_name("dtviewer"), "prepare")
    if compiled_paths := list((temporary_directory / "cache").rglob("*.kernel")):
        sys.exit(f"The wheel lacks the compiled kernel {compiled_paths[0].parent.name}.")
    print(f"{wheel.name} holds the kernels, the samples and the manual, reads SPSS and Parquet, and exports a picture.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory_name:
        check_wheel(Path(directory_name).resolve())
