"""Editing the playground's points, and saving them."""

from dataclasses import replace

import pytest

from dtviewer.data.source_table import Role
from dtviewer.data.synthetic import MOONS, NOISY_CURVE, PROBLEMS, SampleSpec
from dtviewer.document.edits.playground import (
    add_point,
    can_edit_points,
    create_playground_document,
    has_points,
    regenerate_table,
    remove_point,
)
from dtviewer.progress import Progress
from dtviewer.storage.project import open_project, save_project

SAMPLE_SPEC = SampleSpec(MOONS, 20, 0.1)


def list_rows(document):
    return document.prepare_frame().to_numpy().tolist()


def test_added_point_is_deleted_and_generated_point_is_excluded():
    document = create_playground_document(SAMPLE_SPEC)
    document = add_point(add_point(document, 1.234, 2, "C"), 3, 4, "A")
    assert list_rows(document)[-2:] == [[1.23, 2, "C"], [3, 4, "A"]]
    document = remove_point(document, 1.23, 2)
    assert list_rows(document)[20:] == [[3, 4, "A"]]
    x, y, _ = list_rows(document)[5]
    document = remove_point(document, x, y)
    assert document.config.excluded_rows == {5}
    assert remove_point(document, x, y) is document


def test_regeneration_keeps_settings_pinned_tree_and_optionally_added_points():
    document = add_point(create_playground_document(SAMPLE_SPEC), 3, 4, "A").with_settings(min_leaf=3)
    document = document.pin_tree(document)
    smaller_spec = replace(SAMPLE_SPEC, row_count=10)
    resized = regenerate_table(document, smaller_spec, keep_added_points=True)
    assert list_rows(resized) == [*list_rows(document)[:10], [3, 4, "A"]]
    assert list_rows(resized.get_pinned_document()) == list_rows(resized)
    assert resized.config["min_leaf"] == 3
    assert regenerate_table(document, smaller_spec, keep_added_points=False).row_count == 10


def test_regeneration_with_other_columns_keeps_depth():
    document = create_playground_document(SAMPLE_SPEC, 3)
    curve_document = regenerate_table(document, SampleSpec(NOISY_CURVE, 20, 0.1), keep_added_points=True)
    assert curve_document.columns == ["x", "y"]
    assert curve_document.config["max_depth"] == 3


def test_positive_class_is_set_only_while_a_point_has_it():
    document = create_playground_document(replace(SAMPLE_SPEC, row_count=0))
    assert not has_points(document)
    document = add_point(document, 1, 1, "A")
    assert document.config["positive"] is None
    document = add_point(document, 2, 2, "B")
    assert document.config["positive"] == "B"
    assert remove_point(document, 2, 2).config["positive"] is None


def test_points_are_editable_only_on_generated_columns():
    document = create_playground_document(SAMPLE_SPEC)
    assert can_edit_points(document)
    assert not can_edit_points(document.with_target("x2"))
    assert not can_edit_points(document.with_role(["x1"], Role.IGNORED))


@pytest.mark.parametrize("row_count", [0, 20])
@pytest.mark.parametrize("problem", list(PROBLEMS), ids=lambda problem: problem.id)
def test_project_keeps_generator_and_points(tmp_path, problem, row_count):
    sample_spec = SampleSpec(problem, row_count, 0.25, seed=3)
    document = add_point(create_playground_document(sample_spec), 3, 1, "B")
    save_project(document, tmp_path / "playground.dtree", Progress())
    reopened = open_project(tmp_path / "playground.dtree", Progress())
    assert reopened.table.sample_spec == sample_spec
    assert list_rows(reopened) == list_rows(document)
    assert can_edit_points(reopened)
