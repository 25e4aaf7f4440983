"""Opening another program's model with and without its table, and keeping it when the table changes."""

import pickle

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from dtviewer.gui.common.requirement import Requirement
from tests.helpers.gui_driver import write_csv
from tests.helpers.loan_models import INPUT_NAMES, create_loan_frame, write_loan_table


@pytest.fixture
def tree_path(model_paths):
    return model_paths["tree.skops"]


def assert_shows_scored_model(app):
    assert app.fitted_model.model_import
    assert app.session.document.config.target == "repaid"
    assert app.evaluation_state.evaluation
    assert not any("changed on disk" in text for text in app.notice_texts)


@pytest.mark.parametrize("step", [1, -1])
def test_model_and_table_in_one_drop_open_together(app, tree_path, tmp_path, step):
    paths = [tree_path, write_loan_table(tmp_path)]
    app.drop_file(*paths[::step])
    assert_shows_scored_model(app)
    assert set(app.window.preferences.recent_files) == set(paths)


def test_model_joins_the_open_table_as_one_undo_step(app, tree_path, tmp_path):
    app.drop_file(write_loan_table(tmp_path))
    app.trigger_command("hide answer")
    grown_document = app.session.document
    app.drop_file(tree_path)
    assert_shows_scored_model(app)
    assert app.tree_controller.current_step is None
    app.trigger_command("undo")
    assert app.session.document is grown_document
    assert app.session.satisfies(Requirement.GROWN_MODEL)


def test_model_opens_alone_through_the_guard_if_the_table_does_not_suit_it(app, dialog_stub, tree_path):
    app.open_sample("weather")
    app.edit_cell(0, 0, "Rain")
    dialog_stub.response = QMessageBox.StandardButton.Cancel
    app.drop_file(tree_path)
    assert app.session.document.config.imported_model is None
    dialog_stub.response = QMessageBox.StandardButton.Discard
    app.drop_file(tree_path)
    assert app.session.document.row_count == 0
    assert any("without the table" in text and "income" in text for text in app.notice_texts)


def test_table_joins_a_model_without_rows_and_keeps_the_names_given_to_it(app, dialog_stub, tree_path, tmp_path):
    app.drop_file(tree_path)
    document = app.session.document
    app.session.apply_change(document.set_pipeline(document.pipeline.rename_column("income", "salary")), "Rename")
    app.session.update_settings("Threshold", decision_threshold=0.8)
    dialog_stub.open_path = write_loan_table(tmp_path)
    app.wait_until_idle()
    app.click_widget(app.tree_page.node_details.requirement_state.button)
    assert_shows_scored_model(app)
    assert "salary" in app.session.document.columns
    assert app.session.document.config["decision_threshold"] == 0.8
    app.trigger_command("undo")
    assert not app.session.satisfies(Requirement.ROWS)


def test_unsuitable_table_is_named_and_can_be_opened_without_the_model(app, tree_path, tmp_path):
    app.drop_file(tree_path)
    document = app.session.document
    app.drop_file(write_loan_table(tmp_path, ["age", "job", "repaid"]))
    assert app.session.document is document
    assert "no column named “income”" in app.notice_texts[0]
    app.click_notice_action("Open without the model")
    assert app.session.document.config.imported_model is None


def test_reloading_replacing_and_pasting_keep_the_model(app, dialog_stub, tree_path, tmp_path):
    table_path = write_loan_table(tmp_path)
    app.drop_file(tree_path, table_path)
    frame = create_loan_frame()
    frame.head(200).to_csv(table_path, index=False)
    app.trigger_command("reload")
    assert_shows_scored_model(app)
    assert app.session.document.row_count == 200

    dialog_stub.open_path = write_loan_table(tmp_path, INPUT_NAMES, "inputs.csv")
    app.trigger_command("replace")
    assert app.fitted_model.model_import
    assert not app.session.satisfies(Requirement.TARGET)

    QApplication.clipboard().setText(frame.head(100).to_csv(sep="\t", index=False))
    app.trigger_command("paste")
    assert_shows_scored_model(app)
    assert sorted(app.session.document.columns) == sorted(frame.columns)


def test_column_that_only_has_the_position_of_an_input_does_not_replace_it(app, dialog_stub, tree_path, tmp_path):
    app.drop_file(tree_path, write_loan_table(tmp_path))
    document = app.session.document
    dialog_stub.open_path = tmp_path / "debts.csv"
    create_loan_frame().rename(columns={"income": "debt"}).to_csv(dialog_stub.open_path, index=False)
    app.trigger_command("replace")
    assert app.session.document is document
    assert "no column named “income”" in app.notice_texts[0]


def test_model_with_text_for_a_numeric_input_is_not_joined(app, tree_path, tmp_path):
    app.drop_file(tree_path)
    app.drop_file(write_csv(tmp_path, "income,age,job,repaid / low,30,fixed,yes / high,40,student,no"))
    assert app.session.document.row_count == 0
    assert "income" in app.notice_texts[0]


def test_code_that_opens_a_pickle_can_be_copied(app, tmp_path):
    path = tmp_path / "model.pkl"
    path.write_bytes(pickle.dumps({}))
    app.drop_file(path)
    app.click_notice_action("Copy the code")
    code = QApplication.clipboard().text()
    assert code.startswith("import dtviewer")
    assert repr(str(path)) in code


def test_model_without_a_table_is_saved_and_reopened(open_window, dialog_stub, tree_path, tmp_path):
    app = open_window()
    app.drop_file(tree_path)
    app.trigger_command("direction right")
    titles = app.get_card_titles()
    dialog_stub.save_path = tmp_path / "tree.dtree"
    app.trigger_command("save")
    other_app = open_window()
    other_app.drop_file(dialog_stub.save_path)
    assert other_app.get_card_titles() == titles
    assert not other_app.session.satisfies(Requirement.ROWS)
