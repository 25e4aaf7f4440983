"""The view of attribute importance."""

from dtviewer.model.inspection import importance
from tests.helpers.column_specs import create_members_frame
from tests.helpers.gui_driver import wait_until
from tests.helpers.scene_checks import list_scene_texts


def test_permutation_is_default_and_runs_only_while_visible(app, tmp_path, monkeypatch):
    measured_models = []
    compute_importance = importance.compute_permutation_importance

    def record_model(fit_pipeline, model, progress):
        measured_models.append(model)
        return compute_importance(fit_pipeline, model, progress)

    monkeypatch.setattr(importance, "compute_permutation_importance", record_model)
    create_members_frame().to_csv(tmp_path / "members.csv", index=False)
    app.drop_file(tmp_path / "members.csv")
    assert not measured_models

    panel = app.open_view("importance")
    assert list_scene_texts(panel.chart.scene)[0] == "Permutation importance"
    assert set(measured_models) == {app.fitted_model}

    panel.method_box.setCurrentText("By impurity")
    wait_until(lambda: not panel.is_chart_pending)
    assert list_scene_texts(panel.chart.scene)[0] == "Impurity importance"
