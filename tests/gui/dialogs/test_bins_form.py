"""Binning a numeric column."""

import pytest

from tests.helpers.gui_actions import (
    assert_change_is_undoable_and_saved,
    get_column_caption,
    submit_form,
    trigger_column_action,
)


@pytest.mark.slow
def test_log_transformed_target_is_binned(sizes_app, dialog_stub, tmp_path):
    trigger_column_action(sizes_app, "cost", "Logarithm")
    assert get_column_caption(sizes_app, "cost") == "log"
    trigger_column_action(sizes_app, "cost", "Target")
    form = trigger_column_action(sizes_app, "cost", "Bin…")
    assert form.thresholds_edit.text().split() == ["10", "20"]
    form.thresholds_edit.setText("500")
    submit_form(sizes_app, form)
    assert "one bin" in form.error_label.text()
    form.thresholds_edit.setText("25, 5")
    item = form.preview_list.topLevelItem(1)
    assert (item.text(0), item.text(1)) == ("over 5 to 25", "20")
    submit_form(sizes_app, form)
    assert sizes_app.fitted_model.tree.target.labels == ("up to 5", "over 5 to 25", "over 25")
    assert_change_is_undoable_and_saved(sizes_app, dialog_stub, tmp_path)
