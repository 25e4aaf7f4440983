"""Markup, control characters and non-Latin scripts in the user's text, in each export format."""

import json
import logging
import subprocess
import warnings
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import fontManager
from pptx import Presentation

import dtviewer
from dtviewer.scene import fonts
from tests.helpers.exported_files import SVG_TEXT_TAG, list_text_runs, read_svg_texts, require_executable

VALUES = [r"\input{x} \N", "50% & $5_#", 'a "b" --c~^', "<b>&lt;|`", "Été ß", "東京 Ω"]
COLUMN_NAME = r"}; \end{document} %"


@pytest.fixture(scope="module")
def model():
    return dtviewer.fit(pd.DataFrame({COLUMN_NAME: VALUES * 2, "y": VALUES[::-1] * 2}), "y")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "values", "classes"),
    [
        ("a-->b", ["--", "]]>"], ["x-", "y"]),
        ("price", ["$5-$10", "$10_$20"], ["$10%-$20%", "b"]),
        ("R&D > 5", ["x", "y"], ["<18", "<b>A&B"]),
        ("天気", ["晴れ", "雨"], ["行く", "行かない"]),
    ],
)
def test_user_text_is_exported_verbatim(tmp_path, name, values, classes):
    model = dtviewer.fit(pd.DataFrame({name: values, "y": classes}), "y")
    for suffix in (".png", ".svg", ".pdf", ".pptx"):
        model.export(tmp_path / f"tree{suffix}")
    expected = {f"{name}?", *values, *classes}
    assert expected <= set(read_svg_texts(tmp_path / "tree.svg"))
    assert expected <= {run.text for run in list_text_runs(Presentation(tmp_path / "tree.pptx").slides[0])}


def test_control_characters_give_valid_xml(tmp_path):
    model = dtviewer.fit(pd.DataFrame({"a\x0bb": ["p\x00", "q\x1b"], "y": ["u\ufffe", "v"]}), "y")
    model.export(tmp_path / "tree.svg")
    model.export(tmp_path / "tree.pptx", steps=True)
    assert "a b?" in read_svg_texts(tmp_path / "tree.svg")


@pytest.mark.skipif(not any("CJK" in font.name for font in fontManager.ttflist), reason="no font for Japanese")
def test_japanese_has_no_missing_glyphs(tmp_path, caplog):
    model = dtviewer.fit(pd.DataFrame({"天気": ["晴れ", "雨"], "判定": ["行く", "行かない"]}), "判定")
    with warnings.catch_warnings(), caplog.at_level(logging.WARNING):
        warnings.simplefilter("error", UserWarning)
        model.export(tmp_path / "tree.png")
    assert len({fonts.get_text_path(character, bold=False).vertices.tobytes() for character in "天気雨"}) == 3
    assert caplog.messages == []


def test_right_to_left_name_does_not_reorder_threshold():
    threshold_vertices = fonts.get_text_path("≤ 30", bold=False).vertices
    trailing_vertices = fonts.get_text_path("גיל ≤ 30", bold=False).vertices[-len(threshold_vertices) :]
    assert np.ptp(trailing_vertices[:, 0] - threshold_vertices[:, 0]) < 0.05


@pytest.fixture
def tex_source(model, tmp_path):
    model.export(tmp_path / "tree.tex")
    return (tmp_path / "tree.tex").read_text(encoding="utf-8")


def test_tex_escapes_user_text(tex_source):
    assert tex_source.count(r"\end{document}") == 1
    assert r"\input" not in tex_source
    assert r"50\% \& \$5\_\#" in tex_source


def test_tex_has_japanese_only_in_comments(tex_source):
    assert all(line.lstrip().startswith("%") for line in tex_source.splitlines() if "東" in line)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "expected_texts"),
    [("tree", [COLUMN_NAME, *VALUES[:3]]), ("impurity", ["Gini"])],
    ids=["tree", "impurity"],
)
def test_pdflatex_renders_user_text(model, tmp_path, content, expected_texts):
    model.export(tmp_path / "tree.tex", content=content, shape="tight")
    compile_command = [require_executable("pdflatex"), "-halt-on-error", "tree.tex"]
    subprocess.run(compile_command, cwd=tmp_path, check=True, capture_output=True)
    extract_command = [require_executable("pdftotext"), "tree.pdf", "-"]
    pdf_text = subprocess.check_output(extract_command, cwd=tmp_path, encoding="utf-8")
    for expected in expected_texts:
        assert expected.replace(" ", "") in pdf_text.replace(" ", "")


@pytest.mark.slow
def test_graphviz_renders_user_text(model, tmp_path):
    model.export(tmp_path / "tree.dot")
    graph = json.loads(subprocess.check_output([require_executable("dot"), "-Tjson", tmp_path / "tree.dot"]))
    root_and_edges = [graph["objects"][0], *graph["edges"]]
    operations = [operation for element in root_and_edges for operation in element["_ldraw_"]]
    drawn_texts = {operation["text"].strip() for operation in operations if "text" in operation}
    assert {f"{COLUMN_NAME}?", *VALUES} <= drawn_texts


def test_notebook_svg_has_user_text(model):
    svg = ElementTree.fromstring(model._repr_svg_())
    assert {f"{COLUMN_NAME}?", *VALUES} <= {element.text for element in svg.iter(SVG_TEXT_TAG)}
