"""The banner's remedies for repeated subjects, target leakage and outliers."""

import pytest

from tests.helpers.misleading_columns import create_cards_frame, create_claims_frame
from tests.helpers.repeated_rows import create_visits_frame


def drop_frame(app, frame, directory):
    path = directory / "table.csv"
    frame.to_csv(path, index=False)
    app.drop_file(path)


def has_notice(app, text):
    return any(text in notice_text for notice_text in app.notice_texts)


@pytest.mark.slow
def test_subjects_can_be_scored_separately(app, tmp_path):
    drop_frame(app, create_visits_frame(person_count=60), tmp_path)
    app.click_notice_action("Validate rows separately")
    assert app.fitted_model.training.dataset.group_ids is None
    app.click_notice_action("Keep them together")
    assert len(app.fitted_model.training.dataset.canonical_samples) == 60


def test_all_leaking_columns_are_left_out_at_once(app, tmp_path):
    drop_frame(app, create_cards_frame(), tmp_path)
    assert has_notice(app, "Without them, the score is")
    app.click_notice_action("Exclude them")
    assert [column.name for column in app.fitted_model.attributes] == ["income"]


def test_outlier_can_be_left_out(app, tmp_path):
    drop_frame(app, create_claims_frame(), tmp_path)
    app.click_notice_action("Exclude the row")
    assert app.fitted_model.tree.get_split(0).column.name == "plan"
    assert not has_notice(app, "outlier")


def test_outlier_offers_logarithm(app, tmp_path):
    drop_frame(app, create_claims_frame(), tmp_path)
    app.click_notice_action("Take logarithms")
    assert app.fitted_model.target.display_name == "log(claim)"
    assert app.fitted_model.tree.get_split(0).column.name == "plan"
