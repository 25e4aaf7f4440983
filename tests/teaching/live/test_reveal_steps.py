"""The order of the reveal steps, the moves between them, and what each one shows."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.model.inspection.split_scores import compute_node_split_scores
from dtviewer.progress import Progress
from dtviewer.scene.theme import THEMES
from dtviewer.teaching.live.reveal_content import (
    build_partial_scores_table,
    format_revealed_scores,
    format_step_subject,
)
from dtviewer.teaching.live.reveal_steps import (
    LAST_STEP_INDEX,
    RevealPosition,
    RevealStage,
    list_reveal_steps,
    move_position,
    transfer_position,
)
from dtviewer.text.lecture_notation import DEFAULT_NOTATION, Notation
from tests.helpers.models import fit_frame, load_sample_frame
from tests.helpers.scene_checks import list_scene_texts


def score_node(model, node=0):
    return compute_node_split_scores(model, node, Progress())


def list_subjects(split_scores):
    return [format_step_subject(split_scores, step) for step in list_reveal_steps(split_scores.scores)]


def list_table_texts(scores, step):
    chart = build_partial_scores_table(scores, step, 4, DEFAULT_NOTATION)
    return list_scene_texts(chart.draw((800, 800), THEMES["light"]))


def create_wide_frame(attribute_count):
    """Return binary attributes, of which the last decides the target."""
    values = np.random.default_rng(0).choice(["p", "q"], (40, attribute_count))
    frame = pd.DataFrame(values, columns=[f"a{index}" for index in range(attribute_count)])
    return frame.assign(y=np.where(values[:, -1] == "p", "yes", "no"))


def list_split_nodes(tree, node=0):
    if tree.is_leaf[node]:
        return []
    return [node, *(split for child in tree.get_children(node) for split in list_split_nodes(tree, child))]


def test_steps_are_the_impurity_and_then_each_attribute_that_can_split():
    model = fit_frame(load_sample_frame("weather"))
    assert list_subjects(score_node(model)) == [
        "which attribute?",
        "the entropy of the node",
        *(f"the information gain of {name}" for name in ("Outlook", "Temperature", "Humidity", "Windy")),
    ]
    child_scores = score_node(model, list_split_nodes(model.tree)[1]).scores
    assert [step.current_attribute for step in list_reveal_steps(child_scores)] == [None, None, 1, 2, 3]


@pytest.mark.parametrize("algorithm", ["chaid", "ctree"])
def test_significance_tests_have_no_impurity_step(algorithm):
    model = fit_frame(create_wide_frame(2), algorithm=algorithm, min_leaf=2, min_split=4)
    assert list_subjects(score_node(model)) == ["which attribute?", "the test of a0", "the test of a1"]


def test_forest_member_reveals_only_its_sampled_attributes():
    scores = score_node(fit_frame(create_wide_frame(9), ensemble="forest")).scores
    sampled_attributes = tuple(index for index, candidate in enumerate(scores.candidates) if candidate.is_allowed)
    assert len(sampled_attributes) < 9
    assert list_reveal_steps(scores)[-1].attributes == sampled_attributes


def test_attributes_after_the_first_dozen_share_a_step():
    split_scores = score_node(fit_frame(create_wide_frame(30)))
    steps = list_reveal_steps(split_scores.scores)
    assert [step.current_attribute for step in steps[2:-1]] == list(range(12))
    assert list_subjects(split_scores)[-1] == "the other 18 attributes"
    assert "a29" not in list_table_texts(split_scores.scores, steps[-2])
    assert "a29" in list_table_texts(split_scores.scores, steps[-1])
    assert list_reveal_steps(score_node(fit_frame(create_wide_frame(13))).scores)[-1].stage is RevealStage.ATTRIBUTE


def test_table_and_summary_hold_only_the_revealed_scores():
    scores = score_node(fit_frame(load_sample_frame("weather"))).scores
    step = list_reveal_steps(scores)[3]
    assert list_table_texts(scores, step)[3::2] == ["0.2467", "0.0292", "?", "?"]
    assert format_revealed_scores(scores, step, 2, Notation(gain="ig")) == "IG so far: Outlook 0.25 · Temperature 0.03"


def test_moving_back_retraces_every_forward_move():
    step_counts = [3, 2]

    def move_once(position, *, is_forward):
        step_count = None if position.step_index is None else step_counts[position.split_count]
        position = move_position(position, is_forward=is_forward, step_count=step_count, total_split_count=2)
        if position.step_index == LAST_STEP_INDEX:
            return position._replace(step_index=step_counts[position.split_count] - 1)
        return position

    positions = [RevealPosition(*fields) for fields in [(0, 0), (0, 1), (0, 2), (1, None), (1, 0), (1, 1), (2, None)]]
    assert [move_once(position, is_forward=True) for position in positions] == [*positions[1:], positions[-1]]
    assert [move_once(position, is_forward=False) for position in positions] == [positions[0], *positions[:-1]]


def test_move_within_a_node_waits_for_its_step_count():
    assert move_position(RevealPosition(0, 1), is_forward=True, step_count=None, total_split_count=2) is None


def test_another_tree_is_revealed_only_as_far_as_it_agrees():
    frame = load_sample_frame("weather")
    tree = fit_frame(frame).tree
    other_tree = fit_frame(frame, algorithm="cart", pruning="none").tree
    nodes = list_split_nodes(tree)
    assert transfer_position(RevealPosition(2), tree, nodes, other_tree, list_split_nodes(other_tree)) == (0, 0)
    assert transfer_position(RevealPosition(2), tree, nodes, tree, nodes) == (2, None)
    assert transfer_position(RevealPosition(1, 3), tree, nodes, tree, nodes) == (1, 0)
    assert transfer_position(RevealPosition(2, 3), tree, nodes, tree, nodes[:1]) == (1, None)
