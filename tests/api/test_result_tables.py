"""The decile table, KS, calibration, profit and the rules' extra columns, against scikit-learn, scipy and pandas."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp
from sklearn import metrics
from sklearn.calibration import calibration_curve

import dtviewer
from dtviewer.cli import main
from tests.helpers.loans import create_loans_frame

TRAINING_FRAME = create_loans_frame(0)
TEST_FRAME = create_loans_frame(1)
IS_POSITIVE = (TEST_FRAME["default"] == "yes").to_numpy()


@pytest.fixture(scope="module")
def model():
    return dtviewer.fit(TRAINING_FRAME, "default", ignore=["amount"], pruning="none", max_depth=4)


@pytest.fixture(scope="module")
def probabilities(model):
    return model.predict_proba(TEST_FRAME)["yes"]


def test_validation_deciles_cover_every_row(model):
    table = model.compute_gains_table()
    assert table["rows"].tolist() == [60] * 10
    assert table["positives"].sum() == pytest.approx((TRAINING_FRAME["default"] == "yes").sum())
    assert table["captured"].is_monotonic_increasing
    assert table["captured"].iloc[-1] == 1
    assert table["lift"].mean() == pytest.approx(1)
    assert table["lift"].iloc[0] > 2


def test_deciles_share_tied_rows_evenly(model, probabilities):
    leaf_rates = pd.Series(IS_POSITIVE).groupby(probabilities).transform("mean")
    expected = leaf_rates[probabilities.sort_values(ascending=False).index].to_numpy().reshape(5, -1).mean(axis=1)
    assert model.test(TEST_FRAME).compute_gains_table(bins=5)["rate"].to_numpy() == pytest.approx(expected)


def test_weights_count_as_repeated_rows():
    counts = np.arange(len(TEST_FRAME)) % 3 + 1
    model = dtviewer.fit(TRAINING_FRAME.assign(count=counts), "default", weight="count", max_depth=2)
    model = model.with_payoff("amount", 2000)
    weighted = model.test(TEST_FRAME.assign(count=counts))
    repeated = model.test(TEST_FRAME.loc[TEST_FRAME.index.repeat(counts)])
    pd.testing.assert_frame_equal(weighted.compute_gains_table(), repeated.compute_gains_table())
    pd.testing.assert_frame_equal(weighted.compute_profit_curve(), repeated.compute_profit_curve())


def test_numeric_deciles_share_the_total_and_ignore_differences_between_folds():
    table = dtviewer.fit(TRAINING_FRAME, "amount", max_depth=0).compute_gains_table()
    assert table["total"].sum() == pytest.approx(TRAINING_FRAME["amount"].sum())
    assert table["lift"].to_numpy() == pytest.approx(1)


def test_target_with_negative_values_has_no_lift():
    table = dtviewer.fit(TRAINING_FRAME, "score", max_depth=1).compute_gains_table(bins=2)
    assert table["rate"].is_monotonic_decreasing
    assert table[["lift", "captured"]].isna().all(axis=None)


@pytest.mark.parametrize("bins", [0, 2.5, True, 10**9])
def test_invalid_bin_count_is_refused(model, bins):
    with pytest.raises(dtviewer.Error, match="bins must be an integer"):
        model.compute_gains_table(bins)


def test_scores_match_scipy_and_scikit_learn(model, probabilities):
    result = model.test(TEST_FRAME)
    scores = result.compute_score_table()
    assert list(scores.columns) == ["training", "validation", "test", "baseline"]
    assert result.ks == pytest.approx(ks_2samp(probabilities[IS_POSITIVE], probabilities[~IS_POSITIVE]).statistic)
    assert scores.loc["auc", "test"] == pytest.approx(metrics.roc_auc_score(IS_POSITIVE, probabilities))
    assert scores.loc["f1", "test"] == pytest.approx(metrics.f1_score(IS_POSITIVE, model.predict(TEST_FRAME) == "yes"))
    assert scores.loc["ks", "validation"] == model.ks
    assert scores.loc["accuracy", "training"] == pytest.approx(model.training_score)


def test_calibration_matches_scikit_learn(model, probabilities):
    scale = probabilities.max()
    expected_rates, scaled_probabilities = calibration_curve(IS_POSITIVE, probabilities / scale, n_bins=10)
    table = model.test(TEST_FRAME).compute_calibration_table()
    assert table["rate"].to_numpy() == pytest.approx(expected_rates)
    assert table["probability"].to_numpy() == pytest.approx(scale * scaled_probabilities)


@pytest.mark.parametrize("scenario", ["campaign", "credit"])
def test_each_threshold_earns_its_profit(model, scenario):
    amounts = TEST_FRAME["amount"].to_numpy()
    curve = model.with_payoff("10%*amount", "0.04 * amount", scenario).test(TEST_FRAME).compute_profit_curve()
    assert curve.loc[curve["best"], "profit"].item() == curve["profit"].max()
    for point in curve.dropna().itertuples():
        is_predicted = model.with_decision_threshold(point.threshold).predict(TEST_FRAME) == "yes"
        if scenario == "campaign":
            profits = (0.1 * amounts * IS_POSITIVE - 0.04 * amounts)[is_predicted]
        else:
            profits = np.where(IS_POSITIVE, -0.04 * amounts, 0.1 * amounts)[~is_predicted]
        assert point.rows == len(profits)
        assert point.profit == pytest.approx(profits.sum())


def test_best_validation_profit_agrees_with_the_confusion_matrix(model):
    best_point = model.with_payoff(50, 8).compute_profit_curve().query("best").iloc[0]
    selected_counts = model.with_decision_threshold(best_point["threshold"]).compute_confusion_matrix()["predicted yes"]
    assert best_point["profit"] == 50 * selected_counts["yes"] - 8 * selected_counts.sum()


def test_profit_needs_its_column_in_the_test_table(model):
    with pytest.raises(dtviewer.Error, match="no column named “amount”"):
        model.with_payoff("amount", 1).test(TEST_FRAME.drop(columns="amount")).compute_profit_curve()


@pytest.mark.parametrize("value", ["grade", "2*nothing", float("nan"), "inf", None])
def test_invalid_amount_is_refused(model, value):
    with pytest.raises(dtviewer.Error):
        model.with_payoff(value, 1)


def test_rules_summarise_an_ignored_column_without_its_missing_values():
    frame = TRAINING_FRAME.assign(amount=TRAINING_FRAME["amount"].mask(TRAINING_FRAME.index % 5 == 0))
    model = dtviewer.fit(frame, "default", ignore=["amount"], max_depth=2)
    segments = model.segments(mean="amount", total=["amount"]).set_index("node")
    expected = frame.groupby(model.apply(frame))["amount"].agg(["mean", "sum"]).loc[segments.index]
    assert segments[["mean_amount", "total_amount"]].to_numpy() == pytest.approx(expected.to_numpy())
    assert segments["captured"].iloc[-1] == 1


def test_fractional_rows_keep_the_total():
    frame = TRAINING_FRAME.assign(score=TRAINING_FRAME["score"].mask(TRAINING_FRAME.index % 5 == 0))
    segments = dtviewer.fit(frame, "default", algorithm="c45").segments(total="amount")
    assert segments["total_amount"].sum() == pytest.approx(frame["amount"].sum())


def test_measures_are_saved(model, tmp_path):
    measured_model = model.with_summaries(total="amount").with_payoff("0.1*amount", 900, "credit")
    measured_model.save(tmp_path / "model.dtree")
    loaded_model = dtviewer.load(tmp_path / "model.dtree")
    assert "total_amount" in loaded_model.segments()
    pd.testing.assert_frame_equal(loaded_model.compute_profit_curve(), measured_model.compute_profit_curve())


def test_export_command_takes_measures_and_a_test_file(model, tmp_path):
    model.save(tmp_path / "model.dtree")
    TEST_FRAME.to_csv(tmp_path / "test.csv", index=False)
    words = [
        "export",
        str(tmp_path / "model.dtree"),
        "--test",
        str(tmp_path / "test.csv"),
        "-o",
        str(tmp_path / "o.csv"),
    ]
    assert main([*words, "--content", "profit", "--payoff", "credit", "0.1*amount", "amount"]) == 0
    expected = model.with_payoff("0.1*amount", "amount", "credit").test(TEST_FRAME).compute_profit_curve()
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "o.csv"), expected, check_dtype=False)
    assert main([*words, "--content", "segments", "--mean", "amount"]) == 0
    assert {"mean_amount", "test_rate"} <= set(pd.read_csv(tmp_path / "o.csv"))
