"""Time dtviewer against other libraries: python -m tests.benchmarks [--only NAME ...] [--quick]"""

import argparse
import compileall
import pkgutil
import platform
import tempfile
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import dtviewer
from dtviewer.model.warmup import warm_kernel_cache
from dtviewer.progress import get_cpu_count
from tests.benchmarks.harness import CASES, TABLE_HEADER, Bench, UnavailableError


def main():
    """Import every module of this package, which registers its cases, and print the selected cases as Markdown."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name != "__main__":
            import_module(f"tests.benchmarks.{module.name}")
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description="Time dtviewer beside its peers.")
    parser.add_argument("--only", nargs="+", choices=list(CASES), metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--quick", action="store_true", help="a tenth of the rows, once each; targets are not judged")
    arguments = parser.parse_args()

    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "numba", "pandas", "scikit-learn"))
    print(f"{platform.machine()}, {get_cpu_count()} cores, Python {platform.python_version()}, {libraries}\n")
    warm_kernel_cache()
    compileall.compile_dir(Path(dtviewer.__file__).parent, quiet=1)  # pip has byte-compiled the other libraries
    print(TABLE_HEADER)
    with tempfile.TemporaryDirectory() as directory:
        for name in arguments.only or CASES:
            try:
                for comparison in CASES[name](Bench(arguments.quick, Path(directory))):
                    print(comparison.format_row(name, show_verdict=not arguments.quick), flush=True)
            except UnavailableError as error:
                print(f"| {name} | skipped: {error} | | | | |", flush=True)


if __name__ == "__main__":
    main()
