"""Documents that use every part of the project format. `tests/fixtures/version-*.dtree` were saved from them."""

from dataclasses import replace
from datetime import datetime

from pandas.testing import assert_frame_equal, assert_series_equal

from dtviewer.data.condition import Condition, Filter, Operator
from dtviewer.data.edits import TableEdits
from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.options import ReadOptions
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.steps import SetType, ValueOrder
from dtviewer.data.readers.reading import read_text
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform
from dtviewer.document.document import CustomText, DisplayOptions, Document, PinnedTree
from dtviewer.document.edits.column_edits import add_column, remove_columns, rename_column
from dtviewer.document.edits.filters import apply_filters
from dtviewer.document.edits.value_edits import apply_display_names, apply_transform, apply_value_order
from dtviewer.model.config import ManualEdit, ModelConfig
from dtviewer.storage.redaction import redact_document
from tests.helpers.models import create_membership_condition

CSV_TEXT = """name;town;price;rooms;sold;判定
Ada;Zürich;1,50;2;05/01/2024;yes
Ben;zürich;2,25;3;06/01/2024;yes
Cy;Bern;-;3;07/01/2024;no
Di;Bern;4,75;5;;no
Ed;Basel;5,50;4;09/01/2024;yes
Flo;Basel;6,00;2;10/01/2024;no
Gus;Zürich;7,25;6;11/01/2024;no
Hal;;8,50;1;12/01/2024;yes
"""
LOW_PRICE_PATH = (Condition("price", Operator.LESS_EQUAL, 5.0),)
HIGH_PRICE_PATH = (Condition("price", Operator.GREATER, 5.0),)


def create_full_document():
    """Return a document that sets every field of format version 1."""
    table = read_text(CSV_TEXT, ReadOptions(decimal=",", date_order="dmy", missing="NA"), "flats.csv")
    manual_edits = (
        ManualEdit((), "split", "price", thresholds=(5.0,)),
        ManualEdit(HIGH_PRICE_PATH, "split", "town", groups=(("Basel",),)),
        ManualEdit((*HIGH_PRICE_PATH, create_membership_condition("town", "Basel")), "leaf"),
        ManualEdit(LOW_PRICE_PATH, "grow"),
    )
    settings = {"max_depth": 4, "max_leaves": 9, "min_split": 2, "min_leaf": 1, "min_gain": 0.001, "confidence": 0.1}
    settings |= {"alpha": 0.02, "holdout": 0.25, "trees": 7, "features": 2, "sample": 0.8, "seed": 3}
    config = ModelConfig(
        "判定",
        ("name",),
        frozenset({1}),
        {},
        manual_edits,
        is_manual_mode=True,
        keeps_unused_categories=True,
        uses_unweighted_counts=True,
    )
    config = config.with_changes(algorithm="id3", criterion="gini", pruning="none", **settings)
    edits = TableEdits({(0, "price"): "1,75", (8, "price"): "9", (8, "判定"): "no"}, 1)
    display_options = DisplayOptions(
        "right",
        ("shares", "score"),
        {"yes": "#1a2b3c"},
        3,
        {LOW_PRICE_PATH: 0, HIGH_PRICE_PATH: 1},
        HIGH_PRICE_PATH,
        True,
        2,
        "answers",
        CustomText("Flats", "a"),
        CustomText("A guess", "b"),
        merges_ranges=False,
    )
    pinned_pipeline = Pipeline((SetType("town", ColumnType.VERBATIM_CATEGORY),))
    pinned_config = config.with_changes(
        ensemble="forest", manual_edits=(), is_manual_mode=False, pipeline=pinned_pipeline
    )
    config = replace(config, pipeline=Pipeline((SetType("rooms", ColumnType.CATEGORY),)))
    return Document(table, config, edits, display_options, PinnedTree(TableEdits(), pinned_config, 5))


def create_preprocessed_document():
    """Return `create_full_document()` with the preprocessing steps that format version 2 added."""
    document = create_full_document()
    document = replace(document, table=replace(document.table, frame=document.table.frame.assign(spare=1.0)))
    document = add_column(rename_column(document, "sold", "when"), "visits")
    document = remove_columns(document, ["spare"]).with_cells({(row, "visits"): str(2 + row) for row in range(9)})
    document = apply_value_order(document, "town", ValueOrder(("Zürich", "Basel", "Bern")))
    document = apply_display_names(document, "town", DisplayNames("City", {"Bern": "Berne"}))
    document = apply_transform(document, "rooms", Transform("bins", (2.0, 4.5)))
    filters = [
        Filter("price", Operator.GREATER_EQUAL, 1.0, includes_missing=True),
        Filter("when", Operator.LESS, datetime(2030, 1, 1), includes_missing=True),
        Filter("town", Operator.NOT_IN, values=frozenset({"Bern"})),
    ]
    return (
        apply_filters(document, filters)
        .with_settings(weight="visits", time="when")
        .with_settings(keeps_unused_categories=True, uses_unweighted_counts=True, outside_leaf_count=2)
    )


def assert_same_document(opened, original):
    """Assert that `opened` equals `original` after redaction, which drops removed columns and overwritten cells."""
    assert_frame_equal(opened.prepare_frame(), original.prepare_frame())
    opened = redact_document(opened)
    original = redact_document(original)
    for actual, expected in ((opened, original), (opened.get_pinned_document(), original.get_pinned_document())):
        # Pipelines are compared by effect, because older formats did not record the order of the steps.
        assert actual.pipeline.states == expected.pipeline.states
        assert actual.pipeline.filters == expected.pipeline.filters
        assert actual.pipeline.headers == expected.pipeline.headers
        assert replace(actual.config, pipeline=expected.pipeline) == expected.config
        assert actual.edits == expected.edits
        assert actual.display_options == expected.display_options
    for attribute in ("name", "options", "units", "display_names"):
        assert getattr(opened.table, attribute) == getattr(original.table, attribute)
    assert_frame_equal(opened.table.frame, original.table.frame)
    assert opened.table.verbatim_columns.keys() == original.table.verbatim_columns.keys()
    for name, cells in original.table.verbatim_columns.items():
        assert_series_equal(opened.table.verbatim_columns[name], cells, check_names=False)
