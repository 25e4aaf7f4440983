"""The charts of partial dependence."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.cli import main
from dtviewer.errors import Error
from dtviewer.model.explanation import partial_dependence
from dtviewer.model.explanation.input_column import InputColumn
from dtviewer.model.explanation.partial_dependence import compute_partial_dependence, resolve_curve_class
from dtviewer.scene.charts.dependence_chart import build_dependence_chart, build_dependence_overview
from dtviewer.scene.charts.dependence_marks import RowCurve
from dtviewer.scene.pages.page_setup import PageSetup
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame, load_sample_frame
from tests.helpers.scene_builders import build_all_pages
from tests.helpers.scene_checks import assert_valid_layout, join_page_texts


def compute_dependence(frame, name, **settings):
    model = fit_frame(frame, **settings)
    input_column = InputColumn.from_name(model, frame, name)
    return compute_partial_dependence(input_column, resolve_curve_class(model), NULL_PROGRESS)


def create_step_frame(values):
    """Return `values` as x, with a price of 10 in the first 100 rows and of 30 in the others."""
    return pd.DataFrame({"x": values, "price": np.where(np.arange(len(values)) < 100, 10.0, 30.0)})


def test_step_lies_at_threshold_and_title_names_both_ranges():
    dependence = compute_dependence(create_step_frame(np.arange(400)), "x")
    [step_index] = np.flatnonzero(np.diff(dependence.means))
    assert dependence.compute_step_positions()[step_index] == 99.5
    title = build_dependence_chart(dependence).title
    assert title == "The prediction of price averages 30 with x set to 100 or more, against 10 with 99 or less"


def test_individual_curve_passes_through_its_own_prediction():
    frame = create_random_frame(0, class_count=0)
    dependence = compute_dependence(frame, "count", ensemble="forest", trees=3)
    rows = dependence.curve_rows
    grid_indices = np.searchsorted(dependence.grid, frame["count"].iloc[rows])  # a missing value sorts last
    expected = dependence.input_column.model.predict(frame.iloc[rows], NULL_PROGRESS)
    np.testing.assert_allclose(dependence.curves[np.arange(len(rows)), grid_indices], expected)


def test_caption_states_samples_and_omitted_values(monkeypatch):
    monkeypatch.setattr(partial_dependence, "_ROUTED_ROW_BUDGET", 0)
    monkeypatch.setattr(partial_dependence, "_MIN_AVERAGED_ROW_COUNT", 300)
    caption = build_dependence_chart(compute_dependence(create_step_frame([*range(399), 10**6]), "x")).caption
    assert "a sample of 300 of the 400 training rows" in caption
    assert "a sample of 50 rows" in caption
    assert "extreme values are off the axis" in caption


@pytest.mark.parametrize(
    ("values", "expected_text"),
    [
        (pd.date_range("2020-01-01", periods=400), "2020-07"),
        (pd.date_range("2020-01-01", periods=400, freq="h"), "2020-01-"),
        (pd.date_range("2020-01-01", periods=400, freq="s"), "00:0"),
        (pd.to_timedelta(np.arange(400), unit="s"), "0:02:00"),
        (np.where(np.arange(400) < 100, np.nan, np.arange(400) * 1e7), "(missing)"),
        (np.where(np.arange(400) < 100, np.nan, 5.0), "(missing)"),
        (np.full(400, np.nan), "does not use"),
        ([f"a rather long name of the branch in town {index % 40}" for index in range(400)], "most frequent of 40"),
    ],
)
def test_each_kind_of_column_fits_a_slide(values, expected_text):
    dependence = compute_dependence(create_step_frame(values), "x")
    curve = RowCurve(0, dependence.curve_predictor.compute_curves(np.array([0]), NULL_PROGRESS)[0])
    pages = build_all_pages(build_dependence_chart(dependence, curve))
    assert_valid_layout(pages[0])
    assert expected_text in join_page_texts(pages)


@pytest.mark.parametrize("shape", ["16:9", "4:3"])
@pytest.mark.parametrize("class_count", [0, 2, 3])
def test_overview_fits_a_slide(class_count, shape):
    frame = create_random_frame(0, row_count=200, class_count=class_count)
    model = fit_frame(frame, ensemble="forest", trees=3)
    chart = build_dependence_overview(model, frame, list(frame)[:4], resolve_curve_class(model), NULL_PROGRESS)
    assert_valid_layout(build_all_pages(chart, PageSetup(shape))[0])
    assert chart.build_frame(NULL_PROGRESS)["attribute"].unique().tolist() == list(frame)[:4]


def test_command_writes_the_numbers_of_named_column_and_class(tmp_path):
    frame = load_sample_frame("penguins")
    model = dtviewer.fit(frame, "species")
    name = model.compute_importance().index[0]
    model.save(tmp_path / "model.dtree")
    options = ["--content", "dependence", "--column", name, "--class-name", "Gentoo"]
    assert main(["export", str(tmp_path / "model.dtree"), "-o", str(tmp_path / "curve.csv"), *options]) == 0
    table = pd.read_csv(tmp_path / "curve.csv")
    expected = model.compute_partial_dependence(name, table["value"], "Gentoo")
    np.testing.assert_allclose(table[expected.name], expected)


def test_tree_without_split_is_refused(tmp_path):
    model = dtviewer.fit(pd.DataFrame({"x": list("abab"), "y": list("aabb")}), "y", min_split=10)
    with pytest.raises(Error, match="has no split"):
        model.export(tmp_path / "curve.png", content="dependence")
