"""The playground's charts are legible at any size, and their figures are consistent."""

import re

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.source_table import SourceTable
from dtviewer.data.synthetic import MOONS, NOISY_CURVE, SampleSpec, create_default_spec
from dtviewer.document.document import DisplayOptions, Document
from dtviewer.model.config import ModelConfig
from dtviewer.model.playground.depth_errors import build_comparison_config, compute_depth_errors
from dtviewer.model.playground.resampling import grow_resampled_trees
from dtviewer.progress import Progress
from dtviewer.scene.charts.grid_cells import find_grid_borders
from dtviewer.scene.charts.playground.depth_error_chart import build_depth_error_chart
from dtviewer.scene.charts.playground.overlay_chart import build_overlay_chart
from dtviewer.scene.charts.playground.plane_chart import build_plane_chart
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.theme import THEMES
from tests.helpers.playground import fit_document, fit_sample
from tests.helpers.scene_checks import assert_valid_layout, list_scene_texts


def build_charts(model, sample_spec):
    resampled_trees = grow_resampled_trees(model, sample_spec, Progress())
    depth_errors = compute_depth_errors(resampled_trees.sample, build_comparison_config(model), Progress())
    return [
        build_plane_chart(model, sample_spec, DisplayOptions(), Progress()),
        build_overlay_chart(resampled_trees, DisplayOptions(), Progress()),
        build_depth_error_chart(depth_errors, 3),
    ]


def assert_valid_charts(charts):
    for chart in charts:
        for size in ((330, 220), (440, 400)):
            assert_valid_layout(chart.draw(size, THEMES["dark"]))
        (page,) = chart.build_pages(PageSetup(theme="greyscale"), multi_page=False, progress=Progress())
        assert_valid_layout(page)


@pytest.mark.parametrize("settings", [{}, {"ensemble": "forest", "trees": 5}], ids=str)
@pytest.mark.parametrize("problem", [MOONS, NOISY_CURVE], ids=lambda problem: problem.id)
def test_generated_charts_are_legible(problem, settings):
    sample_spec = SampleSpec(problem, 40, 0.2)
    charts = build_charts(fit_sample(sample_spec, **settings), sample_spec)
    assert_valid_charts(charts)
    assert "fresh points" in charts[-1].caption


@pytest.mark.parametrize("is_regression", [False, True])
def test_ordinary_table_with_missing_values_is_validated(is_regression):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"income": random.normal(5e4, 1e4, 30), "age": random.uniform(20, 70, 30)})
    frame.loc[:3, "age"] = np.nan
    config = ModelConfig("income").with_changes(cv_folds=2)
    if not is_regression:
        frame["plan"] = pd.Categorical(random.choice(["basic", "family", "premium"], 30))
        config = config.with_changes(target="plan", algorithm="c45")
    charts = build_charts(fit_document(Document(SourceTable("customers", frame), config)), None)
    assert_valid_charts(charts)
    plane_chart, overlay_chart, error_chart = charts
    assert "missing value" in plane_chart.caption
    assert "bootstrap" in overlay_chart.caption
    assert "2-fold cross-validation" in error_chart.caption
    assert "tree_validation" in error_chart.build_frame(Progress())


def test_printed_decomposition_adds_up():
    sample_spec = create_default_spec(NOISY_CURVE)
    resampled_trees = grow_resampled_trees(fit_sample(sample_spec, 2), sample_spec, Progress())
    scene = build_overlay_chart(resampled_trees, DisplayOptions(), Progress()).draw((600, 400), THEMES["light"])
    (line,) = (text for text in list_scene_texts(scene) if text.startswith("Bias²"))
    *terms, total = map(float, re.findall(r"\d\.\d+", line))
    assert terms == pytest.approx(resampled_trees.decompose_error(Progress()), abs=5e-4)
    assert sum(terms) == pytest.approx(total)


def test_find_grid_borders_merges_adjacent_cells():
    codes = np.array([[1, 1, 0], [0, 0, 0]])
    assert find_grid_borders(codes, np.arange(4.0), np.arange(3.0)).tolist() == [[0, 1, 2, 1], [2, 0, 2, 1]]
