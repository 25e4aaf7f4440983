"""An extreme value of a numeric target is named, and no finding rests on it."""

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

import dtviewer
from dtviewer.data.encoding.dataset import encode_dataset
from dtviewer.data.encoding.dataset_spec import DatasetSpec
from dtviewer.data.options import ReadOptions
from dtviewer.model.evaluation.outliers import find_target_outliers
from dtviewer.storage.opening import open_document
from dtviewer.text.diagnostics.notes import collect_notes
from dtviewer.text.diagnostics.outlier_notes import iterate_outlier_notes
from tests.helpers.documents import fit_document
from tests.helpers.misleading_columns import create_claims_frame
from tests.helpers.models import NULL_PROGRESS, fit_frame


@pytest.mark.parametrize(
    ("outliers", "expected_text"),
    [
        ((50_000,), "row 38 (50,000)"),
        ((-50_000,), "row 38 (−50,000)"),
        ((50_000, 9_000, 70_000), "rows 40 (70,000), 38 (50,000) and 39 (9,000)"),
    ],
)
def test_outliers_are_named_in_note_and_on_slide(outliers, expected_text):
    model = dtviewer.fit(create_claims_frame(outliers), "claim")
    assert expected_text in model.notes[0]
    svg = model._repr_svg_()
    assert expected_text in svg
    assert "so this tree may mislead" in svg


def test_report_states_no_contrast_from_outlier(tmp_path):
    path = tmp_path / "report.pptx"
    dtviewer.fit(create_claims_frame(), "claim").export(path, content="report")
    titles = [slide.shapes.title.text for slide in Presentation(path).slides]
    assert titles == [
        "1 outlier dominates claim, so this tree may mislead",
        "The tree predicts claim by dividing the rows into 2 groups",
        "Predicted against actual",
        "Method and validation for claim",
    ]


def test_large_effect_is_neither_outlier_nor_leak():
    frame = create_claims_frame(outliers=())
    assert dtviewer.fit(frame, "claim").notes == []
    frame.loc[:7, "plan"] = "fleet"
    frame.loc[:7, "claim"] += 5000
    assert dtviewer.fit(frame, "claim").notes == []


def find_outliers(y):
    frame = pd.DataFrame({"x": np.arange(len(y)), "y": y})
    return find_target_outliers(encode_dataset(frame, DatasetSpec("y"), None, NULL_PROGRESS))


def test_skewed_target_rarely_has_outlier():
    targets = np.random.default_rng(0).lognormal(5, 1, (500, 100))
    assert np.mean([bool(find_outliers(y)) for y in targets]) <= 0.03


@pytest.mark.parametrize("seed", range(5))
def test_outlier_of_skewed_target_is_found(seed):
    y = np.random.default_rng(seed).lognormal(4, 0.6, 60)
    y[0] = 7 * y.max()
    assert find_outliers(y) == [0]


def test_several_outliers_are_found():
    y = np.random.default_rng(0).normal(400, 100, 300)
    y[:5] = [50_000, 40_000, 30_000, 30_000, 20_000]
    assert find_outliers(y) == [0, 1, 2, 3, 4]


def test_outlier_note_precedes_reading_warning(tmp_path):
    path = tmp_path / "claims.csv"
    path.write_text(create_claims_frame().to_csv(index=False) + '"unfinished')
    document = open_document(path, ReadOptions(), NULL_PROGRESS)
    notes = collect_notes(document, document.prepare_frame(), fit_document(document), None, NULL_PROGRESS)
    assert "outlier" in notes[0].text
    assert any(note.is_warning and "Skipped the last line" in note.text for note in notes)


@pytest.mark.parametrize("outlier", [-50_000, 0.001])
def test_logarithm_is_not_offered_for_low_outlier(outlier):
    frame = create_claims_frame((outlier,))
    frame.loc[frame.claim > 1, "claim"] += 10_000
    (note,) = iterate_outlier_notes(fit_frame(frame.rename(columns={"claim": "y"})))
    assert [action.label for action in note.actions] == ["Exclude the row"]
