"""What is said of an imported model: its slide, its rules, its notes and its comparison with a regrown one."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import dtviewer
from dtviewer.errors import Error
from dtviewer.model.criteria import CONDITIONAL_IMPURITY
from dtviewer.model.evaluation.node_counts import has_training_rows
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.model.tree.surrogates import NodeSurrogates, SurrogateSplit
from dtviewer.progress import Progress
from dtviewer.text.decision_path import trace_decision_path
from dtviewer.text.imported_node_text import format_imported_node_details
from dtviewer.text.model_comparison import ComparisonInput, compare_models, find_diverging_nodes
from tests.helpers.exported_files import read_svg_texts
from tests.helpers.imported_models import (
    BINARY_TARGET,
    NUMERIC_COLUMNS,
    fit_estimator,
    fit_forest,
    fit_pipeline,
    fit_tree,
    make_mixed_table,
)
from tests.helpers.imported_states import (
    NO_TABLE,
    OTHER_TABLE,
    TRAINING_TABLE,
    UNLABELLED_TABLE,
    import_in_state,
    make_table,
)


def get_slide_text(kind, state):
    return import_in_state(kind, state)._create_context().build_slide_text(Progress())


def test_slide_separates_the_node_counts_from_the_scored_rows():
    slide_text = get_slide_text("tree", OTHER_TABLE)
    assert slide_text.title == get_slide_text("tree", NO_TABLE).title
    assert slide_text.footnote == "scikit-learn DecisionTreeClassifier · nodes show its 300 training rows"
    assert "on 80 rows that may have trained the model" in slide_text.caption


def test_title_quotes_no_weighted_rate():
    assert get_slide_text("weighted_tree", TRAINING_TABLE).title == "To predict churn, the tree splits first on age"


@pytest.mark.parametrize("kind", ["tree", "multiclass_tree", "regression_tree"])
def test_training_table_is_recognised(kind):
    model = import_in_state(kind, TRAINING_TABLE)
    assert "on the 300 rows that trained the model" in get_slide_text(kind, TRAINING_TABLE).caption
    assert model.training_score == pytest.approx(model.score)
    with pytest.raises(Error, match="not known to hold the rows"):
        _ = import_in_state(kind, OTHER_TABLE).training_score


def test_table_with_one_other_label_is_not_the_training_table():
    table = make_table("tree", TRAINING_TABLE).copy()
    table.loc[table[BINARY_TARGET].eq("yes").idxmax(), BINARY_TARGET] = "no"
    assert not has_training_rows(dtviewer.import_model(fit_tree(), table)._fitted_model)


def test_test_rows_are_held_out_only_beside_the_training_table():
    test_table = make_table("tree", OTHER_TABLE)
    assert "test file; 95% CI" in import_in_state("tree", TRAINING_TABLE).test(test_table).summary
    assert "95% CI" not in import_in_state("forest", TRAINING_TABLE).test(test_table).summary


def test_rules_without_a_target_equal_those_on_the_training_table():
    expected = import_in_state("tree", TRAINING_TABLE).segments()
    segments = import_in_state("tree", UNLABELLED_TABLE).segments()
    for name in ("node", "rows", "share", "rate", "lift"):
        np.testing.assert_allclose(segments[name], expected[name])
    assert segments["low"].isna().all()


def test_rules_of_a_weighted_tree_never_call_weights_rows():
    assert "rows" not in import_in_state("weighted_tree", NO_TABLE).segments()
    assert import_in_state("weighted_tree", OTHER_TABLE).segments()["rows"].sum() == 80


def test_gain_panel_uses_the_impurity_of_the_table():
    model = import_in_state("weighted_tree", OTHER_TABLE)._fitted_model
    rate = make_table("weighted_tree", OTHER_TABLE)[BINARY_TARGET].eq("yes").mean()
    candidate = compute_node_scores(model, 0, Progress()).candidates[0]
    impurity = candidate.get_score(CONDITIONAL_IMPURITY) + candidate.get_score("gini")
    assert impurity == pytest.approx(2 * rate * (1 - rate))


def test_node_details_give_the_model_and_then_the_table():
    lines = format_imported_node_details(import_in_state("tree", OTHER_TABLE)._fitted_model, 0)
    assert lines[:3] == [
        "300 rows in training (100% of all), node 0",
        "171 no · 129 yes",
        "80 rows of the table · 34% churn",
    ]


def test_surrogate_splits_are_named():
    model = import_in_state("tree", NO_TABLE)._fitted_model
    surrogate = SurrogateSplit(attribute=1, thresholds=(30.0,), branches=(0, 1), is_categorical=False)
    surrogates = NodeSurrogates(attribute=0, missing_codes=(), splits=(surrogate,), default_branch=1)
    nodes = model.tree.nodes.copy()
    nodes["missing_branch"][0] = -1
    model = replace(model, tree=replace(model.tree, nodes=nodes, surrogates={0: surrogates}))
    assert "follows a surrogate split on income, and otherwise takes" in format_imported_node_details(model, 0)[-1]
    notes = trace_decision_path(model, np.array([np.nan, 20.0, 3.0]), Progress()).notes
    assert notes[0] == "age is missing, so the surrogate split on income was used."


def test_notes_say_what_was_imported_and_what_is_absent():
    import_note = "This scikit-learn DecisionTreeClassifier was imported."
    assert import_in_state("tree", OTHER_TABLE).notes == [import_note]
    assert import_in_state("tree", NO_TABLE).notes[1].startswith("Open a table")
    assert "no values of “churn”" in import_in_state("tree", UNLABELLED_TABLE).notes[0]


def test_notes_say_what_was_matched_by_order():
    table = make_mixed_table()[[*NUMERIC_COLUMNS, BINARY_TARGET]]
    codes = table[BINARY_TARGET].eq("yes").to_numpy(int)
    estimator = DecisionTreeClassifier(max_depth=2).fit(table[NUMERIC_COLUMNS].to_numpy(), codes)
    text = " ".join(dtviewer.import_model(estimator, table, BINARY_TARGET).notes)
    assert "matched by position: “age”, “income”, “visits”" in text
    assert "0 is “no”, 1 is “yes”" in text


def test_notes_name_undone_steps_and_frequent_unknown_categories():
    table = make_mixed_table(seed=1)
    pipeline = fit_pipeline()
    assert "OneHotEncoder" in dtviewer.import_model(pipeline, table, BINARY_TARGET).notes[0]
    table["plan"] = table["plan"].replace("basic", "standard")
    note = dtviewer.import_model(pipeline, table, BINARY_TARGET).notes[0]
    assert "“plan” has a value that the model does not know: “standard”" in note


def test_partial_dependence_needs_no_target():
    expected = import_in_state("forest", OTHER_TABLE).compute_partial_dependence("age")
    np.testing.assert_allclose(import_in_state("forest", UNLABELLED_TABLE).compute_partial_dependence("age"), expected)


def test_impurity_chart_marks_a_tree_without_splits(tmp_path):
    model = dtviewer.import_model(fit_estimator(DecisionTreeClassifier(ccp_alpha=1)))
    model.export(tmp_path / "impurity.svg", content="impurity")
    assert "At the root." in read_svg_texts(tmp_path / "impurity.svg")


def test_titles_omit_a_target_without_a_name():
    context = dtviewer.import_model(fit_forest())._create_context()
    assert context.build_slide_text(Progress()).title == "Tree 1 of 5 in the forest"


def test_regrown_tree_is_compared_by_structure_and_not_by_score():
    imported = import_in_state("tree", TRAINING_TABLE)
    models = [imported, imported.regrow()]
    inputs = [ComparisonInput(model._fitted_model, model._evaluation, model._document.edits) for model in models]
    comparison = compare_models(inputs, Progress())
    assert comparison.title == "scikit-learn tree vs. CART"
    assert comparison.conclusion.startswith("The scores are not comparable")
    assert [difference.title for difference in comparison.differences] == ["Source"]
    assert not any(cell.is_better for row in comparison.score_rows for cell in row.cells)
    assert find_diverging_nodes(*(model._fitted_model.tree for model in models)) == (set(), set())
