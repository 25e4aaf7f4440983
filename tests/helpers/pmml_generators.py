"""Random PMML trees in the manner of each program that writes them, and rows that probe their splits."""

from itertools import count

import numpy as np
import pandas as pd

from tests.helpers.pmml_documents import (
    FALSE,
    TRUE,
    build_comparison,
    build_compound,
    build_data_field,
    build_element,
    build_node,
    build_set_test,
)
from tests.helpers.pmml_evaluator import evaluate_pmml

CLASSES = ("low", "mid", "high")
THRESHOLDS = {"length": (-1.5, 0.0, 0.1, 2.45), "mass": (0.1, 0.7, 2.45, 16777217.0), "visits": (1, 2, 4, 7)}
CATEGORIES = {"colour": ("red", "dark blue", 'say "hi"', "green"), "region": (1, 2, 3, 9)}
GRADES = ("poor", "fair", "good")
INPUT_NAMES = [*THRESHOLDS, *CATEGORIES, "grade"]
INPUT_FIELDS = (
    build_data_field("length"),
    build_data_field("mass", "float"),
    build_data_field("visits", "integer"),
    build_data_field("colour", "string", CATEGORIES["colour"]),
    build_data_field("region", "integer", CATEGORIES["region"]),
    build_data_field("grade", "string", GRADES, optype="ordinal"),
)
CLASS_FIELD = build_data_field("y", "string", CLASSES)
NUMBER_FIELD = build_data_field("y")
PROBABILITY_OUTPUT = build_element(
    "Output",
    *(
        build_element("OutputField", name=name, feature="probability", value=name, dataType="double")
        for name in CLASSES
    ),
)


def assert_same_predictions(model, document, rows):
    """Assert that `model` agrees with the evaluator on each of `rows` for which `document` gives a prediction."""
    expected = evaluate_pmml(document, rows).dropna(subset="y")
    rows = rows.loc[expected.index]
    assert len(rows) >= 30
    predictions = model.predict(rows)
    if predictions.dtype.kind == "f":
        np.testing.assert_allclose(predictions, expected["y"].astype(float), rtol=0, atol=1e-12)
        return
    probabilities = model.predict_proba(rows)
    class_names = expected.columns.intersection(CLASSES)
    np.testing.assert_allclose(probabilities[class_names], expected[class_names].astype(float), rtol=0, atol=1e-12)
    is_tied = (probabilities.eq(probabilities.max(axis=1), axis=0).sum(axis=1) > 1).to_numpy()
    assert predictions[~is_tied].tolist() == expected["y"][~is_tied].tolist()


def generate_rows(seed, row_count=250):
    """Return rows at and beside each threshold, with missing and unseen values."""
    random = np.random.default_rng(seed)
    choices = {
        "visits": list(range(9)),
        "colour": [*CATEGORIES["colour"], "purple"],
        "region": [*CATEGORIES["region"], 5],
        "grade": list(GRADES),
    }
    for name in ("length", "mass"):
        thresholds = np.array(THRESHOLDS[name])
        single_thresholds = thresholds.astype(np.float32)
        neighbours = [np.nextafter(array, limit) for array in (thresholds, single_thresholds) for limit in (-1e9, 1e9)]
        choices[name] = np.concatenate([thresholds, single_thresholds, *neighbours, [-9, 1e8]]).tolist()
    columns = {}
    for name in INPUT_NAMES:
        values = [choices[name][index] for index in random.integers(len(choices[name]), size=row_count)]
        dtype = {"visits": "Int64", "region": "Int64"}.get(name)
        columns[name] = pd.Series(values, dtype=dtype).mask(random.random(row_count) < 0.25)
    return pd.DataFrame(columns)


class TreeGenerator:
    """Generates the nodes of trees. Each `generate_*_predicates` method gives the predicates of one node's children."""

    def __init__(self, seed, *, is_classifier):
        self._random = np.random.default_rng(seed)
        self._is_classifier = is_classifier
        self._node_ids = count()

    def generate_root(self, manner, depth):
        """Return the root Node of a tree whose splits are written in `manner`."""
        return self._generate_node(getattr(self, f"generate_{manner}_predicates"), TRUE, next(self._node_ids), depth)

    def _generate_node(self, generate_predicates, predicate, node_id, depth):
        is_leaf = depth == 0 or (node_id and self._random.random() < 0.15)
        predicates = [] if is_leaf else generate_predicates()
        child_ids = [next(self._node_ids) for _ in predicates]
        children = [
            self._generate_node(generate_predicates, child_predicate, child_id, depth - 1)
            for child_predicate, child_id in zip(predicates, child_ids, strict=True)
        ]
        attributes = {"id": node_id, "defaultChild": self._choose(child_ids) if children else None}
        if not self._is_classifier:
            return build_node(predicate, self._random.normal(), *children, **attributes)
        counts = dict(zip(CLASSES, self._random.integers(1, 1000, len(CLASSES)).tolist(), strict=True))
        return build_node(predicate, self._choose(CLASSES), *children, counts=counts, **attributes)

    def _choose(self, options):
        return options[self._random.integers(len(options))]

    def _shuffle(self, items):
        return [items[index] for index in self._random.permutation(len(items))]

    def _generate_pair(self, name):
        """Return two predicates on `name` that no value passes both of. A category may pass neither."""
        if name in CATEGORIES:
            values = self._shuffle(CATEGORIES[name])
            if self._random.random() < 0.3:
                return [build_set_test(name, values[:2]), build_set_test(name, values[:2], "isNotIn")]
            return [build_set_test(name, values[:1]), build_set_test(name, values[self._choose([1, 2]) :])]
        operators = self._choose([("lessThan", "greaterOrEqual"), ("lessOrEqual", "greaterThan")])
        threshold = self._choose(THRESHOLDS.get(name, GRADES))
        return self._shuffle([build_comparison(name, operator, threshold) for operator in operators])

    def generate_rpart_predicates(self):
        """Return a split with surrogates on other columns."""
        pairs = [self._generate_pair(name) for name in self._shuffle(INPUT_NAMES)[: self._choose([1, 2, 4])]]
        if len(pairs) == 1:
            return pairs[0]
        return [build_compound("surrogate", *operands) for operands in zip(*pairs, strict=True)]

    def generate_crt_predicates(self):
        """Return a split with surrogates that end in the direction of the remaining rows, as SPSS CRT has."""
        pairs = [self._generate_pair(name) for name in self._shuffle(INPUT_NAMES)[: self._choose([1, 3])]]
        pairs.append(self._shuffle([TRUE, FALSE]))
        return [build_compound("surrogate", *operands) for operands in zip(*pairs, strict=True)]

    def generate_chaid_predicates(self):
        """Return a multiway split whose surrogates give the direction of missing values, as SPSS CHAID has."""
        name = self._choose([*THRESHOLDS, *CATEGORIES])
        if name in CATEGORIES:
            values = self._shuffle(CATEGORIES[name])
            predicates = [build_set_test(name, group) for group in (values[:2], values[2:3], values[3:])]
        else:
            thresholds = sorted(self._shuffle(THRESHOLDS[name])[:2])
            lower_tests = [TRUE, *(build_comparison(name, "greaterThan", value) for value in thresholds)]
            upper_tests = [*(build_comparison(name, "lessOrEqual", value) for value in thresholds), TRUE]
            predicates = [build_compound("and", *tests) for tests in zip(lower_tests, upper_tests, strict=True)]
        has_missing_branch = self._random.random() < 0.3
        directions = self._shuffle([FALSE, FALSE, FALSE if has_missing_branch else TRUE])
        predicates = [build_compound("surrogate", *pair) for pair in zip(predicates, directions, strict=True)]
        return self._shuffle([*predicates, build_comparison(name, "isMissing")]) if has_missing_branch else predicates

    def generate_knime_predicates(self):
        """Return a binary split with "or isMissing", or a branch for each category."""
        name = self._choose(INPUT_NAMES)
        if name in CATEGORIES and self._random.random() < 0.5:
            return [build_comparison(name, "equal", value) for value in self._shuffle(CATEGORIES[name])]
        predicates = self._generate_pair(name)
        if self._random.random() < 0.5:
            predicates[0] = build_compound("or", predicates[0], build_comparison(name, "isMissing"))
        return self._shuffle(predicates)

    def generate_compact_predicates(self):
        """Return a list of tests of any columns, which may end in True, as JPMML's converters write."""
        predicates = [self._generate_pair(self._choose(INPUT_NAMES))[0] for _ in range(self._choose([1, 2, 3]))]
        return [*predicates, TRUE] if self._random.random() < 0.3 else predicates

    def generate_arbitrary_predicates(self):
        """Return predicates that overlap, leave gaps and combine columns."""
        return [self._generate_arbitrary_predicate(self._choose([0, 1])) for _ in range(2)]

    def _generate_arbitrary_predicate(self, depth):
        if depth:
            operands = [self._generate_arbitrary_predicate(depth - 1) for _ in range(2)]
            return build_compound(self._choose(["and", "or", "xor", "surrogate"]), *operands)
        name = self._choose(INPUT_NAMES)
        operator = self._choose(["isMissing", "isNotMissing", "equal", "notEqual", None, None])
        if operator is None:
            return self._generate_pair(name)[0]
        value = self._choose((THRESHOLDS | CATEGORIES).get(name, GRADES))
        return build_comparison(name, operator, None if operator.endswith("Missing") else value)
