"""The table's cells are painted again when they change, and not for every new tree."""

import pytest
from PySide6.QtWidgets import QApplication

from dtviewer.data.source_table import Role
from dtviewer.gui.table.table_view import TableView


@pytest.fixture
def count_painted_cells(app, monkeypatch):
    """Return a function that applies a change to the penguins' document, and counts the cells painted after it."""
    app.open_sample("penguins")
    painted_indexes = []
    paint_cell = TableView.paint_cell

    def record_cell(view, painter, rect, index, state):
        painted_indexes.append(index)
        paint_cell(view, painter, rect, index, state)

    def count_painted_cells(change_document):
        app.wait_until_idle()
        QApplication.processEvents()
        painted_indexes.clear()
        app.session.apply_change(change_document(app.session.document), "Change")
        app.wait_until_idle()
        QApplication.processEvents()
        return len(painted_indexes)

    monkeypatch.setattr(TableView, "paint_cell", record_cell)
    return count_painted_cells


def test_pruning_leaves_the_cells_as_they_are(app):
    app.open_sample("penguins")
    table_model = app.window.workspace.table_pane.model
    cell_state = table_model.cell_state
    app.session.update_settings("Prune", size=3)
    app.wait_until_idle()
    assert app.session.fitted_model.tree.leaf_count == 3
    assert table_model.cell_state == cell_state


def test_each_change_to_the_cells_paints_them(count_painted_cells):
    assert count_painted_cells(lambda document: document.with_role(["year"], Role.IGNORED))
    assert count_painted_cells(lambda document: document.with_settings(excluded_rows=frozenset({0})))
    assert count_painted_cells(lambda document: document.with_cells({(1, "body_mass_g"): "3000"}))
    assert count_painted_cells(lambda document: document.with_target("island"))
