"""Every kind of imported model, with every kind of table: each method and export is true of it, or is refused."""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest

from dtviewer.errors import Error, ImportedModelError
from dtviewer.export.contents import EXPORT_CONTENTS, WHOLE_TREE
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.progress import Progress
from dtviewer.text.diagnostics.score_summary import summarize_scores
from dtviewer.text.imported_node_text import format_imported_node_details
from dtviewer.text.split_reason import explain_split
from tests.helpers.imported_states import (
    KINDS,
    NO_TABLE,
    OTHER_TABLE,
    STATES,
    TRAINING_TABLE,
    UNLABELLED_TABLE,
    import_in_state,
    make_table,
)
from tests.helpers.scene_builders import build_all_pages
from tests.helpers.scene_checks import join_page_texts

# Claims that need held-out rows or a model that was grown here, and the text of an undefined number.
FALSE_CLAIM_PATTERN = re.compile(
    r"validat|held.out|out-of-bag|unseen|significant|beats|chance|bootstrap|pruned|\bnan\b", re.IGNORECASE
)
LABELLED_STATES = (TRAINING_TABLE, OTHER_TABLE)
GROWN_CONTENT_IDS = ("lecture", "models", "pruning", "forest", "boosting", "worksheet", "key")
# The contents that need no table, rows alone, and the target as well.
MODEL_CONTENT_IDS = ("model", "segments", "impurity-importance")
ROW_CONTENT_IDS = ("shap", "waterfall", "dependence")
TARGET_CONTENT_IDS = ("scores", "importance", "regions")
# A report is slow to build, so each kind has one for a single state.
REPORT_CASES = [(kind, STATES[index % len(STATES)]) for index, kind in enumerate(KINDS)]


def build_text(model, content_id):
    pages = build_all_pages(EXPORT_CONTENTS[content_id].build(model._create_context(), Progress()))
    return " ".join([join_page_texts(pages), *(note for page in pages for note in page.speaker_notes)])


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("kind", KINDS)
def test_texts_make_no_false_claim(kind, state):
    model = import_in_state(kind, state)
    fitted_model = model._fitted_model
    summary = summarize_scores(fitted_model, model._evaluation, Progress())
    texts = [repr(model), model.to_text(), *model.notes, *summary.remarks, summary.description]
    texts += [build_text(model, content_id) for content_id in ("tree", "segments")]
    for node in (0, len(fitted_model.tree) - 1):
        texts += format_imported_node_details(fitted_model, node)
    if state in LABELLED_STATES:
        texts.append(explain_split(compute_node_split_scores(fitted_model, 0, Progress())))
        assert "trained the model" in summary.remarks[0]
    assert FALSE_CLAIM_PATTERN.findall(" ".join(texts)) == []
    assert (model.score is not None) == (state in LABELLED_STATES)
    assert model.oob_score is None
    assert model.agreement == {}


@pytest.mark.parametrize("state", [NO_TABLE, UNLABELLED_TABLE, OTHER_TABLE])
@pytest.mark.parametrize("kind", ["tree", "forest", "log_boosting"])
def test_contents_are_built_if_the_table_allows_them(kind, state):
    model = import_in_state(kind, state)
    available_ids = list(MODEL_CONTENT_IDS)
    if state != NO_TABLE:
        available_ids += ROW_CONTENT_IDS
    if state == OTHER_TABLE:
        available_ids += TARGET_CONTENT_IDS
    for content_id in available_ids:
        assert FALSE_CLAIM_PATTERN.findall(build_text(model, content_id)) == [], content_id
    for content_id in {*ROW_CONTENT_IDS, *TARGET_CONTENT_IDS} - {*available_ids, "importance"}:
        with pytest.raises(Error, match="needs a table"):
            build_text(model, content_id)


@pytest.mark.parametrize("content_id", ["confusion", "roc", "ks", "calibration", "gains", "deciles"])
def test_score_charts_name_their_rows(content_id):
    assert "80 rows that may have trained the model" in build_text(import_in_state("tree", OTHER_TABLE), content_id)
    with pytest.raises(Error, match="needs a table"):
        build_text(import_in_state("tree", UNLABELLED_TABLE), content_id)


@pytest.mark.parametrize(("kind", "state"), REPORT_CASES)
def test_report_makes_no_false_claim(kind, state):
    text = build_text(import_in_state(kind, state), "report")
    assert "was imported" in text
    assert FALSE_CLAIM_PATTERN.findall(text) == []


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("kind", ["tree", "forest", "binary_boosting"])
def test_whatever_grows_a_model_is_refused(kind, state, tmp_path):
    model = import_in_state(kind, state)
    content_ids = (*GROWN_CONTENT_IDS, "boosting-error") if kind == "binary_boosting" else GROWN_CONTENT_IDS
    for content_id in content_ids:
        with pytest.raises(ImportedModelError):
            build_text(model, content_id)
    with pytest.raises(ImportedModelError):
        model.compare_models()
    with pytest.raises(ImportedModelError):
        model.homework(tmp_path)


@pytest.mark.parametrize("kind", KINDS)
def test_score_of_test_rows_needs_no_table(kind):
    result = import_in_state(kind, NO_TABLE).test(make_table(kind, OTHER_TABLE))
    assert result.score == pytest.approx(import_in_state(kind, OTHER_TABLE).score)
    assert "80 test-file rows that may have trained the model" in result.summary
    assert FALSE_CLAIM_PATTERN.findall(" ".join([result.to_text(), *result.notes])) == []
    assert list(result.compute_score_table()) == ["test", "baseline"]


@pytest.mark.parametrize("style", ["counts", "predictions"])
@pytest.mark.parametrize(
    ("kind", "absent_pattern"),
    [
        ("weighted_tree", r"\d rows|of rows"),
        ("adaboost", r"\d rows|of rows"),
        ("cover_boosting", r"\d rows|of rows|±|residual|variance"),
        ("tree_without_variances", r"±|variance|deviation"),
        ("tree_without_weights", r"rows|weight|Gini|overall"),
    ],
)
def test_cards_show_only_what_the_source_has(kind, absent_pattern, style):
    context = import_in_state(kind, NO_TABLE)._create_context()
    details = ("counts", "shares", "impurity", "score")
    context = replace(context, display_options=replace(context.display_options, style=style, details=details))
    text = join_page_texts(build_all_pages(WHOLE_TREE.build(context, Progress())))
    assert re.findall(absent_pattern, text) == []


@pytest.mark.parametrize("kind", ["tree", "regression_tree", "multiclass_boosting"])
def test_gain_panel_scores_or_refuses_every_node(kind):
    model = import_in_state(kind, OTHER_TABLE)._fitted_model
    explanations = []
    for node in range(len(model.tree)):
        with suppress(Error):
            explanations.append(explain_split(compute_node_split_scores(model, node, Progress())))
    assert len(explanations) > len(model.tree) / 2
    assert all("imported tree" in explanation for explanation in explanations)


def test_shap_values_of_log_link_sum_to_the_logarithm():
    model = import_in_state("log_boosting", NO_TABLE)
    table = make_table("log_boosting", OTHER_TABLE)
    shap_values = model.compute_shap_values(table)
    outputs = shap_values.sum(axis="columns") + shap_values.attrs["base_value"]
    np.testing.assert_allclose(np.exp(outputs), model.predict(table))
