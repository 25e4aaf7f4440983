"""The content of homework sheets and keys, and the tables that homework rejects."""

import re

import pytest
from pptx import Presentation

import dtviewer
from dtviewer.cli import main
from tests.helpers.models import SAMPLES_DIRECTORY, load_sample_frame
from tests.helpers.quiz_files import read_pdf_pages


def read_slide_texts(path):
    """Return the text runs of each slide of the deck at `path`."""
    return [slide.element.xpath(".//a:t/text()") for slide in Presentation(path).slides]


def read_deck_text(path):
    return " ".join(text for texts in read_slide_texts(path) for text in texts)


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("homework") / "set"
    arguments = ["homework", str(SAMPLES_DIRECTORY / "weather.csv"), "-o", str(directory), "--variants", "2"]
    assert main([*arguments, "--format", "pptx"]) == 0
    return directory


@pytest.mark.slow
@pytest.mark.parametrize("number", [1, 2])
def test_only_key_has_solution_of_its_table(output_directory, number):
    table = dtviewer.read_table(output_directory / f"table-0{number}.csv")
    sheet_text = read_deck_text(output_directory / f"sheet-0{number}.pptx")
    key_text = read_deck_text(output_directory / f"keys/key-0{number}.pptx")
    gains = dtviewer.scores(table, "Play")["gain"]
    assert f"split on {gains.idxmax()}" in key_text
    for gain in gains[gains > 1e-9]:
        assert f"{gain:.4f}" in key_text
        assert f"{gain:.4f}" not in sheet_text


@pytest.mark.slow
@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize("prefix", ["sheet", "keys/key"])
def test_every_slide_names_its_variant(output_directory, prefix, number):
    for texts in read_slide_texts(output_directory / f"{prefix}-0{number}.pptx"):
        assert f"Variant {number}" in texts


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "expected_headings"),
    [
        ([], ["Grow the tree", "Classify new examples", "Choose a threshold", "Prune a tree"]),
        (["--exercises", "prune", "classify"], ["Grow the tree", "Classify new examples", "Prune a tree"]),
        (["--exercises"], []),
    ],
)
def test_exercises_flag_selects_exercises(tmp_path, flags, expected_headings):
    assert main(["homework", str(SAMPLES_DIRECTORY / "weather.csv"), "-o", str(tmp_path), *flags]) == 0
    assert re.findall(r"Exercise \d\. (.+)", "\n".join(read_pdf_pages(tmp_path / "sheet.pdf"))) == expected_headings


@pytest.mark.parametrize("exercises", [["pruning"], "all", 3])
def test_unknown_exercise_is_rejected(tmp_path, exercises):
    with pytest.raises(dtviewer.Error, match="among classify, threshold, prune"):
        dtviewer.fit(load_sample_frame("weather"), "Play").homework(tmp_path, exercises=exercises)


def test_table_with_one_class_is_rejected(tmp_path):
    with pytest.raises(dtviewer.Error, match="two classes"):
        dtviewer.fit(load_sample_frame("weather").assign(Play="Yes"), "Play").homework(tmp_path)


def test_large_table_is_rejected_without_output(tmp_path):
    with pytest.raises(dtviewer.Error, match="at most 50 rows"):
        dtviewer.fit(load_sample_frame("penguins"), "species").homework(tmp_path / "set", 3)
    assert not (tmp_path / "set").exists()


@pytest.mark.slow
def test_table_too_small_for_variants_is_rejected_without_output(tmp_path):
    frame = load_sample_frame("weather").iloc[1:3, [0, 4]]
    with pytest.raises(dtviewer.Error, match="Add rows or columns"):
        dtviewer.fit(frame, "Play", ignore=[]).homework(tmp_path / "set", 30)
    assert not (tmp_path / "set").exists()
