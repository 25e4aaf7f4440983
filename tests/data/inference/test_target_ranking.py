"""Ranking the columns of a table as targets."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.data.inference import target_ranking
from dtviewer.data.inference.roles import infer_target
from dtviewer.data.inference.target_ranking import EVIDENCE_WEIGHTS, Evidence
from dtviewer.data.readers.reading import read_file
from dtviewer.data.source_table import ColumnType
from dtviewer.directories import RESOURCES_DIRECTORY
from dtviewer.document.document import Document
from tests.helpers.column_specs import create_frame_from_spec


@pytest.fixture
def open_spec(tmp_path):
    """Return a function that writes the table of a column specification to a file, and opens it."""

    def open_table(spec, row_count=200, file_name="table.csv"):
        create_frame_from_spec(spec, row_count).to_csv(tmp_path / file_name, index=False)
        return Document.from_table(read_file(tmp_path / file_name))

    return open_table


def test_every_kind_of_evidence_has_a_weight():
    assert set(EVIDENCE_WEIGHTS) == set(Evidence)


@pytest.mark.parametrize("row_count", [12, 200])
@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("hours left:bit dept:labels salary", "left"),
        ("hours left:yes dept:labels salary:labels", "left"),
        ("flag:bit length width depth", "flag"),
        ("id:counter flag:bit length width weight", "flag"),
        ("Lot_Area Sale_Type:labels Sale_Condition:labels Sale_Price Longitude Latitude", "Sale_Price"),
        ("promotion:bit footfall temperature sales", "sales"),
        ("x1 x2 x3 y", "y"),
        ("y x1 x2 x3", "y"),
        ("V1:yes V2 V3:yes V4:labels V5:yes", "V5"),
        ("a b c d", "d"),
        ("x y depth mineral:labels", "mineral"),
        ("Alter Einkommen Beruf:labels Kredit:yes", "Kredit"),
        ("Größe Überlebt:yes Alter Geschlecht:yes", "Überlebt"),
        ("age job:labels default:yes balance housing:yes deposit:yes", "deposit"),
    ],
)
def test_target_is_found_in_small_and_large_tables(open_spec, spec, expected, row_count):
    assert open_spec(spec, row_count).config.target == expected


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("wage education experience gender:yes region:labels", "wage"),
        ("wage tenure lwage tenuresq", "wage"),
        ("uptake dose:codes treatment:labels", "uptake"),
        ("mode:labels cost_car cost_bus cost_rail", "mode"),
    ],
)
def test_target_is_found_before_its_predictors(open_spec, spec, expected):
    assert open_spec(spec).config.target == expected


@pytest.mark.parametrize("row_count", [4, 10, 30, 2000])
@pytest.mark.parametrize("name", ["version", "class"])
def test_constant_last_column_is_never_target(open_spec, name, row_count):
    document = open_spec(f"size ripe:yes {name}:constant", row_count)
    assert document.config.target == "ripe"
    assert name not in document.target_candidates


def test_class_that_sample_misses_is_not_constant():
    frame = pd.DataFrame({"amount": np.arange(200_000) % 977, "fraud": 0})
    frame.loc[123_456, "fraud"] = 1
    assert infer_target(frame) == "fraud"


def test_file_name_is_evidence(open_spec):
    spec = "pressure pitting:codes flow salinity"
    assert open_spec(spec).config.target == "salinity"
    document = open_spec(spec, file_name="pitting_2024.csv")
    assert document.config.target == "pitting"
    assert not document.is_regression


def test_guessed_codes_are_read_as_classes(open_spec):
    document = open_spec("cultivar:codes acidity ash hue")
    assert document.config.target == "cultivar"
    assert document.get_column_type("cultivar") is ColumnType.CATEGORY


def test_wide_table_has_bounded_number_of_columns_profiled():
    frame = pd.DataFrame(np.random.default_rng(0).random((40, 3000))).add_prefix("gene ")
    frame.insert(1500, "diagnosis", ["ill", "well"] * 20)
    ranking = target_ranking.rank_targets(frame, ())
    assert ranking[0].name == "diagnosis"
    assert len(ranking) < 100


@pytest.mark.parametrize("path", sorted((RESOURCES_DIRECTORY / "samples").glob("*.csv")), ids=lambda path: path.stem)
def test_sample_has_last_column_as_clear_target(path):
    document = Document.from_table(read_file(path))
    assert document.config.target == document.columns[-1]
    assert document.target_candidates == []


def test_unclear_guess_lists_both_ends_first(open_spec):
    document = open_spec("ozone radiation wind humidity pressure")
    assert document.target_candidates[:2] == ["pressure", "ozone"]
    assert document.with_target("pressure").target_candidates == []


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("ozone wind pressure", "The target was inferred to be “pressure”. It could also be “ozone” or “wind”."),
        ("age churn:yes overtime:yes years", "The target was inferred to be “churn”."),
    ],
)
def test_command_names_alternatives_only_for_unclear_guess(run_tree_command, spec, expected):
    lines = create_frame_from_spec(spec, 60).to_csv(index=False).splitlines()
    assert f"dtviewer: note: {expected}" in run_tree_command(" / ".join(lines))[1].splitlines()
