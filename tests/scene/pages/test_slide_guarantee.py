"""For seeded random trees with special labels, nothing on a page overlaps, is clipped or is too small."""

import os
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.edits import TableEdits
from dtviewer.document.document import NODE_DETAIL_LABELS, DisplayOptions
from dtviewer.export.contents import EXPORT_CONTENTS
from dtviewer.export.context import ExportContext
from dtviewer.export.exporting import build_export_pages
from dtviewer.model.config import ModelConfig
from dtviewer.model.evaluation.model_evaluation import compute_validation_curve, evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.decision_boundary import choose_default_plane
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.model.kernels.codes import THRESHOLD
from dtviewer.scene.charts.criteria_chart import build_criteria_chart
from dtviewer.scene.charts.error_charts import build_pruning_chart
from dtviewer.scene.charts.evaluation_charts import build_evaluation_chart
from dtviewer.scene.charts.split_score_charts import build_threshold_chart
from dtviewer.scene.pages.comparison import TreeComparison
from dtviewer.scene.pages.page_setup import PAGE_SIZES, PageSetup
from dtviewer.scene.pages.report import Report
from dtviewer.scene.pages.report_sections import ReportSections
from dtviewer.scene.pages.tree_slides import MAX_PAGES, TreeSlides
from dtviewer.scene.theme import THEMES
from dtviewer.scene.tree.expansion import resolve_expanded_branches
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.orientation import create_oriented_view
from dtviewer.scene.tree.tree_scene import TreeView
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from dtviewer.teaching.lectures.growth_lecture import GrowthLecture
from dtviewer.text.diagnostics.notes import collect_warnings
from dtviewer.text.diagnostics.slide_text import build_slide_text
from dtviewer.text.model_comparison import CURRENT_ROLE, PINNED_ROLE, ComparisonInput, compare_models
from tests.helpers.models import NULL_PROGRESS
from tests.helpers.scene_builders import build_all_pages
from tests.helpers.scene_checks import assert_valid_layout, find_boxes

pytestmark = pytest.mark.slow

LABELS = [
    *("a", "yes", "Sunny", "customer_satisfaction_score_2023", "W" * 70, "a very long answer " * 9, "two\nlines"),
    *(
        "天気",
        "晴れのち曇り時々雨ところにより雷を伴う",
        "مرحبا بالعالم",
        "שלום",
        "$5-$10",
        "$10%_$20%",
        "<b>A&B",
        "é\u0301x",
    ),
]
VIEWPORT_SIZE = (900, 500)


def generate_labels(rng, label_count):
    """Return `label_count` random labels, which a numeric suffix makes distinct."""
    label_indices = rng.integers(len(LABELS), size=label_count)
    return [f"{LABELS[label_index]}{suffix or ''}" for suffix, label_index in enumerate(label_indices)]


def generate_column(rng, row_count):
    """Return a numeric or categorical column, which may have missing values."""
    if rng.random() < 0.4:
        values = pd.Series(rng.normal(size=row_count) * 10.0 ** rng.integers(-7, 9))
    else:
        labels = generate_labels(rng, rng.choice([2, 3, 7, 40]))
        values = pd.Series(rng.choice(labels, row_count))
    return values.mask(rng.random(row_count) < rng.choice([0, 0.1]))


def generate_case(seed):
    """Return a random fit pipeline, its model, display options and a page setup."""
    rng = np.random.default_rng(seed)
    row_count = rng.choice([6, 25, 150])
    column_names = generate_labels(rng, rng.integers(2, 7))
    frame = pd.DataFrame({name: generate_column(rng, row_count) for name in column_names})
    config = ModelConfig(column_names[-1]).with_changes(
        algorithm=str(rng.choice(["id3", "c45", "cart"])), pruning=rng.choice([None, "none", "none"])
    )
    display_options = DisplayOptions(
        direction=rng.choice([None, "down", "right"]),
        details=tuple(name for name in NODE_DETAIL_LABELS if rng.random() < 0.5),
        shows_pruned_nodes=rng.random() < 0.3,
        style=rng.choice([None, "answers", "answers", "counts"]),
    )
    setup = PageSetup(str(rng.choice(list(PAGE_SIZES))), min_font=int(rng.choice([10, 14, 14, 14, 18, 24])))
    pipeline = FitPipeline(frame)
    return pipeline, pipeline.fit(config, NULL_PROGRESS), display_options, setup


def list_seeds(first_seed, default_count):
    """Return consecutive seeds. The environment variable SEEDS overrides `default_count`."""
    return range(first_seed, first_seed + int(os.environ.get("SEEDS", default_count)))


def assert_valid_pdf_pages(exportable, setup):
    for page in build_export_pages(exportable, setup, ".pdf", NULL_PROGRESS):
        assert_valid_layout(page, setup.min_font)


@pytest.mark.parametrize("seed", list_seeds(0, 60))
def test_expanded_tree_has_valid_layout(seed):
    _, model, display_options, _ = generate_case(seed)
    provider = NodeContentProvider(model, replace(display_options, visible_level_count=999), THEMES["light"])
    view = TreeView(provider, NodeRef(0), is_horizontal=False)
    view = create_oriented_view(view, VIEWPORT_SIZE, is_horizontal=display_options.direction == "right")
    tree_scene = view.build_tree_scene(resolve_expanded_branches(view, {}), VIEWPORT_SIZE)
    assert all(tree_scene.has_node(NodeRef(node)) for node in range(len(model.tree)))
    assert_valid_layout(tree_scene.scene)


@pytest.mark.parametrize("seed", list_seeds(0, 60))
def test_tree_slides_have_valid_layout(seed):
    pipeline, model, display_options, setup = generate_case(seed)
    slide_text = build_slide_text(model, evaluate_model(pipeline, model, NULL_PROGRESS))
    pages = build_all_pages(TreeSlides(model, display_options, slide_text), setup)
    tree_pages = [page for page in pages if find_boxes(page, "card")]
    assert 1 <= len(tree_pages) <= MAX_PAGES
    for page in pages:
        if setup.shape != "tight":
            assert (page.width, page.height) == pytest.approx(PAGE_SIZES[setup.shape])
        assert_valid_layout(page, setup.min_font)


@pytest.mark.parametrize("seed", list_seeds(0, 30))
def test_deck_connectors_pass_under_no_card(seed):
    _, model, display_options, setup = generate_case(seed)
    slides = TreeSlides(model, display_options, build_slide_text(model, None))
    for page in build_export_pages(slides, setup, ".pptx", NULL_PROGRESS):
        assert_valid_layout(page, setup.min_font)


@pytest.mark.parametrize("seed", list_seeds(1000, 24))
def test_lecture_report_comparison_and_charts_have_valid_layout(seed):
    pipeline, model, display_options, setup = generate_case(seed)
    tree = model.tree
    criterion = model.training.resolved_config.criterion
    evaluation = evaluate_model(pipeline, model, NULL_PROGRESS)
    scores = compute_node_scores(model, 0, NULL_PROGRESS)
    stump = pipeline.fit(model.training.config.with_changes(max_depth=1), NULL_PROGRESS)
    comparison_inputs = [
        ComparisonInput(stump, evaluate_model(pipeline, stump, NULL_PROGRESS), TableEdits(), PINNED_ROLE),
        ComparisonInput(model, evaluation, TableEdits(), CURRENT_ROLE),
    ]
    slide_text = build_slide_text(model, evaluation)
    validation_curve = compute_validation_curve(pipeline, model, NULL_PROGRESS)
    exportables = [
        GrowthLecture(model, display_options, slide_text),
        Report(
            TreeSlides(model, display_options, slide_text, unstable_nodes={0}),
            ReportSections(model, evaluation, partial(collect_warnings, model, evaluation, None)),
        ),
        TreeComparison(compare_models(comparison_inputs, NULL_PROGRESS), display_options),
        build_criteria_chart(scores, "At the root", 4),
        build_evaluation_chart(evaluation),
        build_pruning_chart(validation_curve, tree.leaf_count, None, is_regression=tree.is_regression, caption=""),
    ]
    splits = [candidate.splits.get(criterion) for candidate in scores.candidates]
    for split in filter(None, splits):
        derivation = derive_split_score(scores, split, criterion, 4, NULL_PROGRESS)
        exportables.append(build_derivation_chart(derivation, ""))
        if split.split_type == THRESHOLD:
            chart = build_threshold_chart(
                scores, split.attribute, split.thresholds[0], NULL_PROGRESS, display_options=display_options, caption=""
            )
            exportables.append(chart)
    for exportable in exportables:
        assert_valid_pdf_pages(exportable, setup)


@pytest.mark.parametrize("seed", list_seeds(2000, 12))
def test_teaching_content_has_valid_layout(seed):
    pipeline, model, display_options, setup = generate_case(seed)
    contents = [] if choose_default_plane(model) is None else ["regions"]
    contents += ["pruning", "forest", "boosting"]
    if not model.tree.is_regression:
        contents.append("impurity")
    if model.uses_lesson_presentation and len(model.tree.target.labels) <= 8:
        contents += ["worksheet", "key"]
    for content in contents:
        context = ExportContext(pipeline, model, display_options)
        assert_valid_pdf_pages(EXPORT_CONTENTS[content].build(context, NULL_PROGRESS), setup)


@pytest.mark.parametrize("seed", list_seeds(3000, 12))
def test_ensemble_slide_and_report_have_valid_layout(seed):
    pipeline, tree_model, display_options, setup = generate_case(seed)
    ensemble = ("forest", "boosting")[seed % 2]
    config = ModelConfig(tree_model.target.name).with_changes(ensemble=ensemble, trees=5)
    context = ExportContext(pipeline, pipeline.fit(config, NULL_PROGRESS), display_options)
    for content in ("model", "report"):
        assert_valid_pdf_pages(EXPORT_CONTENTS[content].build(context, NULL_PROGRESS), setup)
