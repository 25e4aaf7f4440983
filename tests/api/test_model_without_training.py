"""A model with no training context predicts, draws and exports, and refuses what needs its training table."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import dtviewer
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.preprocessor import Preprocessor
from dtviewer.document.document import DisplayOptions
from dtviewer.errors import NoTrainingDataError
from dtviewer.model.criteria import CRITERIA
from dtviewer.model.ensembles.registry import RANDOM_FOREST
from dtviewer.model.ensembles.voting import VotingEnsemble, VotingMember
from dtviewer.model.fitted_model import FittedModel
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.text.diagnostics.slide_text import build_slide_text
from tests.helpers.models import NULL_PROGRESS, create_random_frame, fit_frame
from tests.helpers.queries import assert_matches_model, export_query
from tests.helpers.scene_checks import list_scene_texts

CLASSIFICATION_FRAME = create_random_frame(0, 200, class_count=2)
REGRESSION_FRAME = create_random_frame(0, 200, class_count=0)
SETTINGS = {"pruning": "none", "max_depth": 3}
each_frame = pytest.mark.parametrize("frame", [CLASSIFICATION_FRAME, REGRESSION_FRAME], ids=["classes", "numbers"])


def build_bare_model(tree, **fields):
    """Return a model that is made from `tree` alone, as an importer would make one."""
    column_names = [column.name for column in (*tree.attributes, tree.target)]
    fitted_model = FittedModel(
        attributes=tree.attributes,
        target=tree.target,
        preprocessor=Preprocessor(Pipeline(), column_names, filters=()),
        tree=tree,
        criterion=CRITERIA["variance" if tree.is_regression else "gini"],
        **fields,
    )
    return dtviewer.Model(fitted_model)


def create_model_pair(frame):
    """Return a model fitted to `frame`, and one with the same tree and no training context."""
    return dtviewer.fit(frame, "y", **SETTINGS), build_bare_model(fit_frame(frame, **SETTINGS).tree)


@each_frame
def test_predictions_and_structure_match_trained_model(frame):
    trained_model, bare_model = create_model_pair(frame)
    assert bare_model.predict(frame).tolist() == trained_model.predict(frame).tolist()
    assert bare_model.apply(frame).tolist() == trained_model.apply(frame).tolist()
    assert bare_model.to_dict() == trained_model.to_dict()
    assert bare_model.to_text() == trained_model.to_text()
    assert repr(bare_model) == "<dtviewer.Model: Decision tree · 8 leaves>"


def test_probabilities_match_trained_model():
    trained_model, bare_model = create_model_pair(CLASSIFICATION_FRAME)
    assert bare_model.predict_proba(CLASSIFICATION_FRAME).equals(trained_model.predict_proba(CLASSIFICATION_FRAME))


def test_predicted_file_matches_trained_model(tmp_path):
    trained_model, bare_model = create_model_pair(CLASSIFICATION_FRAME)
    CLASSIFICATION_FRAME.replace("red", "teal").to_csv(tmp_path / "rows.csv", index=False)
    expected_notes = trained_model.predict_file(tmp_path / "rows.csv", tmp_path / "expected.csv", details=True)
    assert bare_model.predict_file(tmp_path / "rows.csv", tmp_path / "actual.csv", details=True) == expected_notes
    assert any("teal" in note for note in expected_notes)
    assert (tmp_path / "actual.csv").read_bytes() == (tmp_path / "expected.csv").read_bytes()


@each_frame
def test_query_matches_predictions(frame):
    _, bare_model = create_model_pair(frame)
    query = export_query(bare_model, dialect="sqlite", table="samples")
    with closing(sqlite3.connect(":memory:")) as connection:
        frame.to_sql("samples", connection, index=False)
        assert_matches_model(bare_model, frame, pd.read_sql(query.text, connection))


@each_frame
def test_dot_has_every_split(frame, tmp_path):
    _, bare_model = create_model_pair(frame)
    bare_model.export(tmp_path / "tree.dot")
    assert (tmp_path / "tree.dot").read_text(encoding="utf-8").count(" -> ") == 14


@each_frame
@pytest.mark.parametrize("style", ["counts", "answers"])
@pytest.mark.parametrize("direction", ["down", "right"])
def test_slide_shows_root_split(frame, style, direction):
    fitted_model = create_model_pair(frame)[1]._fitted_model
    details = ("counts", "impurity", "score", "number")
    display_options = DisplayOptions(direction=direction, details=details, style=style, shows_pruned_nodes=True)
    slides = TreeSlides(fitted_model, display_options, build_slide_text(fitted_model, None))
    page = slides.build_pages(PageSetup(), multi_page=True, progress=NULL_PROGRESS)[0]
    assert fitted_model.tree.get_split(0).column.name in " ".join(list_scene_texts(page))


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["svg", "png", "pdf", "pptx", "tex"])
@pytest.mark.parametrize("max_depth", [0, 3])
def test_picture_is_exported(tmp_path, suffix, max_depth):
    tree = fit_frame(CLASSIFICATION_FRAME, pruning="none", max_depth=max_depth).tree
    build_bare_model(tree, positive_class=1).export(tmp_path / f"tree.{suffix}")
    assert (tmp_path / f"tree.{suffix}").stat().st_size > 0


def test_ensemble_votes_and_exports_without_training_data(tmp_path):
    models = [fit_frame(REGRESSION_FRAME, pruning="none", max_depth=depth) for depth in (1, 3)]
    members = tuple(VotingMember.from_tree(model.tree) for model in models)
    bare_model = build_bare_model(
        models[0].tree, ensemble=VotingEnsemble(RANDOM_FOREST, members, uses_soft_voting=True)
    )
    expected = sum(model.predict(REGRESSION_FRAME, NULL_PROGRESS) for model in models) / 2
    assert bare_model.predict(REGRESSION_FRAME) == pytest.approx(expected)
    assert bare_model.oob_score is None
    assert repr(bare_model).startswith("<dtviewer.Model: Random forest of 2 trees")
    assert "<svg" in bare_model._repr_svg_()
    bare_model.export(tmp_path / "slide.svg")
    assert "Impurity importance" in (tmp_path / "slide.svg").read_text(encoding="utf-8")
    assert export_query(bare_model).text.startswith("-- Random forest of 2 trees")


@pytest.mark.parametrize(
    "operation",
    [
        lambda model, _: model.score,
        lambda model, _: model.training_score,
        lambda model, _: model.agreement,
        lambda model, _: model.notes,
        lambda model, _: model.segments(),
        lambda model, _: model.test(CLASSIFICATION_FRAME),
        lambda model, directory: model.save(directory / "tree.dtree"),
        lambda model, directory: model.homework(directory / "homework"),
        lambda model, directory: model.export(directory / "steps.pdf", steps=True),
        *(
            lambda model, directory, content=content: model.export(directory / "tree.pdf", content=content)
            for content in ("report", "regions", "pruning", "forest", "worksheet", "key")
        ),
    ],
)
def test_operation_on_training_data_raises_error(tmp_path, operation):
    _, bare_model = create_model_pair(CLASSIFICATION_FRAME)
    with pytest.raises(NoTrainingDataError, match="needs a table with the model's inputs"):
        operation(bare_model, tmp_path)
    assert not list(tmp_path.iterdir())
