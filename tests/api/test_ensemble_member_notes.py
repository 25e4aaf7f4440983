"""The tree or the rules of one member of an ensemble are labelled as such in every output."""

import json

import pytest
from pptx import Presentation

import dtviewer
from dtviewer.cli.commands import main
from dtviewer.model.inspection.rule_set import RuleSource
from dtviewer.scene.tables.segment_table import SegmentTable
from tests.helpers.models import fit_frame, load_sample_frame

MEMBER_NOTE = "This is tree 1 of 5, not the ensemble's prediction"
FOREST_SETTINGS = {"ensemble": "forest", "trees": 5}


@pytest.fixture(params=[("weather", "Play"), ("penguins", "species")], ids=["lesson", "table"])
def sample(request):
    name, target = request.param
    return load_sample_frame(name), target


def test_python_outputs_name_the_member(sample):
    frame, target = sample
    model = dtviewer.fit(frame, target, **FOREST_SETTINGS)
    test_result = model.test(frame)
    assert model.to_text().startswith(MEMBER_NOTE)
    assert model.to_dict()["note"] == MEMBER_NOTE
    assert model.to_networkx().graph["note"] == MEMBER_NOTE
    assert set(model.segments()["note"]) == {MEMBER_NOTE}
    assert set(test_result.segments["note"]) == {MEMBER_NOTE}
    assert MEMBER_NOTE in test_result.to_text()


def test_single_tree_has_no_member_note(sample):
    model = dtviewer.fit(*sample)
    assert "ensemble" not in model.to_text()
    assert "note" not in model.to_dict()
    assert "note" not in model.segments()


def test_tree_command_names_the_member(tmp_path, capsys):
    path = tmp_path / "weather.csv"
    load_sample_frame("weather").to_csv(path, index=False)
    assert main(["tree", str(path), "--json", "--ensemble", "forest", "--trees", "5"]) == 0
    assert json.loads(capsys.readouterr().out)["note"] == MEMBER_NOTE


def test_slide_names_the_member_under_a_custom_title(sample, tmp_path):
    path = tmp_path / "tree.pptx"
    dtviewer.fit(*sample, **FOREST_SETTINGS).export(path, content="tree", title="Findings", caption="")
    slide = Presentation(path).slides[0]
    assert MEMBER_NOTE in " ".join(slide.element.xpath(".//a:t/text()"))
    assert MEMBER_NOTE in slide.notes_slide.notes_text_frame.text


def test_rules_table_names_the_member():
    assert MEMBER_NOTE in SegmentTable(RuleSource(fit_frame(load_sample_frame("weather"), **FOREST_SETTINGS))).caption
