"""An ensemble's default slide and its report describe the whole model, and never one member."""

import re

import numpy as np
import pandas as pd
import pytest
from pptx import Presentation

import dtviewer
from dtviewer.cli import main
from dtviewer.model.explanation import leading_attributes
from tests.helpers.exported_files import join_slide_text, read_svg_texts
from tests.helpers.subscribers import create_subscribers_frame

pytestmark = pytest.mark.slow

ROW_COUNT = 400


def export_slides(model, directory, **options):
    model.export(directory / "model.pptx", **options)
    return list(Presentation(directory / "model.pptx").slides)


def export_title(frame, directory):
    """Return the title of the default slide of a forest that predicts the column y of `frame`."""
    (slide,) = export_slides(dtviewer.fit(frame, "y", ensemble="forest", trees=20), directory)
    return slide.shapes.title.text


def create_numbers_frame():
    rng = np.random.default_rng(0)
    return pd.DataFrame(rng.uniform(-1, 1, (ROW_COUNT, 3)).round(2), columns=["size", "weight", "noise"])


def fit_subscribers(ensemble):
    return dtviewer.fit(create_subscribers_frame(ROW_COUNT), "churn", ensemble=ensemble, trees=20)


@pytest.mark.parametrize("ensemble", ["forest", "boosting"])
def test_default_slide_has_finding_score_and_explanations(tmp_path, ensemble):
    model = fit_subscribers(ensemble)
    (slide,) = export_slides(model, tmp_path)
    dependence = model.compute_partial_dependence("contract")
    expected_title = (
        f"The predicted churn rate is {dependence.max():.0%} where contract is monthly "
        f"and {dependence.min():.0%} where it is {dependence.idxmin()}, all else equal"
    )
    assert slide.shapes.title.text == expected_title
    text = join_slide_text(slide)
    for expected_text in ("(baseline ", "Permutation importance", "Partial dependence", "400 rows"):
        assert expected_text in text
    assert "not the ensemble's prediction" not in text + slide.notes_slide.notes_text_frame.text


@pytest.mark.parametrize(
    ("compute_target", "expected_pattern"),
    [
        (
            lambda rows: 10 * rows["size"],
            r"The prediction of y rises from −\S+ to \S+ with size going from −0.\d+ to 0.\d+, .+",
        ),
        (
            lambda rows: -10 * rows["size"],
            r"The prediction of y falls from \S+ to −\S+ with size going from .+, all else equal",
        ),
        (
            lambda rows: 10 * rows["size"] ** 2,
            r"The prediction of y ranges from .+ over the common values of size, all else equal",
        ),
        (lambda rows: 30 * rows["size"] * rows["weight"], r"To predict y, the forest relies most on \w+, then on \w+"),
        (lambda rows: 0 * rows["size"], "No clear pattern in y was found"),
    ],
    ids=["rising", "falling", "curved", "interaction", "noise"],
)
def test_title_follows_shape_of_dependence(tmp_path, compute_target, expected_pattern):
    frame = create_numbers_frame()
    frame["y"] = compute_target(frame) + np.random.default_rng(1).normal(scale=2, size=ROW_COUNT)
    assert re.fullmatch(expected_pattern, export_title(frame, tmp_path))


def test_title_of_many_classes_names_no_class(tmp_path):
    frame = create_numbers_frame()
    frame["y"] = pd.qcut(frame["size"] + np.random.default_rng(1).normal(scale=0.3, size=ROW_COUNT), 3, list("abc"))
    assert export_title(frame, tmp_path) == "To predict y, the forest relies most on size"


def test_title_names_leak_instead_of_finding(tmp_path):
    frame = create_subscribers_frame(ROW_COUNT).rename(columns={"churn": "y"})
    frame["refund"] = np.where(frame["y"] == "Yes", frame["tenure"] + 0.5, 0.0)
    assert export_title(frame, tmp_path) == "The forest relies most on refund, which is likely target leakage"


@pytest.mark.parametrize("suffix", [".dot", ".tex"])
@pytest.mark.parametrize(("ensemble", "expected_text"), [("forest", "Tree 1 of the 20"), ("boosting", "round 1 of 20")])
def test_format_for_one_tree_names_its_member(tmp_path, suffix, ensemble, expected_text):
    path = tmp_path / f"member{suffix}"
    fit_subscribers(ensemble).export(path)
    assert expected_text in path.read_text(encoding="utf-8")


def test_command_exports_member_only_on_request(tmp_path):
    create_subscribers_frame(ROW_COUNT).to_csv(tmp_path / "table.csv", index=False)
    path = tmp_path / "slide.svg"
    arguments = ["export", str(tmp_path / "table.csv"), "--ensemble", "forest", "--trees", "5", "-o", str(path)]
    assert main(arguments) == 0
    assert "What the forest relies on most" in read_svg_texts(path)
    assert main([*arguments, "--content", "tree"]) == 0
    assert "Tree 1 of the 5 trees that vote on churn" in read_svg_texts(path)


def test_report_on_few_rows_quotes_no_fifth_of_them(tmp_path):
    model = dtviewer.fit(create_subscribers_frame(40), "churn", ensemble="forest", trees=20)
    summary = join_slide_text(export_slides(model, tmp_path, content="report")[0])
    assert "is the strongest predictor" in summary
    assert "20% of rows" not in summary


def test_report_leads_with_explanations_and_computes_each_curve_once(tmp_path, monkeypatch):
    computed_names = []
    compute_partial_dependence = leading_attributes.compute_partial_dependence

    def record_dependence(input_column, *arguments):
        computed_names.append(input_column.column.name)
        return compute_partial_dependence(input_column, *arguments)

    monkeypatch.setattr(leading_attributes, "compute_partial_dependence", record_dependence)
    slides = export_slides(fit_subscribers("boosting"), tmp_path, content="report")
    texts = [join_slide_text(slide) for slide in slides]
    expected_texts = ["Main findings", "Permutation importance", "SHAP values of", "Partial dependence", "An example"]
    for text, expected_text in zip(texts, expected_texts, strict=False):
        assert expected_text in text
    assert "by round" in slides[-2].shapes.title.text
    assert not any("not the ensemble's prediction" in text for text in texts)
    assert sorted(computed_names) == ["age", "contract", "tenure"]


def test_report_omits_shap_values_that_would_not_be_exact(tmp_path):
    frame = create_numbers_frame()
    frame["y"] = np.where(frame["size"] > 0, "high", "low")
    frame.loc[::9, "size"] = np.nan
    model = dtviewer.fit(frame, "y", ensemble="bagging", algorithm="c45", vote="majority", trees=5)
    text = " ".join(map(join_slide_text, export_slides(model, tmp_path, content="report")))
    assert "not cause and effect" in text
    assert "SHAP" not in text


@pytest.mark.parametrize(("offset", "value_pattern"), [(0, r"−?0\.\d{2,3}"), (500, r"(499|500)\.\d{1,2}")])
def test_title_rounds_values_only_as_far_as_they_still_differ(tmp_path, offset, value_pattern):
    rng = np.random.default_rng(0)
    sizes = rng.uniform(-1, 1, ROW_COUNT)
    y = 10 * sizes + rng.normal(scale=4, size=ROW_COUNT)
    title = export_title(pd.DataFrame({"size": offset + sizes, "y": y}), tmp_path)
    assert re.search(f"going from {value_pattern} to {value_pattern},", title)
