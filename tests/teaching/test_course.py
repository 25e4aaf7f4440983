"""The slides of the built-in course."""

import pytest

from dtviewer.export.vector import iter_scene_texts
from dtviewer.teaching.course import TOPICS, Course
from tests.helpers.scene_builders import build_all_pages
from tests.helpers.scene_checks import assert_valid_layout, join_page_texts, list_scene_texts

pytestmark = pytest.mark.slow

TERMS = (
    "root, edge, parent, child, sibling, leaf, subtree, classification tree, regression tree, entropy, "
    "information gain, split information, gain ratio, gini index, id3, cart, pre-pruning, post-pruning, bagging, "
    "random forest, majority vote, misclassification error, bootstrap, c4.5, bias and variance, adaboost, "
    "gradient boosting"
)


@pytest.fixture(scope="module")
def pages():
    return build_all_pages(Course())


def test_every_slide_has_valid_layout(pages):
    for page in pages:
        assert_valid_layout(page)


def test_course_covers_every_term(pages):
    text = join_page_texts(pages).lower()
    assert [term for term in TERMS.split(", ") if term not in text] == []


def test_each_topic_has_one_slide_with_its_example(pages):
    texts_by_title = {topic.title: set(list_scene_texts(page)) for topic, page in zip(TOPICS, pages, strict=True)}
    assert {"French", "no rows"} <= texts_by_title["A value with no rows"]
    assert {"≤ 97.5", "0.300"} <= texts_by_title["Every threshold of a number"]
    assert {"≤ 4.5", "> 117.5"} <= texts_by_title["A tree and its partition"]
    assert {"pruned: Hungry?", "Type?"} <= texts_by_title["Post-pruning"]


def test_definition_is_larger_than_the_content(pages):
    for topic, page in zip(TOPICS, pages, strict=True):
        title, definition, *other_texts = iter_scene_texts(page)
        assert title.text == topic.title
        assert topic.caption.startswith(definition.text) or not topic.caption
        assert definition.size >= max(text.size for text in other_texts if text.text not in "()"), topic.id
