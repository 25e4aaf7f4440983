"""A model that was exported as PMML predicts the same after it is imported."""

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.errors import Error
from tests.helpers.pmml_documents import build_document, build_schema, build_tree_model, import_document
from tests.helpers.pmml_generators import INPUT_FIELDS, INPUT_NAMES, NUMBER_FIELD, TreeGenerator, generate_rows

pytestmark = pytest.mark.filterwarnings("ignore::dtviewer.errors.ExportWarning")
SETTINGS = {
    "cart": {"algorithm": "cart"},
    "c45": {"algorithm": "c45"},
    "chaid": {"algorithm": "chaid"},
    "forest": {"ensemble": "forest", "trees": 4},
    "hard_vote": {"ensemble": "bagging", "trees": 4, "vote": "majority"},
    "adaboost": {"ensemble": "adaboost", "trees": 4},
    "boosting": {"ensemble": "boosting", "trees": 3},
}
CASES = [
    *((name, class_count) for name in SETTINGS for class_count in (2, 3)),
    *((name, 0) for name in ("cart", "forest", "boosting")),
]


def create_table(class_count):
    """Return a table whose target has `class_count` classes, or numbers for 0."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"size": random.normal(size=300).round(1), "colour": random.choice(list("abcd"), 300)})
    numbers = table["size"] + (table["colour"] < "c") + random.normal(size=300) / 2
    target = pd.qcut(numbers, class_count, labels=list("xyz")[:class_count]).astype(str) if class_count else numbers
    return table.mask(random.random(table.shape) < 0.1).assign(target=target)


def reimport_model(model, directory):
    model.export(directory / "exported.pmml")
    return dtviewer.import_model(directory / "exported.pmml")


@pytest.mark.parametrize(("name", "class_count"), CASES)
def test_exported_model_predicts_the_same(name, class_count, tmp_path):
    table = create_table(class_count)
    model = dtviewer.fit(table, "target", max_depth=3, **SETTINGS[name])
    imported_model = reimport_model(model, tmp_path)
    rows = table.replace({"colour": {"d": "unseen"}})
    if class_count:
        np.testing.assert_allclose(imported_model.predict_proba(rows), model.predict_proba(rows), atol=1e-12)
        assert imported_model.predict(rows).tolist() == model.predict(rows).tolist()
    else:
        np.testing.assert_allclose(imported_model.predict(rows), model.predict(rows), atol=1e-12)


def test_exported_surrogates_predict_the_same(tmp_path):
    root = TreeGenerator(3, is_classifier=False).generate_root("crt", 3)
    tree = build_tree_model(build_schema(INPUT_NAMES), root)
    model = import_document(build_document([*INPUT_FIELDS, NUMBER_FIELD], tree), tmp_path)
    imported_model = reimport_model(model, tmp_path)
    rows = generate_rows(0)
    assert imported_model._fitted_model.tree.surrogates
    assert imported_model.predict(rows).tolist() == model.predict(rows).tolist()


def test_ensemble_with_decision_threshold_is_refused(tmp_path):
    model = dtviewer.fit(create_table(2), "target", **SETTINGS["boosting"]).with_decision_threshold(0.2)
    with pytest.raises(Error, match="decision threshold"):
        reimport_model(model, tmp_path)
