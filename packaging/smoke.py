"""Smoke-tests the built app as a new user: from another directory, with no Python on the path and an empty home.

python3 packaging/smoke.py [PROGRAM]
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from build_paths import PROGRAM
from start import CHECKOUT

_TIMEOUT_SECONDS = 300
_LARGE_ROW_COUNT = 50_000
_INHERITED_VARIABLES = ("DISPLAY", "LANG", "XAUTHORITY", "SYSTEMROOT", "WINDIR")
_SIGNATURES = {".png": b"\x89PNG", ".svg": b"<?xml", ".pdf": b"%PDF", ".tex": b"% ", ".dot": b"digraph", ".sql": b"--"}


class CleanInstall:
    """Runs `program` with a new, empty `home` directory and a minimal environment."""

    def __init__(self, program: Path, home: Path) -> None:
        self.program = program
        self.home = home
        self.working_directory = home.parent
        home.mkdir()
        self.environment = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ}
        self.environment |= dict.fromkeys(("HOME", "USERPROFILE", "PATH", "TEMP"), str(home))
        if os.name == "nt":  # Windows finds a user's directories without the environment
            self.environment |= {"DTVIEWER_CACHE": str(home / "cache"), "DTVIEWER_STATE": str(home / "state")}

    def run(self, *arguments: str | Path) -> None:
        """Run the program with `arguments`, and raise an error if it fails or times out."""
        subprocess.run(
            [self.program, *arguments],
            cwd=self.working_directory,
            env=self.environment,
            check=True,
            timeout=_TIMEOUT_SECONDS,
        )

    @contextmanager
    def open_window(self, *arguments: str | Path) -> Iterator[subprocess.Popen[bytes]]:
        """Start the program with `arguments`, and kill it when the context exits."""
        with subprocess.Popen([self.program, *arguments], cwd=self.working_directory, env=self.environment) as process:
            try:
                yield process
            finally:
                process.kill()

    def has_opened(self, table: Path) -> bool:
        """Return whether `table` is in the recent files, which only a running window adds to."""
        return any(table.name.encode() in file.read_bytes() for file in self.home.rglob("preferences.ini"))

    def list_compiled_kernels(self) -> list[Path]:
        """Return the kernels that the program has had to compile, as it shipped none that it could use."""
        return list(self.home.rglob("*.kernel"))

    def read_error_log(self) -> str:
        """Return the text of the app's error logs."""
        return "".join(log.read_text(encoding="utf-8") for log in self.home.rglob("errors.log"))


def require(condition: object, message: str) -> None:
    """Exit with `message` unless `condition` is true."""
    if not condition:
        sys.exit(f"Failed: {message}")


def wait_until(
    description: str, condition: Callable[[], object], window: subprocess.Popen[bytes], poll_interval: float = 0.2
) -> None:
    """Poll `condition` until it is true. Exit if `window` ends or the timeout expires first."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    while not condition():
        require(window.poll() is None, f"the app ended while waiting for {description}.")
        require(time.monotonic() < deadline, f"waited too long for {description}.")
        time.sleep(poll_interval)


def write_large_table(path: Path) -> Path:
    """Write a CSV file with enough rows to need the compiled kernels, and return `path`."""
    generator = random.Random(0)
    attribute_names = "abcdefgh"
    lines = [",".join([*attribute_names, "class"]) + "\n"]
    for _ in range(_LARGE_ROW_COUNT):
        values = [generator.randrange(1000) for _ in attribute_names]
        label = "yes" if values[0] > 300 and values[1] < 600 else "no"
        lines.append(",".join([*map(str, values), label]) + "\n")
    path.write_text("".join(lines))
    return path


def check_decks(install: CleanInstall) -> None:
    """Check that a first run exports a deck of a large table, and that every kernel is shipped compiled."""
    table = write_large_table(install.working_directory / "large.csv")
    install.run("export", table, "-o", "first.pptx")
    with ZipFile(install.working_directory / "first.pptx") as archive:
        require(b"yes" in archive.read("ppt/slides/slide1.xml"), "first.pptx shows no tree.")
    require(not install.list_compiled_kernels(), "the first start compiled.")
    install.run("prepare")  # loads every kernel
    require(not install.list_compiled_kernels(), "the bundle lacks a compiled kernel.")
    print("The first start exported a deck of a large table, and no kernel had to be compiled.")


def check_formats(install: CleanInstall) -> None:
    """Check the import and export formats, each of which loads a library or a data file that nothing else does."""
    csv_path = install.working_directory / "cp1251.csv"
    arff_path = install.working_directory / "small.arff"
    csv_path.write_text("погода,решение\n" + "солнечно,гулять\nдождливо,остаться дома\n" * 20, encoding="cp1251")
    arff_path.write_text("@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n" + "1,a\n2,b\n" * 5)
    project = CHECKOUT / "tests" / "fixtures" / "version-1.dtree"
    for table, (suffix, signature) in zip((arff_path, csv_path, project) * 2, _SIGNATURES.items(), strict=True):
        output_path = install.working_directory / f"tree{suffix}"
        install.run("export", table, "-o", output_path)
        require(output_path.read_bytes().startswith(signature), f"{output_path.name} is not what its name says.")
    install.run("export", csv_path, "-o", "tree.py")  # needs the source of the definitions that it copies
    install.run("export", csv_path, "-o", "tree.pmml")
    install.run("export", "tree.pmml", "--data", csv_path, "-o", "imported.svg")
    install.run("predict", csv_path, csv_path, "-o", "predicted.csv")
    predictions = (install.working_directory / "predicted.csv").read_bytes()
    require("гулять".encode() in predictions, "the encoding was misjudged.")
    for name in ("small.sav", "small.parquet"):
        install.run("export", CHECKOUT / "tests" / "fixtures" / name, "-o", f"{name}.svg")
    print("It read ARFF, SPSS, Parquet, PMML, an old encoding and a project, and wrote each export and predictions.")


def check_resources(program: Path) -> None:
    """Check that the bundle of `program` has every resource, as Qt silently omits a missing font or image."""
    bundle_directory = program.resolve().parent
    if sys.platform == "darwin":
        bundle_directory = bundle_directory.parent
    icon_paths = list(bundle_directory.rglob("dtviewer/resources/icon.svg"))
    require(icon_paths, f"{bundle_directory} has no resources.")
    source_directory = CHECKOUT / "resources"
    names = [path.relative_to(source_directory) for path in source_directory.rglob("*") if path.is_file()]
    missing_names = [name.as_posix() for name in names if not (icon_paths[0].parent / name).is_file()]
    require(not missing_names, f"the bundle lacks the resources {', '.join(missing_names)}.")
    print("The bundle has every icon, font, thumbnail and sample.")


def check_window(install: CleanInstall) -> None:
    """Check that the window's first start opens a large table without errors, and without compiling.

    At startup the window logs an error if it cannot draw an icon or an image of its style sheet.
    """
    table = write_large_table(install.working_directory / "first.csv")
    with install.open_window(table) as window:
        wait_until("the window to open a table", lambda: install.has_opened(table) or install.read_error_log(), window)
        install.run("tree", table)  # gives the window time to draw, and waits as long if it has to compile
        require(window.poll() is None, "the window did not stay open.")
    require(not install.read_error_log(), f"the window logged an error.\n{install.read_error_log()}")
    require(not install.list_compiled_kernels(), "the window's first start compiled.")
    print("The window's first start opened a large table without compiling.")


def get_program_path() -> Path:
    """Return the program named on the command line, or else the built one. Exit if it cannot be run."""
    program = Path(sys.argv[1]).absolute() if sys.argv[1:] else PROGRAM
    require(program.is_file(), f"there is no {program}. packaging/bundle.py builds it.")
    require(sys.platform != "linux" or os.environ.get("DISPLAY"), "there is no display. Start this with xvfb-run.")
    return program


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as directory:
        cli_install = CleanInstall(get_program_path(), Path(directory, "commands"))
        check_resources(cli_install.program)
        check_decks(cli_install)
        check_formats(cli_install)
        check_window(CleanInstall(get_program_path(), Path(directory, "window")))
