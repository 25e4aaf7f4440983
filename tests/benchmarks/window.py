"""Benchmarks of the window, from an input event to the repaint."""

import gc
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from statistics import median

import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PySide6.QtCore import QEventLoop, QPointF, Qt, QTimer
from PySide6.QtWidgets import QApplication
from sklearn.tree import DecisionTreeClassifier, plot_tree

from dtviewer.export.contents import GROWTH_LECTURE, WHOLE_TREE
from dtviewer.gui.canvas.tree_pane import ALL_LEVELS
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.shell.application import tune_interpreter
from dtviewer.gui.views.registry import VIEWS
from dtviewer.gui.views.view import Page
from dtviewer.scene.pages.page_setup import PageSetup
from tests.benchmarks.harness import Comparison, register_case
from tests.benchmarks.tables import create_mixed_frame, create_numeric_frame, ensure_csv
from tests.helpers.gui_driver import SAMPLES_DIRECTORY, Driver, wait_until
from tests.helpers.unsaved_changes import discard_unsaved_changes

_REDRAW_LABEL = "a plot_tree redraw"
_STARTUP_SCRIPT = """
import sys, time, os
from dtviewer import cli
from dtviewer.gui.shell.window import Window
original_build_workspace = Window._build_workspace
original_show = Window.show
def show(self):
    original_show(self)
    print(time.time())
def build_workspace(self, module):
    original_build_workspace(self, module)
    controller = self.workspace.tree_controller
    def exit_when_painted():
        if controller.tree_scene:
            controller.canvas.repaint()
            print(time.time(), flush=True)
            os._exit(0)
    controller.scene_updated.connect(exit_when_painted)
Window._build_workspace = build_workspace
Window.show = show
cli.main(sys.argv[1:])
"""
_IMPORT_SCRIPT = """
import time, PySide6.QtWidgets, pandas, networkx, matplotlib.backends.backend_agg, matplotlib.textpath
print(time.time())
import chardet, clevercsv
print(time.time())
"""
_FIRST_COMPILE_SCRIPT = """
import sys
from pathlib import Path
from tests.benchmarks.window import measure_longest_stall, open_window
with open_window(Path(sys.argv[2])) as app:
    app.window.run_with_workspace(lambda workspace: workspace.finish_startup())
    app.wait_until_idle()
    print(measure_longest_stall(app, lambda: app.drop_file(sys.argv[1], wait=False)))
"""


@contextmanager
def open_window(directory):
    """Yield the `Driver` of an offscreen window that keeps its state in `directory` and discards unsaved changes."""
    os.environ.update(QT_QPA_PLATFORM="offscreen", DTVIEWER_STATE=str(directory / "state"))
    switch_interval = sys.getswitchinterval()
    gc_thresholds = gc.get_threshold()
    tune_interpreter()
    application = QApplication.instance() or QApplication([])
    app = Driver()
    gc.freeze()
    try:
        with discard_unsaved_changes():
            yield app
    finally:
        app.close()
        application.processEvents()
        gc.unfreeze()
        sys.setswitchinterval(switch_interval)
        gc.set_threshold(*gc_thresholds)


def _measure_paint_latency(app, action):
    """Return the seconds from calling `action` until the new tree scene is painted."""
    app.wait_until_idle()
    loop = QEventLoop()
    previous_scene = app.canvas.tree_scene

    def check_scene():
        if app.window.workspace and app.tree_controller.tree_scene not in (None, previous_scene):
            loop.quit()

    app.tree_controller.scene_updated.connect(check_scene)
    start = time.perf_counter()
    action()
    loop.exec()
    app.canvas.repaint()
    seconds = time.perf_counter() - start
    app.tree_controller.scene_updated.disconnect(check_scene)
    return seconds


def measure_longest_stall(app, action):
    """Return the longest block of the event loop, in milliseconds, until the jobs that `action` starts have ended."""
    timestamps = [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: timestamps.append(time.perf_counter()))
    timer.start()
    action()
    app.wait_until_idle()
    timer.stop()
    return 1000 * pd.Series(timestamps).diff().max()


def _prepare_sklearn_plot(frame, leaf_count):
    """Return a function that refits and plots a scikit-learn tree, and one that only redraws the plot."""
    x = frame.drop(columns="y")
    y = frame["y"]
    canvas = FigureCanvasAgg(Figure((7.2, 4.5), 100))

    def fit_and_plot():
        canvas.figure.clear()
        estimator = DecisionTreeClassifier(max_leaf_nodes=leaf_count).fit(x, y)
        plot_tree(estimator, feature_names=list(x), filled=True, ax=canvas.figure.add_subplot())
        canvas.draw()

    return fit_and_plot, canvas.draw


def _open_numeric_table(app, bench, row_count, **settings):
    app.drop_file(ensure_csv(create_numeric_frame(row_count).round(5), bench.directory / f"numbers-{row_count}.csv"))
    app.session.update_settings("Settings", **settings)
    app.session.update_display_options("Levels", visible_level_count=ALL_LEVELS)
    app.wait_until_idle()


def _measure_frame_time(app):
    """Return the median duration of a pan or zoom frame, at the slowest of six zoom levels."""
    canvas = app.canvas
    medians = []
    for zoom in (canvas.fit_zoom, 0.05, 0.12, 0.25, 0.4, 1.0):
        canvas.zoom_by(zoom / canvas.camera.zoom)
        node_refs = canvas.tree_scene.node_refs
        canvas.centre_on(canvas.tree_scene.get_body_rect(node_refs[len(node_refs) // 2]).centre)
        durations = []
        for frame_index in range(20):
            start = time.perf_counter()
            if frame_index % 2:
                canvas.pan_by(QPointF(7, 1))
            else:
                canvas.zoom_by(1.004)
            canvas.repaint()
            durations.append(time.perf_counter() - start)
        medians.append(median(durations))
    canvas.fit_to_view()
    return max(medians)


def _measure_slider_step(app, min_leaf_count):
    """Return the median latency of a pruning slider step among three trees of about `min_leaf_count` leaves."""
    slider = app.tree_pane.footer.size_slider
    first_index = int((app.pruning_state.curve.leaf_counts < min_leaf_count).sum())
    steps = [partial(slider.setValue, first_index + offset) for offset in (0, 1, 2, 1) * 4]
    return median(_measure_paint_latency(app, step) for step in steps)


@register_case("rebuilding")
def measure_refit(bench):
    """Compare the latency of a setting change with a scikit-learn refit and plot."""
    with open_window(bench.directory) as app:
        _open_numeric_table(app, bench, 5_000, pruning="none", max_leaves=60)
        field = app.get_setting_field("min_leaf")
        seconds = median(_measure_paint_latency(app, partial(field.setValue, value)) for value in range(5, 54, 7))
    fit_and_plot, _ = _prepare_sklearn_plot(create_numeric_frame(5_000), 60)
    baseline = bench.measure_seconds(fit_and_plot)
    label = "Setting changed to tree painted, 5,000 rows, 60 leaves"
    yield Comparison(label, seconds, "a refit and plot_tree", baseline, 20)


@register_case("frames")
def measure_frames(bench):
    """Measure pan, zoom and pruning slider frames on small and large trees."""
    fit_and_plot, redraw = _prepare_sklearn_plot(create_numeric_frame(5_000), 64)
    fit_and_plot()
    baseline = bench.measure_seconds(redraw)
    with open_window(bench.directory) as app:
        _open_numeric_table(app, bench, 5_000, pruning="none", max_leaves=64)
        frame_seconds = _measure_frame_time(app)
        _open_numeric_table(app, bench, 5_000, pruning="none", max_leaves=200)
        step_seconds = _measure_slider_step(app, 64)
        yield Comparison("Pan or zoom frame, 127 nodes", frame_seconds, _REDRAW_LABEL, baseline, 50)
        yield Comparison("Pruning-slider step, 127 nodes or a few more", step_seconds, _REDRAW_LABEL, baseline, 50)

        _open_numeric_table(app, bench, 40_000, pruning="none", max_leaves=5_000)
        label = "Pan or zoom frame, 9,999 nodes"
        yield Comparison(label, _measure_frame_time(app), "127 nodes", frame_seconds, max_ratio=2)

        _open_numeric_table(app, bench, 60_000, pruning="none")
        app.session.update_display_options("Levels", visible_level_count=None)
        label = "Pruning-slider step, 10,000 nodes, folded as it opens"
        yield Comparison(label, _measure_slider_step(app, 5_000), "127 nodes", step_seconds, max_ratio=2)

        _open_numeric_table(app, bench, 100_000)
        app.session.update_display_options("Sideways", visible_level_count=None, direction="right")
        label = "Pruning-slider step, the default tree as bars, 100,000 rows"
        yield Comparison(label, _measure_slider_step(app, 10), "127 nodes", step_seconds)


def _measure_panel_latency(app, panel, action):
    """Return the seconds from calling `action` until both the tree and `panel` are repainted."""
    loop = QEventLoop()
    tree_seconds = _measure_paint_latency(app, action)
    start = time.perf_counter()
    while app.window.jobs.has_running_job(JobKind.BUILD_CHART, JobKind.LIST_SEGMENTS):
        loop.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    panel.repaint()
    return tree_seconds + time.perf_counter() - start


def _measure_page_switch(app, page):
    """Return the seconds from switching to `page` until the window is repainted."""
    app.wait_until_idle()
    start = time.perf_counter()
    app.view_manager.show_page(page)
    app.window.repaint()
    return time.perf_counter() - start


@register_case("following")
def measure_panel_updates(bench):
    """Compare a change of tree size with and without a docked panel, and with a switch of page."""
    with open_window(bench.directory) as app:
        _open_numeric_table(app, bench, bench.scale_row_count(100_000))
        steps = [partial(app.get_setting_field("size").setValue, size) for size in (9, 10, 11, 12, 11, 10) * 3]
        baseline = median(_measure_paint_latency(app, step) for step in steps)
        for name, view_id in (("the decision boundary", "decision boundary"), ("the rules", "segments")):
            app.view_manager.dock_view(VIEWS[view_id])
            panel = app.get_panel(view_id)
            seconds = median(_measure_panel_latency(app, panel, step) for step in steps)
            label = f"A step of size with {name} docked, 100,000 rows"
            yield Comparison(label, seconds, "the tree's own frame", baseline, max_ratio=2)
        app.view_manager.dock_view(None)
        for page in Page:
            app.open_page(page)
        rounds = [[_measure_page_switch(app, page) for page in Page] for _ in range(5)]
        seconds, page = max(zip(map(median, zip(*rounds, strict=True)), (page.value for page in Page), strict=True))
        label = f"Returning to the slowest page ({page}), 100,000 rows"
        yield Comparison(label, seconds, "the tree's own frame", baseline, max_ratio=2)


@register_case("starting")
def measure_startup(bench):
    """Compare the startup time with the import time of the libraries."""

    def measure_script(*arguments):
        """Return the seconds from the start of the process to each timestamp that it prints."""
        start = time.time()
        environment = os.environ | {"QT_QPA_PLATFORM": "offscreen", "DTVIEWER_STATE": str(bench.directory / "state")}
        process = subprocess.run([sys.executable, "-c", *arguments], env=environment, capture_output=True, check=True)
        return [float(line) - start for line in process.stdout.split()]

    table_path = SAMPLES_DIRECTORY / "weather.csv"
    runs = [measure_script(_STARTUP_SCRIPT, table_path) + measure_script(_IMPORT_SCRIPT) for _ in range(7)]
    show_seconds, paint_seconds, core_import_seconds, import_seconds = map(min, zip(*runs, strict=True))
    imports_label = "importing its libraries"
    core_imports_label = "importing only Qt, pandas, networkx and matplotlib"
    yield Comparison("Start to weather tree painted", paint_seconds, imports_label, import_seconds, max_ratio=1.2)
    yield Comparison("The same", paint_seconds, core_imports_label, core_import_seconds)
    yield Comparison("Start to the window", show_seconds, imports_label, import_seconds)


def _compare_stall(label, milliseconds):
    return Comparison(f"Longest stall: {label}", milliseconds, "the aim", 100, max_ratio=1, unit="ms")


@register_case("stalls")
def measure_stalls(bench):
    """Measure the load time of a large table, and how long each action on it blocks the event loop."""
    row_count = bench.scale_row_count(1_000_000)
    large_path, medium_path = (
        ensure_csv(create_mixed_frame(count), bench.directory / f"missing-{count}.csv")
        for count in (row_count, row_count // 10)
    )
    with open_window(bench.directory) as app:

        def measure_action(label, function, *arguments, **options):
            return _compare_stall(label, measure_longest_stall(app, partial(function, *arguments, **options)))

        app.open_sample("penguins")
        start = time.perf_counter()
        preview_seconds = _measure_paint_latency(app, lambda: app.drop_file(large_path, wait=False))
        wait_until(lambda: app.session.final_model)
        total_seconds = time.perf_counter() - start
        app.wait_until_idle()
        baseline = bench.measure_seconds(lambda: pd.read_csv(large_path))
        label = f"Drop to the tree's top levels, {row_count:,} × 21"
        yield Comparison(label, preview_seconds, "only pandas.read_csv", baseline)
        yield Comparison("Drop to the validated tree", total_seconds, "only pandas.read_csv", baseline)

        app.open_sample("penguins")
        yield measure_action(f"loading and validating {row_count:,} rows", app.drop_file, large_path, wait=False)
        yield measure_action("a rebuild of those", app.set_setting, "criterion", "Information gain", wait=False)
        yield measure_action("selecting a node", app.selection.select_node, 1)
        yield measure_action("sorting", app.table_pane.sort_by_column, 0)
        yield measure_action("selecting every row", app.table_pane.view.selectAll)

        app.drop_file(medium_path)
        label = f"a forest on {row_count // 10:,} rows"
        yield measure_action(label, app.set_setting, "ensemble", "Random forest", wait=False)
        for content_name, file_name in (
            (WHOLE_TREE, "tree.png"),
            (WHOLE_TREE, "tree.pptx"),
            (GROWTH_LECTURE, "steps.pdf"),
        ):
            exportable = app.build_exportable(content_name)
            path = bench.directory / file_name
            yield measure_action(f"exporting {file_name}", app.exporter._write_file, exportable, PageSetup(), path)

    environment = os.environ | {"DTVIEWER_CACHE": str(bench.directory / "cache")}  # an empty kernel cache
    command = [sys.executable, "-c", _FIRST_COMPILE_SCRIPT, medium_path, bench.directory]
    process = subprocess.run(command, env=environment, capture_output=True, check=True)
    yield _compare_stall("the first compile", float(process.stdout))
