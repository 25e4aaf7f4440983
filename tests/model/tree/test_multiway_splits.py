"""Splits with several thresholds or groups, made by manual edits."""

import json
from datetime import datetime
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.api import Model
from dtviewer.api.arguments import build_document
from dtviewer.data.condition import Condition, Operator
from dtviewer.data.preprocessing.filtering import compute_filter_mask
from dtviewer.data.transforms import Transform
from dtviewer.document.edits.filters import apply_filters, convert_path_to_filters
from dtviewer.document.edits.value_edits import apply_transform
from dtviewer.errors import Error
from dtviewer.model.config import ManualEdit
from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.model.kernels import codes, jit
from dtviewer.model.training.manual_splits import SplitFailure
from dtviewer.model.training.stump import build_stump
from dtviewer.model.training.trainer import TreeTrainer
from dtviewer.model.tree.split import Split
from dtviewer.teaching.derivations.split_derivation import derive_split_score
from dtviewer.text.labels.condition_text import format_edge_label
from dtviewer.text.labels.plain_language import format_plain_branch_label
from dtviewer.text.rules import build_rule
from tests.helpers.databases import ENGINES, open_database
from tests.helpers.documents import fit_document, save_and_reopen
from tests.helpers.models import NULL_PROGRESS, create_random_frame
from tests.helpers.queries import assert_matches_model, export_query

ALGORITHMS = ["id3", "c45", "cart"]
SIZE_EDIT = ManualEdit((), "split", "size", thresholds=(-0.5, 0.25, 1.0))
COLOUR_EDIT = ManualEdit((), "split", "colour", groups=(("red",), ("green", "blue"), ("grey",)))
MIDDLE_BRANCH = Condition("x", Operator.BETWEEN, 6.0, lower_bound=3.0)
X_EDIT = ManualEdit((), "split", "x", thresholds=(3.0, 6.0))
EDITS = pytest.mark.parametrize("edit", [SIZE_EDIT, COLOUR_EDIT], ids=["thresholds", "groups"])


def create_document(frame, *edits, **settings):
    return build_document(frame, "y", [], settings).with_settings(manual_edits=edits)


def create_steps_frame():
    """Return nine rows in which x from 1 to 9 gives three runs of one class."""
    return pd.DataFrame({"x": np.arange(1.0, 10), "z": list("pqpqpqpqp"), "y": list("aaabbbccc")})


def list_root_labels(tree):
    return [format_edge_label(tree, child) for child in tree.get_children(0)]


def read_manual_edit_records(path):
    with ZipFile(path) as archive:
        return json.loads(archive.read("project.json"))["choices"]["tree"]["recipe"]["hand"]


def test_middle_branch_has_interval_condition():
    tree = fit_document(create_document(create_steps_frame(), X_EDIT)).tree
    assert tree.get_condition(2) == MIDDLE_BRANCH
    assert list_root_labels(tree) == ["≤ 3", "> 3 and ≤ 6", "> 6"]
    assert format_plain_branch_label(tree.get_split(0), 1) == "4 to 6"


def test_plain_label_of_real_interval_has_both_bounds():
    split = fit_document(create_document(create_random_frame(0, missing_fraction=0), SIZE_EDIT)).tree.get_split(0)
    assert format_plain_branch_label(split, 2) == ">\xa00.25 and ≤\xa01"


def test_rule_merges_interval_with_later_threshold():
    nested_edit = ManualEdit((MIDDLE_BRANCH,), "split", "x", thresholds=(5.0,))
    tree = fit_document(create_document(create_steps_frame(), X_EDIT, nested_edit)).tree
    assert [build_rule(tree, child).premise for child in tree.get_children(2)] == ["3 < x ≤ 5", "5 < x ≤ 6"]


def test_to_dict_has_thresholds_only_for_several():
    nested_edit = ManualEdit((MIDDLE_BRANCH,), "split", "x", thresholds=(5.0,))
    root = Model.from_document(create_document(create_steps_frame(), X_EDIT, nested_edit)).to_dict()
    middle = root["children"][1]
    assert (root["thresholds"], middle["threshold"]) == ([3.0, 6.0], 5.0)
    assert "threshold" not in root
    assert "thresholds" not in middle


@pytest.mark.parametrize("mode", ["interpret", "compile"])
def test_value_equal_to_threshold_takes_lower_branch(monkeypatch, mode):
    monkeypatch.setattr(jit, "forced_mode", mode)
    model = Model.from_document(create_document(create_steps_frame(), X_EDIT))
    rows = pd.DataFrame({"x": [-1e300, 3, np.nextafter(3, 4), 6, np.nextafter(6, 7), 1e300], "z": "p"})
    assert model.predict(rows).tolist() == list("aabbcc")


@pytest.mark.parametrize("mode", ["interpret", "compile"])
@pytest.mark.parametrize("pruning", ["none", "pessimistic"])
def test_many_thresholds_partition_like_searchsorted(monkeypatch, mode, pruning):
    monkeypatch.setattr(jit, "forced_mode", mode)
    frame = create_random_frame(1, 400, missing_fraction=0)[["noise", "size", "y"]]
    thresholds = tuple(np.linspace(0, 1, 21)[1:-1].tolist())
    edit = ManualEdit((), "split", "noise", thresholds=thresholds)
    tree = fit_document(create_document(frame, edit, algorithm="c45", pruning=pruning, max_depth=2)).tree
    assert tree.get_split(0).thresholds == thresholds
    expected_weights = np.bincount(np.searchsorted(thresholds, frame["noise"])).tolist()
    assert [tree.get_weight(child) for child in tree.get_children(0)] == expected_weights


@EDITS
@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("pruning", ["none", "pessimistic", "cost_complexity", "reduced_error", "best"])
def test_pruning_keeps_every_branch(edit, algorithm, pruning):
    document = create_document(create_random_frame(2, 120), edit, algorithm=algorithm, pruning=pruning, max_depth=3)
    model = fit_document(document)
    children = model.tree.get_children(0)
    assert not model.training.stale_edits
    assert len(children) == (5 if algorithm == "id3" else 4)
    assert sum(map(model.tree.get_weight, children)) == pytest.approx(model.tree.get_weight(0))


@pytest.mark.parametrize(("label", "expected_branch"), [("a", 0), ("b", 1), ("c", 2)])
def test_cart_sends_missing_values_to_best_branch(label, expected_branch):
    frame = pd.concat([create_steps_frame(), pd.DataFrame({"x": [np.nan], "z": "p", "y": label})], ignore_index=True)
    split = fit_document(create_document(frame, X_EDIT, algorithm="cart")).tree.get_split(0)
    assert split.missing_branch == expected_branch


def test_cart_without_missing_values_defaults_to_largest_branch():
    edit = ManualEdit((), "split", "x", thresholds=(1.0, 3.0))
    split = fit_document(create_document(create_steps_frame(), edit, algorithm="cart")).tree.get_split(0)
    assert split.missing_branch == 2


@pytest.mark.parametrize(
    "edit",
    [
        ManualEdit((), "split", "x", thresholds=(3.0, 3.5)),
        ManualEdit((), "split", "x", thresholds=(3.0, 3.0)),
        ManualEdit((), "split", "z", groups=(("p",), ("q",), ("absent",))),
    ],
)
def test_edit_with_empty_branch_is_stale(edit):
    assert fit_document(create_document(create_steps_frame(), edit)).training.stale_edits == {
        edit: SplitFailure.EMPTY_BRANCH
    }


def test_exhaustive_groups_get_no_further_branch():
    frame = create_steps_frame().assign(z=list("pqrspqrsp"))
    edit = ManualEdit((), "split", "z", groups=(("p",), ("q", "r"), ("s",)))
    assert list_root_labels(fit_document(create_document(frame, edit)).tree) == ["p", "q, r", "s"]


@pytest.mark.parametrize("mode", ["interpret", "compile"])
def test_absent_ordered_category_follows_ordinal_thresholds(monkeypatch, mode):
    monkeypatch.setattr(jit, "forced_mode", mode)
    frame = create_steps_frame().assign(x=pd.Categorical(list("ABCDEFGHI"), ordered=True))
    model = fit_document(create_document(frame))
    column = model.attributes[0]
    split = Split(column, 0, codes.GROUPS, groups=((0, 1, 2), (3, 4, 5), (6, 7, 8)), ordinal_thresholds=(2.5, 5.5))
    weights = np.tile([0.0, 1.0, 0.0], 3)
    stump = build_stump(
        model.training.dataset, model.training.resolved_config.growth_params, weights, split, NULL_PROGRESS
    )
    assert stump.get_split(0).groups == ((1,), (4,), (7,))
    assert (
        stump.predict(model.training.dataset.values, np.arange(9), NULL_PROGRESS).tolist()
        == model.training.dataset.y.tolist()
    )


@pytest.mark.parametrize(
    ("edit", "expected_labels"),
    [
        (ManualEdit((), "split", "x", thresholds=(3.0, 4.0, 6.0)), ["≤ 3", "> 3 and ≤ 6", "> 6"]),
        (ManualEdit((), "split", "z", groups=(("p",), ("q",), ("r",))), ["p", "r", "s"]),
    ],
)
def test_fold_drops_branch_that_it_has_no_rows_for(edit, expected_labels):
    model = fit_document(create_document(create_steps_frame().assign(z=list("pppqrrsss")), edit))
    fold_trainer = TreeTrainer(model.training.dataset, np.delete(np.arange(9), 3), TreeTrainer(model.training.dataset))
    assert (
        list_root_labels(fold_trainer.grow_tree(model.training.resolved_config, NULL_PROGRESS).tree) == expected_labels
    )


@EDITS
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_derivation_gives_gain_of_node(edit, algorithm):
    model = fit_document(create_document(create_random_frame(3), edit, algorithm=algorithm, criterion="gini"))
    split_scores = compute_node_split_scores(model, 0, NULL_PROGRESS)
    derivation = derive_split_score(split_scores.scores, model.tree.get_split(0), "gini", 4, NULL_PROGRESS)
    assert split_scores.has_extra_candidate
    values = {equation.name: equation.value for equation in derivation.equations}
    assert values["Gini gain"] == pytest.approx(model.tree.get_gain(0))


@pytest.mark.parametrize("transform", [None, Transform("log")])
def test_path_filters_select_rows_of_interval(transform):
    document = apply_transform(create_document(create_steps_frame(), X_EDIT), "x", transform)
    path = fit_document(document).tree.get_path(2)
    document = apply_filters(document, convert_path_to_filters(path, document))
    frame = document.prepare_frame()
    assert frame["x"][compute_filter_mask(frame, document.pipeline)].tolist() == [4, 5, 6]


@pytest.mark.parametrize("transform", [Transform("log"), Transform("bins", (3.0, 4.0, 6.0))])
def test_edits_keep_their_rows_after_transform(transform):
    document = create_document(create_steps_frame(), X_EDIT, ManualEdit((MIDDLE_BRANCH,), "split", "z"))
    model = fit_document(apply_transform(document, "x", transform))
    assert not model.training.stale_edits
    assert model.find_node_rows(2, NULL_PROGRESS).tolist() == [3, 4, 5]
    assert model.tree.get_split(2).column.name == "z"


@EDITS
def test_project_keeps_edits(edit, tmp_path):
    document = create_document(create_random_frame(4), edit)
    path = fit_document(document).tree.get_path(2)
    document = document.with_settings(manual_edits=(edit, ManualEdit(path, "leaf")))
    assert save_and_reopen(document, tmp_path).config.manual_edits == document.config.manual_edits


def test_project_keeps_date_interval(tmp_path):
    frame = create_steps_frame().assign(x=pd.date_range("1970-01-02", periods=9))
    edit = ManualEdit((), "split", "x", thresholds=(3 * 86400.0, 6 * 86400.0))
    interval = Condition("x", Operator.BETWEEN, datetime(1970, 1, 7), lower_bound=datetime(1970, 1, 4))
    document = create_document(frame, edit, ManualEdit((interval,), "split", "z"))
    assert fit_document(save_and_reopen(document, tmp_path)).tree.get_split(2).column.name == "z"


def test_project_with_binary_splits_has_no_multiway_keys(tmp_path):
    path = (Condition("x", Operator.GREATER, 3.0),)
    edits = ManualEdit((), "split", "x", thresholds=(3.0,)), ManualEdit(path, "split", "z", groups=(("p",),))
    Model.from_document(create_document(create_steps_frame(), *edits)).save(tmp_path / "binary.dtree")
    condition = {"column": "x", "operator": ">", "value": 3.0, "values": [], "takes_missing": False}
    assert read_manual_edit_records(tmp_path / "binary.dtree") == [
        {"path": [], "action": "split", "attribute": "x", "threshold": 3.0, "group": None},
        {"path": [condition], "action": "split", "attribute": "z", "threshold": None, "group": ["p"]},
    ]


@pytest.mark.parametrize(
    "changes",
    [
        {"threshold": 3.0},
        {"path": [{"column": "x", "operator": "between", "value": 6.0}]},
        {"path": [{"column": "x", "operator": "<=", "value": 6.0, "above": 3.0}]},
    ],
)
def test_inconsistent_record_is_refused(changes, tmp_path):
    Model.from_document(create_document(create_steps_frame(), X_EDIT)).save(tmp_path / "valid.dtree")
    with ZipFile(tmp_path / "valid.dtree") as source, ZipFile(tmp_path / "invalid.dtree", "w") as target:
        manifest = json.loads(source.read("project.json"))
        manifest["choices"]["tree"]["recipe"]["hand"][0].update(changes)
        for name in source.namelist():
            target.writestr(name, json.dumps(manifest) if name == "project.json" else source.read(name))
    with pytest.raises(Error, match="damaged"):
        dtviewer.load(tmp_path / "invalid.dtree")


@EDITS
@pytest.mark.parametrize("algorithm", ["id3", "cart"])
@pytest.mark.parametrize("engine", ENGINES)
def test_sql_matches_model(edit, algorithm, engine):
    model = Model.from_document(create_document(create_random_frame(5, 200), edit, algorithm=algorithm, pruning="none"))
    rows = create_random_frame(6, 200).drop(columns="y")
    rows.loc[:2, "size"] = SIZE_EDIT.thresholds
    with open_database(engine) as database:
        database.create_table(rows)
        output = database.run_query(export_query(model, dialect=database.dialect).text)
    assert_matches_model(model, rows, output)
