"""Loading and generating frames, and fitting and comparing their trees."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from dtviewer.data.condition import Condition, Operator
from dtviewer.data.options import ReadOptions
from dtviewer.data.readers.reading import read_text
from dtviewer.model.config import ModelConfig
from dtviewer.model.ensembles.forest import ForestTrainer
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import Progress
from dtviewer.storage.opening import open_document
from dtviewer.text.labels.condition_text import format_edge_label
from dtviewer.text.node_text import describe_stop_reason
from dtviewer.text.rules import iterate_preorder

SAMPLES_DIRECTORY = Path(__file__).parents[2] / "resources" / "samples"
REFERENCE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "reference"
NULL_PROGRESS = Progress()

# (algorithm, criterion, class_count), where a class_count of 0 means regression
LEARNER_PARAMS = [
    *(
        (algorithm, criterion, class_count)
        for algorithm in ("id3", "c45", "cart")
        for criterion, class_count in (("gain", 2), ("gain_ratio", 3), ("gini", 3), ("variance", 0))
    ),
    ("cart", "gini", 2),
    ("cart", "error", 3),
    ("id3", "error", 2),
]


def load_sample_frame(name):
    """Return the prepared frame of the sample dataset `name`."""
    return open_document(SAMPLES_DIRECTORY / f"{name}.csv", ReadOptions(), NULL_PROGRESS).prepare_frame()


def read_inline_frame(text):
    """Parse `text` as CSV, with " / " as the line separator."""
    return read_text(text.replace(" / ", "\n") + "\n").frame


def load_reference(name, directory=REFERENCE_DIRECTORY):
    """Return the frame and the stored results of the reference dataset `name`."""
    expected = json.loads((directory / "expected" / f"{name}.json").read_text())
    text_columns = expected["categorical"] + [expected["target"]] * (expected["task"] == "classification")
    path = directory / "data" / f"{name}.csv"
    return pd.read_csv(path, dtype=dict.fromkeys(text_columns, str), keep_default_na=False, na_values=[""]), expected


def create_random_frame(seed, row_count=80, class_count=3, missing_fraction=0.15):
    """Return numeric and categorical attributes and a noisy target y, which is numeric if `class_count` is 0."""
    random = np.random.default_rng(seed)
    size = random.normal(size=row_count).round(2)
    count = random.integers(6, size=row_count)
    colour = random.integers(5, size=row_count)
    frame = pd.DataFrame(
        {
            "size": size,
            "count": count.astype(float),
            "colour": np.array(["red", "green", "blue", "grey", "pink"])[colour],
            "flag": random.choice(["on", "off"], row_count),
            "noise": random.random(row_count),
        }
    )
    frame = frame.mask(random.random(frame.shape) < missing_fraction)
    signal = size + 0.4 * count + 1.5 * (colour % 2) + random.normal(size=row_count) * 0.7
    return frame.assign(
        y=pd.qcut(signal, class_count, list("abcdefghijklmno"[:class_count])) if class_count else signal
    )


def create_config(frame, **settings):
    """Return a config with `settings` whose target is the last column of `frame`."""
    return ModelConfig(frame.columns[-1]).with_changes(**settings)


def fit_frame(frame, **settings):
    """Fit the last column of `frame` with `settings`, and return the FittedModel."""
    return FitPipeline(frame).fit(create_config(frame, **settings), NULL_PROGRESS)


def list_ensemble_members(model):
    """Return the `FullMember` of each member of the ensemble."""
    return [
        ForestTrainer(model.training.dataset).get_full_member(model.training.resolved_config, index, NULL_PROGRESS)
        for index in range(model.training.resolved_config.trees)
    ]


def list_trees(model):
    """Return the trees of an ensemble, or a list of the single tree."""
    return [member.tree for member in list_ensemble_members(model)] if model.ensemble else [model.tree]


def create_membership_condition(column, *values):
    """Return the condition that `column` has one of `values`."""
    return Condition(column, Operator.IN, values=frozenset(values))


def get_split_attribute(tree, node=0):
    """Return the name of the attribute that `node` splits on, or None for a leaf."""
    return None if tree.is_leaf[node] else tree.get_split(node).column.name


def summarize_tree(tree, root=0):
    """Return (depth, edge label, split attribute, weight, prediction) for each node of the subtree at `root`."""
    depth = int(tree.nodes["depth"][root])
    return [
        (
            int(tree.nodes["depth"][node]) - depth,
            format_edge_label(tree, node) if node != root else "",
            get_split_attribute(tree, node),
            round(tree.get_weight(node), 6),
            round(float(tree.predictions[node]), 8)
            if tree.is_regression
            else tree.target.format_value(tree.predictions[node]),
        )
        for node in iterate_preorder(tree)
        if root in tree.get_path_nodes(node)
    ]


def predict_labels(model, frame):
    """Return the formatted prediction for each row of `frame`."""
    return [model.target.format_value(prediction) for prediction in model.predict(frame, NULL_PROGRESS)]


def fit_and_evaluate(frame, **settings):
    """Fit the last column of `frame` with `settings`, and return the FittedModel and its evaluation."""
    pipeline = FitPipeline(frame)
    model = pipeline.fit(create_config(frame, **settings), NULL_PROGRESS)
    return model, evaluate_model(pipeline, model, NULL_PROGRESS)


def create_random_target_frame(row_count):
    """Return a random frame whose binary target is independent of the attributes."""
    return create_random_frame(0, row_count, 2).assign(y=np.random.default_rng(9).choice(["a", "b"], row_count))


def add_weight_column(frame, weights):
    """Return `frame` with `weights` as a first column named w."""
    return pd.concat([pd.Series(weights, frame.index, name="w"), frame], axis=1)


def list_pruning_methods(class_count):
    """Return the classical pruning methods for the target. Pessimistic pruning requires `class_count` > 0."""
    return ["none", "cost_complexity", "reduced_error"] + (["pessimistic"] if class_count else [])


def summarize_trees(model):
    """Return `summarize_tree` of each tree of `model`."""
    return [summarize_tree(tree) for tree in list_trees(model)]


def join_stop_reasons(model):
    """Return the stop reasons of all leaves as one string."""
    leaves = np.flatnonzero(model.tree.is_leaf)
    return " ".join(describe_stop_reason(model.tree, leaf, model.training.resolved_config) for leaf in leaves)
