"""An ensemble that is not bagged works everywhere, given one module and one registration."""

import subprocess
import sys

import numpy as np
import pytest

import dtviewer
from dtviewer.model.evaluation.evaluation import ValidationMethod
from dtviewer.model.evaluation.folds import ValidationScheme, create_folds
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from tests.helpers.depth_ensemble import DEPTHS, register_depth_ensemble
from tests.helpers.models import NULL_PROGRESS, create_config, create_random_frame, fit_and_evaluate, fit_frame

FRAME = create_random_frame(0, 200, class_count=2)


@pytest.fixture(autouse=True)
def _registered_ensemble():
    with register_depth_ensemble():
        yield


def predict_mean_of_depths(training_frame, frame):
    """Return the mean of the estimates for `frame` of separately fitted trees."""
    trees = [
        fit_frame(training_frame, selection="adjusted", pruning="none", algorithm="cart", max_depth=depth)
        for depth in DEPTHS
    ]
    return np.mean([tree.predict_estimates(frame, NULL_PROGRESS) for tree in trees], axis=0)


def test_registered_ensemble_predicts_with_all_members():
    model = dtviewer.fit(FRAME, "y", ensemble="depths")
    assert model.predict_proba(FRAME).to_numpy() == pytest.approx(predict_mean_of_depths(FRAME, FRAME))
    assert repr(model).startswith("<dtviewer.Model: Depth average of 3 CART trees")
    assert model.oob_score is None


def test_settings_of_other_ensembles_do_not_apply():
    resolved_config = fit_frame(FRAME, ensemble="depths", features=1).training.resolved_config
    assert not any(map(resolved_config.is_applicable, ("trees", "sample", "vote", "features")))
    assert resolved_config.features == 5
    assert resolved_config.min_split == 2


def test_ensemble_is_cross_validated_on_the_folds_of_a_tree():
    frame = create_random_frame(0, 200, class_count=0)
    model, evaluation = fit_and_evaluate(frame, ensemble="depths")
    _, tree_evaluation = fit_and_evaluate(frame)
    assert evaluation.method is ValidationMethod.CROSS_VALIDATION
    assert evaluation.rows.tolist() == tree_evaluation.rows.tolist()
    _, rows = create_folds(model.training.dataset, ValidationScheme(seed=0)).splits[0]
    expected = predict_mean_of_depths(frame.drop(rows), frame.loc[rows])[:, 0]
    assert evaluation.y_pred[: len(rows)] == pytest.approx(expected)


def test_ensemble_with_time_column_is_scored_on_latest_rows():
    _, evaluation = fit_and_evaluate(FRAME.assign(day=np.arange(200))[["day", *FRAME]], ensemble="depths", time="day")
    assert evaluation.method is ValidationMethod.TIME_SPLIT
    assert evaluation.rows.tolist() == list(range(160, 200))


def test_change_of_displayed_member_reuses_evaluation():
    pipeline = FitPipeline(FRAME)
    config = create_config(FRAME, ensemble="depths")
    first_model = pipeline.fit(config, NULL_PROGRESS)
    last_model = pipeline.fit(config, NULL_PROGRESS, member_index=99)
    assert (last_model.member_index, last_model.tree.depth) == (2, 3)
    assert evaluate_model(pipeline, first_model, NULL_PROGRESS) is evaluate_model(pipeline, last_model, NULL_PROGRESS)


def test_ensemble_is_saved_and_reopened(tmp_path):
    model = dtviewer.fit(FRAME, "y", ensemble="depths")
    model.save(tmp_path / "depths.dtree")
    reopened = dtviewer.load(tmp_path / "depths.dtree")
    assert reopened.predict_proba(FRAME).equals(model.predict_proba(FRAME))
    assert reopened.score == model.score


def test_slide_text_uses_registered_noun_and_verb(tmp_path):
    model = dtviewer.fit(FRAME, "y", ensemble="depths")
    model.export(tmp_path / "tree.dot")
    text = (tmp_path / "tree.dot").read_text(encoding="utf-8")
    assert "Tree 1 of the 3 trees that predict y" in text
    assert "The whole average" in text


@pytest.mark.slow
@pytest.mark.parametrize("content", ["tree", "report", "regions", "pruning", "forest"])
def test_ensemble_is_exported(tmp_path, content):
    dtviewer.fit(FRAME, "y", ensemble="depths", trees=5).export(tmp_path / "out.pdf", content=content)
    assert (tmp_path / "out.pdf").read_bytes().startswith(b"%PDF")


def test_settings_import_no_ensemble_or_numpy():
    program = (
        "import sys, dtviewer.model.settings; print({'numpy', 'dtviewer.model.ensembles.forest'} & {*sys.modules})"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout.strip() == "set()"
