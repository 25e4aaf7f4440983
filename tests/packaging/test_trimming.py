"""The bundle keeps what the window's theme needs."""

import runpy
from pathlib import Path

TRIMMING = runpy.run_path(str(Path(__file__).parents[2] / "packaging" / "trimming.py"))


def test_svg_support_is_kept():
    expected_paths = [
        "PySide6/Qt/lib/libQt6Svg.so.6",
        "PySide6/Qt/plugins/imageformats/libqsvg.so",
        "PySide6/plugins/imageformats/qsvg.dll",
        "PySide6/Qt/plugins/iconengines/libqsvgicon.dylib",
        "dtviewer/resources/theme/check.svg",
    ]
    entries = [(path, "", "BINARY") for path in (*expected_paths, "PySide6/Qt/plugins/imageformats/libqgif.so")]
    assert [path for path, _, _ in TRIMMING["filter_entries"](entries)] == expected_paths
    assert "PySide6.QtSvg" not in TRIMMING["UNUSED_MODULES"]
