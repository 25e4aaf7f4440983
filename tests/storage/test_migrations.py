"""Older projects give the same results. Each `fixtures/version-N` was saved and recorded by that format version."""

import json
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import dtviewer
from dtviewer.data.source_table import Role
from dtviewer.model import settings
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.storage.project import open_project, save_project
from dtviewer.text.labels.condition_text import format_public_label
from dtviewer.text.rules import iterate_text_lines
from tests.helpers.documents import save_and_reopen
from tests.helpers.models import NULL_PROGRESS, get_split_attribute, load_sample_frame
from tests.helpers.project_documents import assert_same_document, create_full_document, create_preprocessed_document

FIXTURES_DIRECTORY = Path(__file__).parents[1] / "fixtures"
VERSION_1_DIRECTORY = FIXTURES_DIRECTORY / "version-1"
VERSION_2_DIRECTORY = FIXTURES_DIRECTORY / "version-2"
VERSION_3_DIRECTORY = FIXTURES_DIRECTORY / "version-3"
VERSION_1_RESULTS = json.loads((VERSION_1_DIRECTORY / "expected.json").read_text(encoding="utf-8"))
VERSION_2_RESULTS = json.loads((VERSION_2_DIRECTORY / "expected.json").read_text(encoding="utf-8"))
VERSION_3_RESULTS = json.loads((VERSION_3_DIRECTORY / "expected.json").read_text(encoding="utf-8"))


def summarize_document(document):
    fit_pipeline = FitPipeline(document.prepare_frame())
    display_options = document.display_options
    model = fit_pipeline.fit(document.config, NULL_PROGRESS, display_options.member_index)
    tree = model.tree
    nodes = [
        [
            format_public_label(tree, node) if node else "",
            get_split_attribute(tree, node),
            round(tree.get_weight(node), 4),
        ]
        for node in range(len(tree))
    ]
    visible_branch_counts = sorted(
        [tree.find_node(path), count]
        for path, count in display_options.visible_branch_counts.items()
        if tree.find_node(path) is not None
    )
    # The recorded scores are those of the selected size, without nested selection.
    fixed_size_model = replace(model, training_context=replace(model.training, is_size_cross_validated=False))
    score = round(evaluate_model(fit_pipeline, fixed_size_model, NULL_PROGRESS).score, 6)
    return {
        "tree": nodes,
        "stale": len(model.training.stale_edits),
        "folds": visible_branch_counts,
        "focus": tree.follow_path(display_options.focus)[-1],
        "score": score,
    }


def replace_defaults(monkeypatch):
    for name, default in {"algorithm": "c45", "min_leaf": 9, "max_depth": 1, "features": 1, "seed": 5}.items():
        monkeypatch.setitem(
            settings.SETTINGS, name, replace(settings.SETTINGS[name], default=lambda _, value=default: value)
        )


@pytest.mark.slow
@pytest.mark.parametrize("name", VERSION_1_RESULTS)
def test_version_1_keeps_tree_edits_and_display_options(name, tmp_path):
    document = open_project(VERSION_1_DIRECTORY / f"{name}.dtree", NULL_PROGRESS)
    assert summarize_document(document) == VERSION_1_RESULTS[name]
    save_project(document, tmp_path / "again.dtree", NULL_PROGRESS)
    assert summarize_document(open_project(tmp_path / "again.dtree", NULL_PROGRESS)) == VERSION_1_RESULTS[name]


@pytest.mark.slow
@pytest.mark.parametrize("name", VERSION_2_RESULTS)
def test_version_2_keeps_tree_and_score(name):
    assert (
        summarize_document(open_project(VERSION_2_DIRECTORY / f"{name}.dtree", NULL_PROGRESS))
        == VERSION_2_RESULTS[name]
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", VERSION_3_RESULTS)
def test_version_3_keeps_tree_and_score(name, tmp_path):
    document = open_project(VERSION_3_DIRECTORY / f"{name}.dtree", NULL_PROGRESS)
    assert summarize_document(document) == VERSION_3_RESULTS[name]
    assert summarize_document(save_and_reopen(document, tmp_path)) == VERSION_3_RESULTS[name]


def test_version_3_predicts_from_renamed_column():
    model = dtviewer.load(VERSION_3_DIRECTORY / "removed-and-renamed.dtree")
    assert list(model.predict(pd.DataFrame({"score": [9, 1], "score_fixed": [1, 9]}))) == ["a", "b"]


def test_stale_manual_split_applies_when_column_is_restored():
    document = open_project(VERSION_1_DIRECTORY / "forced-stale.dtree", NULL_PROGRESS)
    assert summarize_document(document.with_role(["Windy"], Role.USED)) == VERSION_1_RESULTS["forced"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["defaults", "left-out-forest"])
def test_changed_defaults_do_not_affect_version_1_tree(name, monkeypatch):
    replace_defaults(monkeypatch)
    assert (
        summarize_document(open_project(VERSION_1_DIRECTORY / f"{name}.dtree", NULL_PROGRESS))
        == VERSION_1_RESULTS[name]
    )


@pytest.mark.slow
@pytest.mark.parametrize("overrides", [{}, {"ensemble": "forest", "trees": 3}])
def test_changed_defaults_do_not_affect_saved_tree(overrides, monkeypatch, tmp_path):
    frame = load_sample_frame("penguins")
    path = tmp_path / "penguins.dtree"
    model = dtviewer.fit(frame, "species", **overrides)
    model.save(path)
    assert open_project(path, NULL_PROGRESS).config.settings == overrides
    replace_defaults(monkeypatch)
    assert dtviewer.load(path).to_dict() == model.to_dict() != dtviewer.fit(frame, "species", **overrides).to_dict()


def apply_legacy_defaults(document):
    """Return `document` with the defaults of versions 1 and 2: ungrouped duplicate rows, and counts on cards."""
    pinned = replace(document.pinned, config=document.pinned.config.with_changes(copies="separate"))
    document = replace(document, config=document.config.with_changes(copies="separate"), pinned=pinned)
    return document.with_display_options(style="counts", title=None, caption=None)


def test_versions_2_to_4_keep_preprocessing():
    document = create_preprocessed_document().with_settings(outside_leaf_count=None)  # the files predate that key
    expected_documents = {"version-4": document, "version-3": document, "version-2": apply_legacy_defaults(document)}
    for name, expected in expected_documents.items():
        opened = open_project(FIXTURES_DIRECTORY / f"{name}.dtree", NULL_PROGRESS)
        assert_same_document(opened, expected)
        assert opened.table.column_formats == document.table.column_formats


def test_version_1_keeps_every_field():
    opened = open_project(FIXTURES_DIRECTORY / "version-1.dtree", NULL_PROGRESS)
    assert_same_document(opened, apply_legacy_defaults(create_full_document()))
    model = FitPipeline(opened.prepare_frame()).fit(opened.config, NULL_PROGRESS)
    assert not model.training.stale_edits
    assert list(iterate_text_lines(model.tree)) == [
        "price ≤ 5",
        "|   town = Bern: no (1 no)",
        "|   town = Zürich: yes (1 yes)",
        "price > 5",
        "|   town = Basel: no (tie) (1 no, 1 yes)",
        "|   town = Zürich: no (1 no)",
        "|   town is missing: no (tie) (1 no, 1 yes)",
        "price is missing: no (1 no)",
    ]
