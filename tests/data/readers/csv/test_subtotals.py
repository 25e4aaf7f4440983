"""Rows of totals among a table's rows."""

import numpy as np
import pytest

import dtviewer
from tests.helpers.note_actions import find_note

SALES = {"East": [120, 340, 95], "West": [410, 77, 260, 18], "North": [55, 905]}
AMOUNTS = [amount for amounts in SALES.values() for amount in amounts]


def build_report(label_template, *, is_above=False, extra_lines=()):
    lines = []
    for region, amounts in SALES.items():
        rows = [f"{region},{'ab'[index % 2]},{amount}" for index, amount in enumerate(amounts)]
        total = f"{label_template.format(region)},,{sum(amounts)}"
        lines += [total, *rows] if is_above else [*rows, total]
    return " / ".join(["region,product,sales", *lines, *extra_lines])


@pytest.mark.usefixtures("small_and_large_file")
@pytest.mark.parametrize("is_above", [False, True])
@pytest.mark.parametrize(
    "label_template",
    ["{} Total", "Total {}", "Subtotal", "Total", "{} Ergebnis", "Sous-total", "Итого {}", "{} 合計", "", "{}"],
)
def test_subtotals_are_skipped(read_content, label_template, is_above):
    table = read_content(build_report(label_template, is_above=is_above))
    assert table.frame["sales"].tolist() == AMOUNTS


def test_note_names_the_rows_and_offers_to_keep_them(open_content, read_content):
    content = build_report("{} Total", extra_lines=[f"Grand Total,,{sum(AMOUNTS)}"])
    note = find_note(open_content(content), "of totals")
    assert note.text == "Skipped 3 rows of totals: “East Total”, “West Total” and “North Total”."
    assert note.is_warning
    assert note.actions[0].read_options.footer == "keep"
    assert len(read_content(content, footer="keep").frame) == len(AMOUNTS) + 4


def test_nested_subtotals_are_skipped(read_content):
    content = (
        "year,quarter,sales / 2020,Q1,10 / 2020,Q1,25 / 2020,Total,35 / 2020,Q2,7 / 2020,Q2,12 / 2020,Total,19 / "
        "Total 2020,,54 / 2021,Q1,3 / 2021,Q1,41 / 2021,Total,44 / Total 2021,,44 / Total of all,,98"
    )
    frame = read_content(content).frame
    assert frame["sales"].tolist() == [10, 25, 7, 12, 3, 41]
    assert frame["year"].dtype == np.int64


def test_totals_apart_from_their_rows_are_skipped(read_content):
    content = "sex,year,people / F,2020,51 / F,2021,64 / M,2020,47 / M,2021,70 / Total,2020,98 / Total,2021,134"
    assert read_content(content).frame["people"].tolist() == [51, 64, 47, 70]


def test_subtotals_with_formatted_numbers_are_skipped(read_content):
    content = "Ort;Umsatz / A;1.200,50 / B;800 / Summe;2.000,50 / C;950,25 / D;75 / Summe;1.025,25"
    assert read_content(content).frame["Umsatz"].tolist() == [1200.5, 800, 950.25, 75]


def test_subtotals_of_a_long_table_are_skipped(read_content):
    amounts = np.random.default_rng(0).integers(1, 1000, (100, 20))
    lines = ["store,sales"]
    for store, block in enumerate(amounts):
        lines += [f"S{store},{amount}" for amount in block] + [f",{block.sum()}"]
    assert read_content(" / ".join(lines)).frame["sales"].tolist() == amounts.ravel().tolist()


@pytest.mark.parametrize(
    "content",
    [
        "damage,claim / Minor,300 / Total loss,9000 / Minor,450 / Major,2000 / Total loss,12000 / Minor,120",
        "company,revenue / Shell,380 / BP,240 / Total,200 / Eni,130",
        "company,revenue / Shell,380 / BP,240 / Eni,130 / Total,200",
        "brand,price / Colgate,3 / Colgate Total,4 / Crest,5 / Oral-B,2",
        "rating,price / Good,3 / Average,3 / Above Average,3 / Good,5 / Poor,2",
        "town,size / Bern,3 / Oslo,4 / ,7 / Bern,5 / ,2 / Oslo,6",
    ],
)
def test_categories_that_resemble_totals_are_kept(read_content, content):
    assert len(read_content(content).frame) == content.count(" / ")


def test_category_among_subtotals_is_kept(read_content):
    content = "damage,claim / Minor,30 / Total loss,900 / Total,930 / Major,200 / Minor,45 / Total,245"
    assert read_content(content).frame["claim"].tolist() == [30, 900, 200, 45]


def test_total_that_is_no_sum_is_asked_about(open_content, read_content):
    content = "area,people / Total,9000 / Asia,700 / Europe,300 / Africa,200"
    note = find_note(open_content(content), "may hold totals")
    assert note.is_warning
    assert note.actions[0].read_options.footer == "skip"
    assert read_content(content, footer="skip").frame["people"].tolist() == [700, 300, 200]


def test_predictions_keep_every_row(write_file, tmp_path):
    path = write_file(build_report("{} Total"))
    model = dtviewer.fit(dtviewer.read_table(path), "sales")
    model.predict_file(path, tmp_path / "predicted.csv")
    assert len((tmp_path / "predicted.csv").read_text().splitlines()) == 1 + len(AMOUNTS) + len(SALES)
