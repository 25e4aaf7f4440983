"""After any sequence of preprocessing actions, the window's tree, `predict` and the SQL agree on every row."""

import sqlite3
from contextlib import closing
from functools import partial

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QMessageBox

import dtviewer
from dtviewer.data.condition import Operator
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform
from dtviewer.document.edits.column_edits import remove_columns, rename_column
from dtviewer.document.edits.filters import apply_filters, parse_filter
from dtviewer.document.edits.value_edits import apply_transform, get_value_order
from dtviewer.errors import Error
from dtviewer.progress import Progress
from dtviewer.storage.project import save_project

ROW_COUNT = 150
ACTION_COUNT = 14
# Few names, so that a column often takes one that another has had.
COLUMN_NAMES = ("age", "income", "debt", "town", "member", "spare")


def create_source_frame(random):
    frame = pd.DataFrame(
        {
            "age": random.integers(18, 80, ROW_COUNT),
            "income": random.lognormal(3.5, 0.5, ROW_COUNT).round(2),
            "debt": random.uniform(1, 90, ROW_COUNT).round(1),
            "town": random.choice(["Bern", "Oslo", "Lima", "Pune"], ROW_COUNT),
            "member": random.choice(["Yes", "No"], ROW_COUNT),
        }
    )
    risk = frame["age"] - frame["income"] + frame["debt"] / 2 + 25 * frame["town"].isin(["Oslo", "Pune"])
    risk += 20 * frame["member"].eq("Yes")
    frame = frame.mask(random.random(frame.shape) < 0.05)
    return frame.assign(outcome=np.where(risk > risk.median(), "Bad", "Good"))


def reformat_frame(frame, random):
    """Return the same rows as another program might save them."""
    convert_case = [str.upper, str.lower, str][random.integers(3)]
    frame = frame.assign(
        town=frame["town"].map(convert_case, na_action="ignore"),
        member=frame["member"].map([{"Yes": "TRUE", "No": "FALSE"}, {"Yes": "1", "No": "0"}][random.integers(2)]),
        outcome=frame["outcome"].map(convert_case),
    )
    return frame.rename(columns=[str.upper, str.title, str][random.integers(3)])


class Scenario:
    """Applies random actions to the window."""

    def __init__(self, app, dialog_stub, directory, seed):
        self.app = app
        self.dialog_stub = dialog_stub
        self.directory = directory
        self.random = np.random.default_rng(seed)
        self.original_frame = create_source_frame(self.random)
        self.original_path = directory / "original.csv"
        self.original_frame.to_csv(self.original_path, index=False)
        self.source_path = self.original_path
        app.drop_file(self.original_path)
        app.session.update_settings("Settings", algorithm=["cart", "id3"][seed % 2], pruning="none", max_depth=4)
        app.wait_until_idle()

    def choose_item(self, items):
        return items[self.random.integers(len(items))]

    def choose_column(self, column_type=None):
        document = self.app.session.document
        names = [name for name in document.columns if name != document.config.target]
        return self.choose_item(
            [name for name in names if column_type in (None, document.get_column_type(name).base_type)] or names
        )

    def apply_edit(self, edit):
        try:
            edited_document = edit(self.app.session.document)
        except Error:  # the window would report the error and keep the document
            return
        self.app.session.apply_change(edited_document, "Change")
        self.app.wait_until_idle()

    def rename_random_column(self):
        free_names = [name for name in COLUMN_NAMES if name not in self.app.session.document.columns]
        self.apply_edit(partial(rename_column, name=self.choose_column(), new_name=self.choose_item(free_names)))

    def remove_random_column(self):
        self.apply_edit(partial(remove_columns, names=[self.choose_column()]))

    def bin_random_column(self):
        self.apply_edit(
            partial(
                apply_transform, name=self.choose_column(ColumnType.NUMBER), transform=Transform("bins", (30, 50.5))
            )
        )

    def toggle_logarithm(self):
        transform = self.choose_item([Transform("log"), Transform("log"), None])
        self.apply_edit(partial(apply_transform, name=self.choose_column(ColumnType.NUMBER), transform=transform))

    def add_random_filter(self):
        document = self.app.session.document
        name = self.choose_column()
        if document.get_column_type(name) is ColumnType.NUMBER:
            condition = parse_filter(document, name, Operator.GREATER, ["22"])
        else:
            condition = parse_filter(
                document, name, Operator.NOT_EQUAL, [self.choose_item(get_value_order(document, name).values)]
            )
        self.apply_edit(partial(apply_filters, filters=[*document.config.filters[-1:], condition]))

    def replace_data(self):
        training_rows = self.app.fitted_model.training.dataset.labelled_rows.tolist()
        self.source_path = self.directory / f"month-{self.random.integers(10**9)}.csv"
        reformat_frame(self.original_frame, self.random).to_csv(self.source_path, index=False)
        self.dialog_stub.open_path = self.source_path
        self.app.trigger_command("replace")
        assert self.app.fitted_model.training.dataset.labelled_rows.tolist() == training_rows

    def save_and_reopen(self):
        expected_nodes = self.list_window_nodes()
        self.dialog_stub.save_path = self.directory / "work.dtree"
        self.app.trigger_command("save")
        self.app.drop_file(self.dialog_stub.save_path)
        assert self.list_window_nodes() == expected_nodes

    def list_window_nodes(self):
        fitted_model = self.app.fitted_model
        return fitted_model.tree.predictor.find_terminal_nodes(
            fitted_model.training.dataset.values, np.arange(ROW_COUNT), Progress()
        ).tolist()

    def assert_predictions_agree(self):
        expected_nodes = self.list_window_nodes()
        tree = self.app.fitted_model.tree
        expected_classes = [tree.target.labels[int(code)] for code in tree.predictions[expected_nodes]]
        save_project(self.app.session.document, self.directory / "check.dtree", Progress())
        model = dtviewer.load(self.directory / "check.dtree")

        assert model.predict(dtviewer.read_table(self.original_path)).tolist() == expected_classes
        model.predict_file(self.original_path, self.directory / "predicted.csv", details=True)
        assert pd.read_csv(self.directory / "predicted.csv")["node"].tolist() == expected_nodes

        model.export(self.directory / "tree.sql", dialect="sqlite")
        with closing(sqlite3.connect(":memory:")) as connection:
            pd.read_csv(self.source_path).to_sql("data", connection, index=False)
            selected = pd.read_sql((self.directory / "tree.sql").read_text("utf-8"), connection)
        assert selected["node"].tolist() == expected_nodes
        assert selected["prediction"].tolist() == expected_classes


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_window_predict_and_sql_agree_after_random_actions(app, dialog_stub, tmp_path, seed):
    dialog_stub.response = QMessageBox.StandardButton.Yes
    scenario = Scenario(app, dialog_stub, tmp_path, seed)
    actions = [scenario.rename_random_column] * 3 + [
        scenario.remove_random_column,
        scenario.bin_random_column,
        scenario.toggle_logarithm,
        scenario.add_random_filter,
    ]
    actions += [scenario.replace_data, scenario.save_and_reopen]
    for _ in range(ACTION_COUNT):
        scenario.choose_item(actions)()
        scenario.assert_predictions_agree()
