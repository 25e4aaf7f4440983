"""Manual splits keep their rows when their column is transformed."""

import pytest

from dtviewer.data.source_table import Role
from dtviewer.data.transforms import Transform, compute_logarithm, invert_logarithm
from dtviewer.document.edits.value_edits import apply_transform
from dtviewer.model.config import ManualEdit
from tests.helpers.documents import create_inline_document, fit_document

TABLE = "z,x,y / " + " / ".join(f"{'pq'[x % 2]},{x},{'ab'[x > 30]}" for x in (2, 3, 4, 5, 9, 16, 55, 64, 81, 100))
LOGARITHM = Transform("log")


def create_manually_split_document(threshold):
    return create_inline_document(TABLE).with_settings(
        manual_edits=(ManualEdit((), "split", "x", thresholds=(threshold,)),)
    )


def list_node_weights(document):
    result = fit_document(document)
    assert not result.stale_edits
    return result.tree.nodes["weight"].tolist()


@pytest.mark.parametrize("threshold", [3.0, 4.0, 4.5, 64.0])
def test_logarithm_keeps_the_rows_of_a_manual_split(threshold):
    document = create_manually_split_document(threshold)
    assert list_node_weights(apply_transform(document, "x", LOGARITHM)) == list_node_weights(document)


def test_removing_the_logarithm_restores_the_threshold():
    document = create_manually_split_document(4.0)
    assert apply_transform(apply_transform(document, "x", LOGARITHM), "x", None) == document


def test_threshold_is_restored_when_a_role_drops_the_logarithm():
    document = create_manually_split_document(4.0)
    transformed = apply_transform(document, "x", LOGARITHM)
    assert (
        transformed.with_role(["x"], Role.WEIGHT).with_role(["x"], Role.USED).config.manual_edits
        == document.config.manual_edits
    )


def test_manual_edit_and_collapsed_state_below_automatic_split_keep_their_node():
    document = create_inline_document(TABLE)
    path = fit_document(document).tree.get_path(1)
    document = document.with_settings(manual_edits=(ManualEdit(path, "split", "z"),)).with_display_options(
        visible_branch_counts={path: 0}
    )
    transformed = apply_transform(document, "x", LOGARITHM)
    assert list_node_weights(transformed) == list_node_weights(document)
    assert [
        fit_document(transformed).tree.find_node(collapsed_path)
        for collapsed_path in transformed.display_options.visible_branch_counts
    ] == [1]


def test_threshold_on_a_bin_edge_becomes_a_group_of_bins():
    binned = apply_transform(create_manually_split_document(4.0), "x", Transform("bins", (4.0, 30.0)))
    assert list_node_weights(binned)[:3] == [10, 3, 7]


def test_threshold_inside_a_bin_is_reported():
    assert fit_document(
        apply_transform(create_manually_split_document(4.0), "x", Transform("bins", (30.0,)))
    ).stale_edits


@pytest.mark.parametrize("number", [4.0, 0.1, 97.5, 1e-9, 123456.789])
def test_invert_logarithm_returns_the_typed_number(number):
    assert invert_logarithm(compute_logarithm(number)) == number
