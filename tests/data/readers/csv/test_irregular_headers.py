"""Headers that span several rows or lack a name."""

import pytest


@pytest.mark.parametrize("import_id_row", ["", '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}" / '])
def test_survey_question_row_becomes_display_names(open_content, import_id_row):
    rows = " / ".join(f"{20 + row},{'Yes' if row > 4 else 'No'}" for row in range(10))
    document = open_content(f"Q1,Q2 / How old are you?,Would you recommend us? / {import_id_row}{rows}")
    assert document.row_count == 10
    assert document.get_column_type("Q1") == "number"
    assert document.config.display_names["Q1"].column == "How old are you?"


def test_header_with_one_name_too_few_is_reported(run_tree_command):
    assert "one name short" in run_tree_command("a;G3; / 1;5;5 / 0;9;10")[1]
