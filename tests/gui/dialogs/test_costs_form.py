"""Misclassification costs and the positive class."""

import pytest

from dtviewer.gui.dialogs.costs_form import CostsForm


@pytest.mark.slow
def test_positive_class_and_costs_are_set_and_reverted(buyers_app):
    buyers_app.set_setting("positive", "No")
    assert buyers_app.open_view("segments").caption.text().startswith("Overall 93% buys = No")
    buyers_app.trigger_command("settings")
    buyers_app.click_widget(buyers_app.get_setting_field("costs"))
    form = buyers_app.window.findChild(CostsForm)
    for text in ("dear", "0", "12"):
        assert form.isVisible()
        form.cost_edits["Yes"].setText(text)
        form.submitted.emit()
        buyers_app.wait_until_idle()
    assert "Mean cost" in buyers_app.summary_text
    assert 1 in buyers_app.fitted_model.tree.predictions
    buyers_app.trigger_command("undo")
    assert "AUC" in buyers_app.summary_text
    buyers_app.set_setting("target", "x3")
    assert buyers_app.session.document.config["positive"] is None
