"""Matching the values of a test file to those of the training table."""

import pytest

import dtviewer
from dtviewer.data.condition import Filter, Operator
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.reading import read_text
from dtviewer.document.document import Document
from tests.helpers.documents import create_inline_document, join_lines, save_and_reopen


@pytest.mark.parametrize("new_values", [("1", "0"), ("yes", "no"), ("T", "F"), ("1.0", "0.0")])
def test_boolean_spellings_match(new_values, tmp_path):
    model = dtviewer.Model.from_document(
        create_inline_document("member,y / TRUE,a / TRUE,a / FALSE,b / FALSE,b / FALSE,b")
    )
    (tmp_path / "new.csv").write_text("member,y\n{},a\n{},b\n".format(*new_values))
    evaluation = model.test(tmp_path / "new.csv")
    assert evaluation.score == 1
    assert not any("not in the training rows" in note for note in evaluation.notes)


def test_boolean_spellings_do_not_match_other_categories(tmp_path):
    model = dtviewer.Model.from_document(create_inline_document("sex,y / F,a / F,a / M,b / M,b"))
    (tmp_path / "new.csv").write_text("sex,y\n0,a\n")
    assert any("not in the training rows" in note for note in model.test(tmp_path / "new.csv").notes)


def test_two_digit_years_use_century_of_training_file(tmp_path):
    table = read_text(
        join_lines("day,y / 25/03/05,a / 25/03/10,a / 25/03/45,b / 25/03/50,b"), ReadOptions(first_year=1900)
    )
    (tmp_path / "new.csv").write_text(join_lines("day,y / 25/03/08,a / 25/03/48,b"))
    assert (
        dtviewer.Model.from_document(save_and_reopen(Document.from_table(table), tmp_path))
        .test(tmp_path / "new.csv")
        .score
        == 1
    )


def test_filter_matches_the_spellings_of_a_test_file(tmp_path):
    document = create_inline_document("set,x,y / Test,1,a / Test,5,b / Other,1,b / Other,5,a")
    document = document.set_filters([Filter("set", Operator.IN, values=frozenset({"Test"}))])
    (tmp_path / "new.csv").write_text(join_lines("set,x,y / TEST,1,a / TEST,5,b / OTHER,1,b"))
    assert dtviewer.Model.from_document(document).test(tmp_path / "new.csv").score == 1


def test_missing_filter_column_is_reported(tmp_path):
    document = create_inline_document("set,x,y / p,1,a / p,5,b / q,1,b / q,5,a")
    document = document.set_filters([Filter("set", Operator.IN, values=frozenset({"p"}))])
    (tmp_path / "new.csv").write_text(join_lines("x,y / 1,a / 5,b"))
    assert any(
        "filter was not applied" in note
        for note in dtviewer.Model.from_document(document).test(tmp_path / "new.csv").notes
    )


@pytest.mark.parametrize(
    ("operator", "values", "expected_score"), [(Operator.IN, {"p", "new"}, 2 / 3), (Operator.NOT_IN, {"q", "new"}, 1)]
)
def test_filter_applies_to_a_value_that_only_the_test_file_has(operator, values, expected_score, tmp_path):
    document = create_inline_document("set,x,y / p,1,a / p,5,b / q,1,b / q,5,a")
    document = document.set_filters([Filter("set", operator, values=frozenset(values))])
    (tmp_path / "new.csv").write_text(join_lines("set,x,y / p,1,a / p,5,b / new,1,b"))
    assert dtviewer.Model.from_document(document).test(tmp_path / "new.csv").score == pytest.approx(expected_score)
