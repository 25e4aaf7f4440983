"""Type inference for borderline numeric columns."""

import numpy as np
import pandas as pd

import dtviewer


def test_frequent_text_among_few_numbers_is_a_category(open_content):
    cells = [*map(str, range(12)), *["some"] * 6, *["none"] * 12] * 5
    rows = " / ".join(f"{cell},{'ab'[row % 2]}" for row, cell in enumerate(cells))
    column = open_content(f"years,y / {rows}").prepare_frame()["years"]
    assert column.notna().all()
    assert (column == "some").sum() == 30


def test_infinity_in_file_is_a_large_number(run_tree_command):
    root, _ = run_tree_command("x,y / 1,a / 2,a / 9,b / inf,b")
    assert [(child["branch"], child["weight"]) for child in root["children"]] == [("≤ 5.5", 2), ("> 5.5", 2)]


def test_infinity_in_frame_produces_no_note():
    assert dtviewer.fit(pd.DataFrame({"x": [1, 2, 9, np.inf], "y": list("aabb")}), "y").notes == []
