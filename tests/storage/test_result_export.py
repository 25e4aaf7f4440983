"""Saving tables of results as CSV and as Excel workbooks."""

import openpyxl
import pandas as pd
import pytest

import dtviewer
from dtviewer.data.options import ReadOptions
from dtviewer.data.source_table import SourceTable
from dtviewer.progress import Progress
from dtviewer.storage.result_export import save_result_frame
from tests.helpers.loans import create_loans_frame

TEXTS = ["=1+1", "{=SUM(1)}", "007", "https://example.invalid", "<r>&</r>", "@name"]


def test_workbook_keeps_text_and_numbers(tmp_path):
    frame = pd.DataFrame({"=heading": TEXTS, "number": [-1.5, 2, 1e-9, 0, 1e12, None]})
    save_result_frame(frame, tmp_path / "table.xlsx", None, Progress())
    text_cells, number_cells = openpyxl.load_workbook(tmp_path / "table.xlsx").active.columns
    assert [cell.value for cell in text_cells] == ["=heading", *TEXTS]
    assert {cell.data_type for cell in text_cells} == {"s"}
    assert [cell.value for cell in number_cells] == ["number", -1.5, 2, 1e-9, 0, 1e12, None]


def test_csv_escapes_formulas_and_follows_a_decimal_comma(tmp_path):
    source_table = SourceTable("Table", pd.DataFrame(), options=ReadOptions(decimal=","))
    frame = pd.DataFrame({"number": [-1.5]}, pd.Index(["=1+1"], name="label"))
    save_result_frame(frame, tmp_path / "table.csv", source_table, Progress())
    assert (tmp_path / "table.csv").read_text(encoding="utf-8-sig").splitlines() == ["label;number", "'=1+1;-1,5"]


@pytest.mark.parametrize(
    "content", ["segments", "scores", "confusion", "roc", "ks", "calibration", "gains", "deciles", "profit"]
)
def test_content_has_the_same_table_in_both_formats(content, tmp_path):
    model = dtviewer.fit(create_loans_frame(0, 120), "default", pruning="none", max_depth=2).with_payoff(50, 8)
    model.export(tmp_path / "table.csv", content=content)
    model.export(tmp_path / "table.xlsx", content=content)
    csv_frame = pd.read_csv(tmp_path / "table.csv")
    pd.testing.assert_frame_equal(
        csv_frame, pd.read_excel(tmp_path / "table.xlsx", engine="openpyxl"), check_dtype=False
    )
