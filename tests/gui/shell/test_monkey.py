"""Random actions, fired while jobs run. DTVIEWER_MONKEY=5000 makes a long run."""

import gc
import os
import random
import time
from dataclasses import replace
from itertools import cycle

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, QPoint, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QCheckBox,
    QColorDialog,
    QComboBox,
    QDialog,
    QLineEdit,
    QListView,
    QMessageBox,
    QPushButton,
    QSlider,
    QSpinBox,
    QTableView,
    QToolButton,
    QWidget,
)
from shiboken6 import isValid

from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.scene_view import SceneView
from dtviewer.gui.dialogs.export_dialog import ExportDialog
from dtviewer.gui.dialogs.form import FormDialog
from dtviewer.gui.views.view import Page
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.settings import ROLE_SETTINGS, SETTINGS
from dtviewer.model.tree.serialize import serialize_tree
from dtviewer.progress import Progress
from dtviewer.sample_datasets import list_sample_datasets
from dtviewer.text.labels.condition_text import format_edge_label
from tests.helpers.edit_tracker import EditTracker
from tests.helpers.gui_driver import LEFT_BUTTON, wait_until, write_csv
from tests.helpers.loan_models import INPUT_NAMES, write_loan_table

ACTION_COUNT = int(os.environ.get("DTVIEWER_MONKEY", 250))
EXCLUDED_COMMANDS = {"quit", "about", "manual", "lesson", "dark", "larger text", "search commands"}
SUBMENU_IDS = {"recent", "levels", "find", "colours", "split"}
BOOSTED_ENSEMBLES = ("boosting", "adaboost")
StandardButton = QMessageBox.StandardButton


def is_menu_button(button):
    """Return whether a click on `button` would block in a menu's event loop."""
    return isinstance(button, (QToolButton, QPushButton)) and button.menu() is not None


class Monkey:
    """Performs random user actions in several windows."""

    def __init__(self, apps, dialog_stub, directory, seed, edit_tracker):
        self.apps = apps
        self.app = apps[0]
        self.dialog_stub = dialog_stub
        self.directory = directory
        self.random = random.Random(seed)
        self.edit_tracker = edit_tracker
        self.typed_count = 0
        self.has_reached_boosting = False
        self.visited_pages = set()
        self.page_cycle = cycle(Page)
        dialog_stub.handle_message_box = self.choose_response
        edge_case_path = write_csv(
            directory,
            "when,code,$x$,y / 2024-01-05,a,1,<b> / 2024-02-20,,2,<b> / ,b,,q / 2024-03-25,b,9, / 2024-04-28,c,9,q",
        )
        self.input_paths = [
            *(sample.path for sample in list_sample_datasets()),
            edge_case_path,
            write_csv(directory, "", "empty.csv"),
        ]

    def choose_response(self, message_box):
        responses = [
            response
            for response in StandardButton
            if response.value.bit_count() == 1 and message_box.standardButtons() & response
        ]
        response = self.random.choice(responses)
        self.edit_tracker.record_dialog_response(message_box, response)
        print(message_box.text(), response.name)
        return response

    def perform_action(self):
        if self.random.random() < 0.15:
            self.app = self.random.choice(self.apps)
        self.dialog_stub.save_path = self.directory / f"out{self.random.randrange(3)}"
        self.dialog_stub.open_path = self.random.choice(self.input_paths)
        action_weights = {
            self.drop_file: 2,
            self.change_setting: 8,
            self.go_through_rounds: 4,
            self.trigger_command: 12,
            self.click_canvas: 6,
            self.edit_table: 6,
            self.click_panels: 10,
            self.visit_page: 6,
            self.type_in_cell: 10,
            self.save_project: 5,
            self.reopen_project: 3,
            self.cancel_jobs: 2,
            self.cancel_close: 1,
        }
        action = self.random.choices(list(action_weights), list(action_weights.values()))[0]
        print(self.apps.index(self.app), action.__name__, self.typed_count)  # shown if the test fails
        action()
        deadline = time.monotonic() + self.random.choice([0, 0, 0.005, 0.06])
        wait_until(lambda: time.monotonic() >= deadline)
        self.edit_tracker.assert_no_lost_edits()
        self.close_dialogs()

    def close_dialogs(self):
        """Submit some of the open dialogs with random input, and reject the rest."""
        for dialog in [dialog for app in self.apps for dialog in app.window.findChildren(QDialog)]:
            if not isValid(dialog):
                continue
            if isinstance(dialog, ExportDialog) and dialog.isVisible() and self.random.random() < 0.5:
                dialog.format_box.setCurrentIndex(self.random.randrange(dialog.format_box.count()))
                dialog.content_box.setCurrentIndex(self.random.randrange(dialog.content_box.count()))
                dialog.export_button.click()
            if isinstance(dialog, FormDialog) and dialog.isVisible() and self.random.random() < 0.8:
                self.fill_form(dialog)
            if isValid(dialog):
                dialog.reject()

    def fill_form(self, form):
        for combo_box in form.findChildren(QComboBox):
            combo_box.setCurrentIndex(self.random.randrange(combo_box.count()))
        for field in form.findChildren(QLineEdit):
            field.setText(self.random.choice([field.text(), "3", "40", "<b>"]))
        for checkbox in form.findChildren(QCheckBox):
            checkbox.setChecked(self.random.random() < 0.7)
        for spin_box in form.findChildren(QSpinBox):
            spin_box.setValue(self.random.randrange(3))
        form.submitted.emit()
        wait_until(lambda: not any(app.window.jobs.has_running_job(JobKind.EDIT_COLUMNS) for app in self.apps))

    def drop_file(self):
        self.app.drop_file(self.random.choice([*self.input_paths, *self.directory.glob("*.dtree")]), wait=False)

    def type_in_cell(self):
        """Type a unique, traceable text into a random cell. The editor stays open with probability 0.5."""
        self.show_table()
        app = self.app
        model = self.app.table_pane.model
        app.table_pane.view.commit_editor()
        if model.rowCount() and app.session.satisfies(Requirement.ROWS):
            row = self.random.randrange(model.rowCount())
            column = self.random.randrange(model.columnCount())
            document = app.session.document
            if document.table_state.get_input_type(document.pipeline.get_id(model.column_names[column])).is_duration:
                return  # the text would be rewritten as a duration, and so could not be traced
            self.typed_count += 1
            text = (
                f"{3000 + self.typed_count}-01-02"
                if model.get_column_type(column) == "date"
                else str(3000 + self.typed_count)
            )
            self._discard_expected_edit(row, column)
            app.type_in_cell(row, column, text + self.random.choice(["", "\t"]))
            self.edit_tracker.expected_edits.add(text)

    def _discard_expected_edit(self, row, column):
        cell = int(self.app.table_pane.model.row_indices[row]), self.app.table_pane.model.column_names[column]
        self.edit_tracker.expected_edits.discard(self.app.session.document.edits.cells.get(cell))

    def save_project(self):
        self.app.trigger_command(self.random.choice(["save", "save", "save as"]), wait=False)

    def reopen_project(self):
        if projects := sorted(self.directory.glob("*.dtree")):
            self.app.drop_file(self.random.choice(projects), wait=False)

    def cancel_jobs(self):
        self.app.trigger_command("cancel", wait=False)

    def change_setting(self):
        name = self.random.choice(["target", *(name for name in SETTINGS if name not in ROLE_SETTINGS)])
        field = self.app.get_setting_field(name)
        if isinstance(field, QAbstractButton):
            field.click()
        elif isinstance(field, QComboBox):
            field.setCurrentIndex(self.random.randrange(field.count() or 1))
            field.activated.emit(field.currentIndex())
        elif isinstance(field, QSpinBox):
            field.setValue(self.random.randint(-1, 9))
        else:
            field.selectAll()
            QTest.keyClicks(field, self.random.choice(["0", "0.01", "0.3", "x", " "]) + "\r")

    def go_through_rounds(self):
        """Go to a random round and class, after switching to a short run of boosting if the model is not boosted."""
        round_state = self.app.tree_controller.round_state
        if round_state.displayed_round is None:
            ensemble = "boosting" if self.app.session.document.is_regression else self.random.choice(BOOSTED_ENSEMBLES)
            self.app.session.update_settings("Model", ensemble=ensemble, trees=6, pruning=None, alpha=None, size=None)
            self.app.table_pane.view.commit_editor()
            self.app.wait_until_idle()
        self.has_reached_boosting |= round_state.displayed_round is not None
        self.app.tree_pane.footer.round_controls.slider.setValue(self.random.randint(1, 6))
        round_state.show_next_class()

    def trigger_command(self):
        actions = self.app.window.commands.actions
        names = [
            name
            for name in actions
            if name not in EXCLUDED_COMMANDS | SUBMENU_IDS and not name.startswith(("sample", "text"))
        ]
        name = self.random.choice([*names, *["undo", "redo", "cancel"] * 3])
        print(name)
        actions[name].trigger()

    def click_canvas(self):
        canvas = self.app.canvas
        if canvas.tree_scene:
            point = canvas.map_from_scene(
                canvas.tree_scene.get_body_rect(self.random.choice(canvas.tree_scene.node_refs)).centre
            )
            canvas.get_tooltip_at(canvas.map_to_scene(point))
            self.random.choice([QTest.mouseClick, QTest.mouseDClick])(canvas, LEFT_BUTTON, pos=point.toPoint())
            QTest.keyClick(canvas, self.random.choice([Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Up]))

    def show_table(self):
        """Go to a page with the table, since a hidden table is stale and takes no input."""
        if self.app.presentation.is_presenting:
            self.app.trigger_command("present", wait=False)
        if not self.app.table_pane.isVisible():
            self.app.view_manager.show_page(self.random.choice([Page.TREE, Page.DATA]))

    def edit_table(self):
        self.show_table()
        table = self.app.table_pane
        model = self.app.table_pane.model
        table.view.commit_editor()  # the rows stay while an editor is open, and none may be left afterwards
        if model.rowCount() and self.app.session.satisfies(Requirement.ROWS):
            index = model.index(self.random.randrange(model.rowCount()), self.random.randrange(model.columnCount()))
            table.view.setCurrentIndex(index)
            if self.random.random() < 0.4:
                self._discard_expected_edit(index.row(), index.column())
                model.setData(index, self.random.choice(["", "3", "new", "2024-05-05"]))
            elif self.random.random() < 0.5:
                menu = table.create_column_menu(index.column())
                self.random.choice(menu.actions()).trigger()
                menu.deleteLater()

    def visit_page(self):
        self.app.main_view.page_rail.buttons[next(self.page_cycle)].click()
        self.visited_pages.add(self.app.view_manager.current_page)
        self.click_panels()

    def click_panels(self):
        """Click a chart or a list, move a slider and press a button, among those that the current page shows."""
        main_view = self.app.main_view
        widgets = [widget for widget in main_view.findChildren(QWidget) if widget.isVisible() and widget.isEnabled()]
        surfaces = [widget for widget in widgets if isinstance(widget, SceneView)]
        surfaces += [widget.viewport() for widget in widgets if isinstance(widget, (QTableView, QListView))]
        if surfaces:
            surface = self.random.choice(surfaces)
            point = QPoint(self.random.randrange(surface.width() + 1), self.random.randrange(surface.height() + 1))
            QTest.mouseClick(surface, LEFT_BUTTON, pos=point)
        if sliders := [widget for widget in widgets if isinstance(widget, QSlider)]:
            self.random.choice(sliders).setValue(self.random.randrange(5))
        buttons = [
            button
            for button in main_view.findChildren(QAbstractButton)
            if button.isVisible() and not is_menu_button(button) and not main_view.toolbar.isAncestorOf(button)
        ]
        if buttons:
            button = self.random.choice(buttons)
            print(button.text())
            button.click()

    def cancel_close(self):
        if (
            self.app.document_guard.has_unsaved_changes
            and not self.app.window.jobs.running_jobs
            and self.app.document_guard.is_idle
        ):
            self.dialog_stub.handle_message_box = lambda _: StandardButton.Cancel
            assert not self.app.window.close()
            self.dialog_stub.handle_message_box = self.choose_response

    def assert_matches_fresh_fit(self, app):
        app.table_pane.view.commit_editor()
        if app.presentation.is_presenting:
            app.trigger_command("present")
        app.open_page(Page.TREE)
        if app.session.satisfies(Requirement.ROWS):
            assert app.table_pane.model.frame.equals(app.session.document.prepare_frame())
        if app.fitted_model is None:
            assert app.session.error_message
            assert app.canvas.tree_scene is None
            return
        document = app.session.document
        expected_model = FitPipeline(document.prepare_frame()).fit(
            document.config, Progress(), document.display_options.member_index
        )
        assert serialize_tree(app.canvas.tree_scene.view.content_provider.tree, format_edge_label) == serialize_tree(
            expected_model.tree, format_edge_label
        )
        expected_options = document.display_options
        is_lesson = expected_model.uses_lesson_presentation
        is_stepping = app.tree_controller.current_step is not None
        if is_stepping and expected_options.can_merge_ranges(uses_lesson_presentation=is_lesson):
            expected_options = replace(expected_options, merges_ranges=False)  # each step shows one split
        assert app.canvas.tree_scene.view.content_provider.display_options == expected_options


@pytest.mark.slow
@pytest.mark.timeout(max(300, ACTION_COUNT))
@pytest.mark.parametrize("seed", [int(os.environ.get("DTVIEWER_MONKEY_SEED", 1))])
def test_random_actions_lose_no_edit_and_leave_no_error_or_stale_scene(
    open_window, dialog_stub, tmp_path, seed, monkeypatch
):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#336699"))  # a click on the legend opens it
    apps = open_window(), open_window()
    for app in apps:
        app.open_sample("penguins")
    monkey = Monkey(apps, dialog_stub, tmp_path, seed, EditTracker(apps, tmp_path, monkeypatch))
    for action_number in range(1, ACTION_COUNT + 1):
        monkey.perform_action()
        if action_number % 25 == 0:
            for app in apps:
                monkey.assert_matches_fresh_fit(app)
    assert monkey.visited_pages == set(Page)
    assert monkey.has_reached_boosting
    assert len(monkey.edit_tracker.saved_edits) > ACTION_COUNT / 50
    for app in apps:
        app.wait_until_idle()  # gc.get_objects breaks a tuple that a job is building
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert sum(isinstance(instance, FittedModel) for instance in gc.get_objects()) < 30 * len(apps)
    monkey.change_setting()  # the window closes with a job running


@pytest.mark.slow
@pytest.mark.timeout(max(300, ACTION_COUNT))
@pytest.mark.parametrize("seed", [int(os.environ.get("DTVIEWER_MONKEY_SEED", 1))])
def test_random_actions_on_imported_models_lose_no_edit_and_leave_no_error(
    app, dialog_stub, tmp_path, model_paths, seed, monkeypatch
):
    monkeypatch.setattr(QColorDialog, "getColor", lambda *_: QColor("#336699"))
    table_paths = [write_loan_table(tmp_path), write_loan_table(tmp_path, INPUT_NAMES, "inputs.csv")]
    app.drop_file(model_paths["tree.skops"])
    monkey = Monkey([app], dialog_stub, tmp_path, seed, EditTracker([app], tmp_path, monkeypatch))
    monkey.input_paths = [*table_paths, *model_paths.values()]
    for action_number in range(1, ACTION_COUNT // 3 + 1):
        monkey.perform_action()
        if action_number % 10 == 0:
            monkey.assert_matches_fresh_fit(app)
            monkey.drop_file()
