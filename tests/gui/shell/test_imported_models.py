"""The window with an imported model: with no table, with a table that lacks the target, and with a labelled one."""

import logging

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from dtviewer.data.source_table import ColumnType, Role
from dtviewer.gui.common.commands import Command
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.shell.workspace_factory import WORKSPACE_COMMANDS
from dtviewer.gui.views.view import Page
from dtviewer.model.evaluation.evaluation import ValidationMethod
from dtviewer.progress import Progress
from tests.helpers.gui_actions import find_visible_dialog, submit_form, trigger_column_action
from tests.helpers.loan_models import INPUT_NAMES, create_loan_frame, write_loan_table

# These replace the model or are tested separately, or they change only the notation.
SKIPPED_MENUS = (
    MenuGroup.HISTORY,
    MenuGroup.PAGES,
    MenuGroup.DECIMALS,
    MenuGroup.GAIN_NOTATION,
    MenuGroup.COUNT_NOTATION,
)
SKIPPED_COMMAND_IDS = ("regrow", "present", "choose target")


@pytest.fixture
def open_model(app, model_paths, tmp_path):
    """Return a function that opens a model in `app`, with a table that satisfies exactly `requirement`."""

    def open_model(name="tree.skops", requirement=Requirement.TARGET):
        table_paths = {
            Requirement.NONE: [],
            Requirement.ROWS: [write_loan_table(tmp_path, INPUT_NAMES, "inputs.csv")],
            Requirement.TARGET: [write_loan_table(tmp_path)],
        }
        app.drop_file(model_paths[name], *table_paths[requirement])
        assert app.session.satisfies(requirement)
        assert not app.session.satisfies(Requirement(requirement + 1))

    return open_model


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "requirement"),
    [
        ("tree.skops", Requirement.NONE),
        ("xgboost.json", Requirement.NONE),
        ("forest.skops", Requirement.ROWS),
        ("tree.skops", Requirement.TARGET),
        ("lightgbm.txt", Requirement.TARGET),
    ],
)
def test_every_available_page_view_and_command_works(app, open_model, caplog, name, requirement):
    open_model(name, requirement)
    errors = []
    app.window.jobs.failed.connect(errors.append)
    assert app.canvas.get_tooltip_at(app.canvas.map_to_scene(app.get_node_position(0).toPointF()))
    app.selection.select_node(1)
    for page in Page:
        app.window.commands.actions[f"go to {page.value}"].trigger()
        app.wait_until_idle()
        assert app.main_view.get_page(app.view_manager.current_page).list_panes()
    app.selection.trace_sample(app.get_panel("predict").form.encode_values(app.fitted_model))
    for view in list(app.view_manager.applicable_views):
        app.view_manager.show_view(view)
        app.wait_until_idle()
        panel = app.get_panel(view.id)
        assert panel.isVisible(), view.id
        lacks_figure = {
            "predict": app.fitted_model.is_regression,
            "segments": app.fitted_model.ensemble is not None,
            "profit": True,  # until a payoff is entered
        }
        if not lacks_figure.get(view.id):
            assert panel.create_export_factory()(Progress()), view.id

    for command in WORKSPACE_COMMANDS:
        if isinstance(command, Command) and command.menu not in SKIPPED_MENUS and command.id not in SKIPPED_COMMAND_IDS:
            action = app.window.commands.actions[command.id]
            assert command.requirement <= requirement or not action.isEnabled(), command.id
            if action.isEnabled():
                action.trigger()
                app.wait_until_idle()
            for dialog in app.window.findChildren(QDialog):
                dialog.reject()
    app.view_manager.show_page(Page.TREE)
    app.trigger_command("present")
    for key in (Qt.Key.Key_Right, Qt.Key.Key_H, Qt.Key.Key_R, Qt.Key.Key_S, Qt.Key.Key_T, Qt.Key.Key_Plus):
        QTest.keyClick(app.canvas, key)
        app.wait_until_idle()
    assert app.tree_controller.current_step is None
    assert app.fitted_model.model_import
    assert not errors
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_model_without_a_table_describes_its_nodes_and_predicts_typed_values(app, open_model):
    open_model(requirement=Requirement.NONE)
    assert not app.table_pane.isVisible()
    assert "240 rows" in app.tree_page.node_details.details_label.text()
    assert "DecisionTreeClassifier" in app.main_view.toolbar.source_label.text()
    assert not app.get_setting_field("algorithm").isVisible()
    panel = app.open_view("predict")
    QTest.keyClicks(panel.form.fields["income"], "89")
    app.wait_until_idle()
    assert "yes" in panel.prediction_label.text()


def test_table_without_a_target_is_filtered_to_the_selected_node(app, open_model):
    open_model(requirement=Requirement.ROWS)
    app.selection.select_node(1)
    app.wait_until_idle()
    assert app.table_pane.model.rowCount() == app.fitted_model.tree.get_weight(1)


def test_gain_panel_scores_the_rows_of_the_table_even_at_a_node_that_none_reach(app, model_paths, tmp_path):
    frame = create_loan_frame()
    frame[frame["income"] > 55].to_csv(tmp_path / "rich.csv", index=False)
    app.drop_file(model_paths["tree.skops"], tmp_path / "rich.csv")
    errors = []
    app.window.jobs.failed.connect(errors.append)
    assert not app.gain_panel.split_button.isVisible()
    row_counts = []
    for node in range(len(app.fitted_model.tree)):
        app.selection.select_node(node)
        app.wait_until_idle()
        row_counts.append(app.table_pane.model.rowCount())
        assert app.gain_panel.explanation_label.text()
    assert 0 in row_counts
    assert not errors


def test_target_can_be_chosen_and_removed_after_renaming_an_input(app, open_model):
    open_model()
    trigger_column_action(app, "income", "Rename…")
    form = find_visible_dialog(app)
    form.name_edit.setText("salary")
    submit_form(app, form)
    target_box = app.main_view.toolbar.target_box
    assert [target_box.itemText(index) for index in range(target_box.count())] == [
        "None",
        "insured",
        "amount",
        "repaid",
    ]
    columns = app.session.document.columns

    app.set_setting("target", "None")
    assert app.tree_page.node_details.requirement_state.button.text() == "Choose the target…"
    app.set_setting("target", "amount")
    assert "the model's classes" in app.notice_texts[0]
    assert target_box.currentText() == "None"
    app.set_setting("target", "insured")
    assert app.fitted_model.training.dataset.target.name == "insured"
    assert app.session.document.columns == columns


def test_edits_that_the_trees_cannot_follow_are_refused(app, open_model):
    open_model()
    document = app.session.document
    edits = {
        "role cannot change": lambda: app.column_actions.assign_role(["income"], Role.IGNORED),
        "cannot be removed": lambda: app.column_actions.remove_columns(["income"]),
        "cannot be converted": lambda: app.column_actions.set_column_type(["age"], ColumnType.CATEGORY),
        "Regrow it first": lambda: app.session.update_settings("Depth", max_depth=1),
    }
    for message, apply_edit in edits.items():
        apply_edit()
        app.wait_until_idle()
        assert message in app.notice_texts[0]
        assert app.session.document is document
    menu = app.table_pane.create_column_menu(0)
    enabled_texts = [action.text().replace("&", "") for action in menu.actions() if action.isEnabled()]
    assert list(filter(None, enabled_texts)) == ["Display name…", "Filter…", "Rename…", "Sort"]


def test_class_settings_cell_edits_and_filters_keep_the_model(app, open_model):
    open_model()
    app.trigger_command("settings")
    fields = app.main_view.settings_form.fields
    assert {name for name, field in fields.items() if field.isVisible()} == {"positive", "decision_threshold"}
    app.set_setting("positive", "no")
    app.edit_cell(0, 0, "11")
    app.selection.select_node(1)
    app.trigger_command("keep node")
    assert app.fitted_model.model_import
    assert app.fitted_model.target.labels[app.fitted_model.positive_class] == "no"
    assert app.fitted_model.table_values[0, 0] == 11
    assert app.fitted_model.training.dataset.sample_count < len(create_loan_frame())


def test_regrowing_pins_the_imported_model_as_one_undo_step_and_prefers_neither(app, open_model):
    open_model()
    document = app.session.document
    app.click_widget(app.main_view.toolbar.buttons["regrow"])
    assert app.view_manager.current_page is Page.COMPARE
    assert app.fitted_model.model_import is None
    assert app.get_setting_field("algorithm").isVisible()
    comparison = app.comparison_state.current_comparison
    assert not any(cell.is_better for row in comparison.score_rows for cell in row.cells)
    app.trigger_command("swap pinned")
    assert app.fitted_model.model_import
    app.trigger_command("undo")
    app.trigger_command("undo")
    assert app.session.document is document
    assert app.main_view.get_page(Page.COMPARE).requirement_state.isVisible()


@pytest.mark.parametrize("requirement", [Requirement.NONE, Requirement.ROWS])
def test_input_is_given_a_display_name_without_a_target(app, open_model, requirement):
    open_model(requirement=requirement)
    app.column_actions.prompt_values("job")
    app.wait_until_idle()
    form = find_visible_dialog(app)
    form.display_name_edit.setText("Occupation")
    submit_form(app, form)
    assert "Occupation" in [column.display_name for column in app.fitted_model.attributes]


def test_test_file_scores_the_imported_model(app, open_model, dialog_stub, tmp_path):
    open_model("lightgbm.txt")
    dialog_stub.open_path = tmp_path / "test.csv"
    create_loan_frame().head(90).to_csv(dialog_stub.open_path, index=False)
    app.click_widget(app.open_view("validation").test_file_button)
    assert app.fitted_model.model_import
    assert app.evaluation_state.evaluation.method is ValidationMethod.TEST_FILE
