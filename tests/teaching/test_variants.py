"""Generating variants of a homework table."""

from itertools import islice

import numpy as np
import pytest

from dtviewer.model.inspection.split_enumeration import enumerate_splits
from dtviewer.model.inspection.split_scores import compute_node_scores
from dtviewer.teaching.variants import MAX_LEAVES, MIN_SCORE_MARGIN, generate_variants
from tests.helpers.models import NULL_PROGRESS, fit_frame, get_split_attribute, load_sample_frame


def list_variants(sample_name, variant_count, **settings):
    frame = load_sample_frame(sample_name)
    return list(islice(generate_variants(frame, fit_frame(frame, **settings), NULL_PROGRESS), variant_count))


def list_weather_frames(variant_count, **settings):
    return [pipeline.frame for pipeline, _ in list_variants("weather", variant_count, **settings)]


@pytest.fixture(
    scope="module",
    params=[
        ("weather", {}),
        ("gems", {"criterion": "gain_ratio"}),
        ("loans", {"algorithm": "cart"}),
        ("restaurant", {}),
    ],
    ids=lambda sample: sample[0],
)
def sample(request):
    """The name of a sample, and the settings to fit it with."""
    return request.param


@pytest.fixture(scope="module")
def variants(sample):
    sample_name, settings = sample
    return list_variants(sample_name, 8, **settings)


def test_variants_differ_in_rows_and_root(variants):
    assert len({pipeline.frame.to_csv() for pipeline, _ in variants}) == 8
    assert len({get_split_attribute(model.tree) for _, model in variants}) >= 3


def test_variants_keep_shape_columns_and_classes(sample, variants):
    sample_name, _ = sample
    frame = load_sample_frame(sample_name)
    for pipeline, _ in variants:
        assert pipeline.frame.shape == frame.shape
        assert list(pipeline.frame) == list(frame)
        assert set(pipeline.frame.iloc[:, -1]) == set(frame.iloc[:, -1])


def test_variant_trees_are_small(variants):
    for _, model in variants:
        assert 2 <= model.tree.leaf_count <= MAX_LEAVES


def count_scores(model):
    """Return, for each split, the number of attributes that have a score, and then the number of scored splits."""
    attribute_counts = []
    score_count = 0
    for node in np.flatnonzero(~model.tree.is_leaf).tolist():
        scores = compute_node_scores(model, node, NULL_PROGRESS)
        attributes = [index for index, candidate in enumerate(scores.candidates) if candidate.splits]
        attribute_counts.append(len(attributes))
        for attribute in attributes:
            if model.attributes[attribute].is_categorical and not scores.resolved_config.learner.is_binary:
                score_count += 1
            else:
                score_count += enumerate_splits(scores, attribute, NULL_PROGRESS).total_count
    return tuple(sorted(attribute_counts)), score_count


def test_variants_take_equal_work(variants):
    assert len({count_scores(model) for _, model in variants}) == 1


def test_weather_variants_take_work_of_weather_table_and_rotate_roots():
    models = [model for _, model in list_variants("weather", 8)]
    assert {count_scores(model) for model in models} == {count_scores(fit_frame(load_sample_frame("weather")))}
    assert [get_split_attribute(model.tree) for model in models] == ["Outlook", "Temperature", "Humidity", "Windy"] * 2


def test_best_split_leads_by_min_score_margin(variants):
    for _, model in variants:
        for node in np.flatnonzero(~model.tree.is_leaf).tolist():
            candidates = compute_node_scores(model, node, NULL_PROGRESS).candidates
            scores = sorted(candidate.get_score(model.training.resolved_config.criterion) for candidate in candidates)
            assert scores[-1] - scores[-2] >= MIN_SCORE_MARGIN - 1e-4


def test_larger_variant_count_keeps_first_variants():
    for expected, actual in zip(list_weather_frames(2), list_weather_frames(4), strict=False):
        assert actual.equals(expected)


def test_seed_changes_variants():
    assert not list_weather_frames(2)[0].equals(list_weather_frames(2, seed=7)[0])
