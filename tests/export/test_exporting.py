"""Export options, invalid requests, write failures and output size."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread

import dtviewer
from dtviewer.cli import main
from tests.helpers.datasets import create_rare_buyers_frame
from tests.helpers.exported_files import read_svg_texts
from tests.helpers.models import SAMPLES_DIRECTORY


@pytest.mark.parametrize(
    ("theme", "expected_background"),
    [("light", (1, 1, 1, 1)), ("transparent", (1, 1, 1, 0)), ("dark", (0.106, 0.122, 0.149, 1))],
)
def test_png_has_requested_size_and_background(weather_model, tmp_path, theme, expected_background):
    weather_model.export(tmp_path / "tree.png", theme=theme, dpi=72, shape="4:3")
    pixels = imread(tmp_path / "tree.png")
    assert pixels.shape == (540, 720, 4)
    assert pixels[0, 0] == pytest.approx(expected_background, abs=0.005)


def test_greyscale_theme_has_no_colour(weather_model, tmp_path):
    weather_model.export(tmp_path / "tree.png", theme="greyscale", dpi=72)
    assert np.ptp(imread(tmp_path / "tree.png")[..., :3], axis=2).max() == 0


def test_title_and_legend_are_optional(weather_model, tmp_path):
    weather_model.export(tmp_path / "plain.svg", title="", legend=False)
    weather_model.export(tmp_path / "titled.svg", title="Tennis")
    extra_texts = set(read_svg_texts(tmp_path / "titled.svg")) - set(read_svg_texts(tmp_path / "plain.svg"))
    assert {"Tennis", "Play:"} <= extra_texts
    assert len(extra_texts) == 3


@pytest.fixture(scope="module")
def steps_pdf(tmp_path_factory):
    path = tmp_path_factory.mktemp("pdf") / "steps.pdf"
    assert main(["export", str(SAMPLES_DIRECTORY / "weather.csv"), "-o", str(path), "--steps"]) == 0
    return path.read_bytes()


@pytest.mark.slow
def test_pdf_has_one_page_per_step(steps_pdf):
    assert b"/Count 25" in steps_pdf  # 9 slides, of which three build up in 6, 5 and 5 steps


@pytest.mark.slow
def test_pdf_embeds_truetype_fonts(steps_pdf):
    assert b"/FontFile2" in steps_pdf
    assert b"/Type3" not in steps_pdf


@pytest.mark.parametrize(
    ("file_name", "options", "expected_message"),
    [("tree.gif", {}, ".png"), ("tree.png", {"steps": True}, "pages"), ("tree.png", {"dpi": 1}, "dpi")],
)
def test_invalid_request_is_rejected_without_output(weather_model, tmp_path, file_name, options, expected_message):
    with pytest.raises(dtviewer.Error, match=expected_message):
        weather_model.export(tmp_path / file_name, **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file_name", "options", "expected_message"),
    [("r.png", {}, "pages"), ("r.pdf", {"steps": True}, "either"), ("r.pdf", {"content": "poem"}, "tree, report")],
)
def test_invalid_report_request_is_rejected(tmp_path, file_name, options, expected_message):
    model = dtviewer.fit(create_rare_buyers_frame(200), "buys")
    with pytest.raises(dtviewer.Error, match=expected_message):
        model.export(tmp_path / file_name, **{"content": "report"} | options)


def test_chart_cannot_be_exported_as_dot(weather_model, tmp_path):
    with pytest.raises(dtviewer.Error, match=r"must end in \.png, \.svg, \.pdf, \.pptx or \.tex"):
        weather_model.export(tmp_path / "chart.dot", content="impurity")


def test_write_failure_keeps_existing_file(weather_model, tmp_path, monkeypatch):
    def write_until_disk_full(request, stream):
        stream.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "tree.svg").write_text("old")
    monkeypatch.setattr("dtviewer.export.writers.svg.write", write_until_disk_full)
    with pytest.raises(dtviewer.Error, match="No space left"):
        weather_model.export(tmp_path / "tree.svg")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("tree.svg", "old")]


@pytest.mark.slow
def test_file_size_is_bounded_for_deep_and_large_trees(tmp_path):
    rng = np.random.default_rng(0)
    alternating_frame = pd.DataFrame({"x": range(1500), "y": ["a", "b"] * 750})
    noise_frame = pd.DataFrame({"x": rng.random(200_000), "z": rng.random(200_000), "y": rng.random(200_000) < 0.5})
    for frame in (alternating_frame, noise_frame):
        model = dtviewer.fit(frame, "y", pruning="none")
        for suffix in (".svg", ".pptx"):
            model.export(tmp_path / f"tree{suffix}")
            assert (tmp_path / f"tree{suffix}").stat().st_size < 600_000
