"""matplotlib's settings do not change dtviewer's output, and dtviewer does not change them."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import matplotlib
import pytest

import dtviewer
from dtviewer.export.exporting import export_to_file
from dtviewer.export.raster import render_to_raster
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.shapes import build_paragraph
from tests.helpers.models import load_sample_frame

TIMEOUT_SECONDS = 60
NON_DEFAULT_SETTINGS = {
    "_internal.classic_mode": "True",
    "agg.path.chunksize": "101",
    "axes.autolimit_mode": "round_numbers",
    "axes.unicode_minus": "False",
    "backend": "pgf",
    "figure.autolayout": "True",
    "figure.edgecolor": "red",
    "figure.frameon": "False",
    "font.enable_last_resort": "False",
    "font.family": "monospace",
    "font.sans-serif": "STIXGeneral",
    "font.size": "30",
    "font.stretch": "condensed",
    "font.style": "italic",
    "font.variant": "small-caps",
    "font.weight": "bold",
    "hatch.linewidth": "5",
    "image.origin": "lower",
    "patch.antialiased": "False",
    "path.simplify_threshold": "1",
    "path.sketch": "(5, 20, 2)",
    "path.snap": "False",
    "pdf.compression": "0",
    "pdf.fonttype": "3",
    "pdf.inheritcolor": "True",
    "pdf.use14corefonts": "True",
    "ps.fonttype": "42",
    "savefig.bbox": "tight",
    "savefig.dpi": "17",
    "savefig.facecolor": "red",
    "savefig.transparent": "True",
    "svg.fonttype": "none",
    "svg.hashsalt": "other",
    "svg.id": "other",
    "text.antialiased": "False",
    "text.hinting": "force_autohint",
    "text.usetex": "True",
}
# Runs in a new process, because glyph outlines and text widths are cached.
EXPORT_SCRIPT = """
import json, sys, zipfile
from pathlib import Path
import matplotlib

matplotlib.rcParams.update(json.loads(sys.argv[1]))
if sys.argv[1] != "{}":
    matplotlib.rcParamsDefault["font.sans-serif"].insert(0, "STIXGeneral")

import dtviewer
from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.progress import Progress
from dtviewer.export.contents import EXPORT_CONTENTS
from dtviewer.export.painter import Camera
from dtviewer.export.raster import Raster
from dtviewer.scene.pages.page_setup import PageSetup

frame = dtviewer.read_table(RESOURCES_DIRECTORY / "samples" / "loans.csv")
frame = frame.rename(columns={"Income": "Income ∀ דג 收"})
model = dtviewer.fit(frame, frame.columns[-1], algorithm="cart")
for content in ("tree", "impurity"):
    raster = Raster(960, 540)
    exportable = EXPORT_CONTENTS[content].build(model._create_context(), Progress())
    pages = exportable.build_pages(PageSetup(), multi_page=False, progress=Progress())
    raster.paint_scene(pages[0], Camera(), 1.0)
    Path(f"{content}.canvas").write_bytes(raster.pixels.tobytes())
    for suffix in ("png", "svg", "pdf", "tex"):
        model.export(f"{content}.{suffix}", content=content)
    model.export("deck.pptx", content=content)
    Path(f"{content}.slide").write_bytes(zipfile.ZipFile("deck.pptx").read("ppt/slides/slide1.xml"))
"""


def run_exports(directory, settings):
    """Return the bytes of each export by file name, from a process that first applies `settings`."""
    environment = os.environ | {"PYTHONPATH": str(Path(dtviewer.__file__).parents[1]), "SOURCE_DATE_EPOCH": "0"}
    command = [sys.executable, "-c", EXPORT_SCRIPT, json.dumps(settings)]
    subprocess.run(command, cwd=directory, env=environment, check=True)
    return {path.name: path.read_bytes() for path in directory.iterdir() if path.stem in ("tree", "impurity")}


def find_changed_files(actual, expected):
    return [name for name in expected if actual[name] != expected[name]]


def create_chart():
    return Chart("Title", lambda size, theme: build_paragraph("Text", size[0], theme.foreground))


@pytest.fixture(scope="module")
def expected_exports(tmp_path_factory):
    exports = run_exports(tmp_path_factory.mktemp("default"), {})
    assert len(exports) == 12
    return exports


@pytest.mark.slow
def test_matplotlibrc_changes_no_output(tmp_path, expected_exports):
    (tmp_path / "matplotlibrc").write_text("".join(f"{key}: {value}\n" for key, value in NON_DEFAULT_SETTINGS.items()))
    assert find_changed_files(run_exports(tmp_path, {}), expected_exports) == []


@pytest.mark.slow
def test_caller_settings_change_no_output(tmp_path, expected_exports):
    assert find_changed_files(run_exports(tmp_path, NON_DEFAULT_SETTINGS), expected_exports) == []


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_export_keeps_caller_settings(tmp_path, suffix):
    with matplotlib.rc_context({"image.origin": "lower", "pdf.fonttype": 3, "svg.hashsalt": "caller"}):
        expected = dict(matplotlib.rcParams.copy())
        dtviewer.fit(load_sample_frame("weather"), "Play").export(tmp_path / f"tree.{suffix}")
        assert dict(matplotlib.rcParams.copy()) == expected
        assert matplotlib.rcParams["image.origin"] == "lower"


@pytest.fixture
def paused_export(tmp_path):
    """A PDF export on another thread, paused inside the writer. Calling the fixture's value finishes it."""
    paused = threading.Event()
    resumed = threading.Event()

    def pause_export(activity, fraction):
        paused.set()
        resumed.wait(TIMEOUT_SECONDS)

    def finish_export():
        resumed.set()
        thread.join()

    thread = threading.Thread(
        target=export_to_file, args=(create_chart(), PageSetup(), tmp_path / "out.pdf", Progress(pause_export))
    )
    with matplotlib.rc_context({"pdf.fonttype": 3}):
        thread.start()
        assert paused.wait(TIMEOUT_SECONDS)
        yield finish_export
        finish_export()


def test_other_threads_read_caller_settings_during_export(paused_export):
    assert matplotlib.rcParams["pdf.fonttype"] == 3


def test_setting_changed_during_export_is_kept(paused_export):
    matplotlib.rcParams["lines.linewidth"] = 7
    paused_export()
    assert matplotlib.rcParams["lines.linewidth"] == 7


def test_painting_does_not_wait_for_export(paused_export, tmp_path):
    render_to_raster(create_chart().build_pages(PageSetup(), multi_page=False, progress=Progress())[0], 72)
    assert not (tmp_path / "out.pdf").exists()
