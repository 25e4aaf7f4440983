"""A slide for each topic of an introductory course, on the sample dataset that textbooks use for it."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

from dtviewer.export.content_builders import create_impurity_chart
from dtviewer.progress import Progress
from dtviewer.scene.pages.page_setup import DefinitionPageSetup, PageSetup
from dtviewer.scene.shapes import Scene
from dtviewer.teaching import course_slides as slides
from dtviewer.teaching.lectures.slide_deck import SlideDeck
from dtviewer.teaching.sample_models import fit_sample
from dtviewer.text.glossary import DEFINITIONS


@dataclass(frozen=True)
class Topic:
    """One slide of the course: its definition as `caption`, and the sample and the settings that illustrate it."""

    id: str
    title: str
    caption: str
    sample_name: str
    add_slide: slides.SlideBuilder
    settings: dict[str, Any] = field(default_factory=dict)
    display_overrides: dict[str, Any] = field(default_factory=dict)
    needs_multiple_pages: bool = False

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Fit the sample and return the topic's pages, or only the first unless `multi_page`."""
        context = fit_sample(self.sample_name, progress, self.settings)
        context = replace(context, display_options=replace(context.display_options, **self.display_overrides))
        caption = self.caption if setup.caption is None else setup.caption
        deck = SlideDeck(DefinitionPageSetup(**asdict(setup)), progress, longest_caption=caption)
        self.add_slide(deck, context, setup.title or self.title, caption)
        return deck.pages if multi_page else deck.pages[:1]


@dataclass(frozen=True)
class Course:
    """All of `TOPICS` as one exportable."""

    id: str = "all"
    title: str = "The whole course"
    caption: str = ""
    needs_multiple_pages: bool = True

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the pages of every topic, each with its own title and caption."""
        setup = replace(setup, title=None, caption=None)
        return [page for topic in TOPICS for page in topic.build_pages(setup, multi_page=True, progress=progress)]


_FOREST_SETTINGS = {"ensemble": "forest"}
_THREE_LEAF_SETTINGS = {"pruning": "none", "max_leaves": 3}
_COUNTS_DISPLAY = {"style": "counts"}
_SCORE_DISPLAY = {"details": ("counts", "score")}
TOPICS = (
    Topic(
        id="parts",
        title="The parts of a tree",
        caption="Each row starts at the root, and follows one edge at each node until it reaches a leaf.",
        sample_name="weather",
        add_slide=slides.make_exportable_builder(slides.create_annotated_tree),
    ),
    Topic(
        id="classification",
        title="A classification tree",
        caption=DEFINITIONS["Classification tree"],
        sample_name="weather",
        add_slide=slides.make_exportable_builder(slides.create_tree_slides),
    ),
    Topic(
        id="regression",
        title="A regression tree",
        caption=DEFINITIONS["Regression tree"],
        sample_name="cpu",
        add_slide=slides.make_exportable_builder(slides.create_tree_slides),
        settings={"size": 4},
        display_overrides=_COUNTS_DISPLAY,
    ),
    Topic(
        id="entropy",
        title="Entropy",
        caption=DEFINITIONS["Entropy"],
        sample_name="weather",
        add_slide=slides.make_equation_builder(slice(1), slice(4)),
    ),
    Topic(
        id="gain",
        title="Information gain",
        caption=DEFINITIONS["Information gain"],
        sample_name="weather",
        add_slide=slides.add_root_derivation,
    ),
    Topic(
        id="id3",
        title="ID3",
        caption=DEFINITIONS["ID3"],
        sample_name="weather",
        add_slide=slides.make_side_by_side_builder(slides.build_score_blocks),
    ),
    Topic(
        id="algorithm",
        title="The algorithm",
        caption="Growth is greedy and recursive: it takes the best split here, and never looks ahead.",
        sample_name="weather",
        add_slide=slides.add_growth_algorithm,
    ),
    Topic(
        id="gain_ratio",
        title="Gain ratio",
        caption=(
            "The gain divided by the split information, which is the entropy of the branch sizes. "
            "A split into many small groups has much of it, and so scores lower."
        ),
        sample_name="weather",
        add_slide=slides.make_equation_builder(slice(3, 5), slice(-3, None)),
        settings={"criterion": "gain_ratio"},
    ),
    Topic(
        id="gain_against_ratio",
        title="Gain against gain ratio",
        caption="Species splits 12 rows into six small groups, so gain favours it. Gain ratio selects rebel.",
        sample_name="gems",
        add_slide=slides.make_criteria_builder("gain", "gain_ratio"),
    ),
    Topic(
        id="c45",
        title="C4.5",
        caption=DEFINITIONS["C4.5"],
        sample_name="gems",
        add_slide=slides.make_side_by_side_builder(slides.build_c45_blocks),
        settings={"algorithm": "c45"},
    ),
    Topic(
        id="gini",
        title="The Gini index",
        caption=DEFINITIONS["Gini index"],
        sample_name="weather",
        add_slide=slides.make_equation_builder(slice(1), slice(None)),
        settings={"criterion": "gini"},
    ),
    Topic(
        id="error",
        title="Misclassification error",
        caption=DEFINITIONS["Misclassification error"],
        sample_name="weather",
        add_slide=slides.make_equation_builder(slice(1), slice(None)),
        settings={"criterion": "error"},
    ),
    Topic(
        id="impurity",
        title="Entropy, Gini and error",
        caption="Each is 0 for a pure node, and highest where the two classes are equally frequent.",
        sample_name="weather",
        add_slide=slides.make_exportable_builder(create_impurity_chart),
    ),
    Topic(
        id="empty_branch",
        title="A value with no rows",
        caption="No row at the Type node is French, so that branch takes its parent's prediction.",
        sample_name="restaurant",
        add_slide=slides.make_exportable_builder(slides.create_tree_slides),
        display_overrides={"direction": "right"},
    ),
    Topic(
        id="thresholds",
        title="Every threshold of a number",
        caption="Sort the rows, and try a threshold between each two neighbouring values.",
        sample_name="loans",
        add_slide=slides.add_threshold_search,
    ),
    Topic(
        id="cart",
        title="CART",
        caption=DEFINITIONS["CART"],
        sample_name="loans",
        add_slide=slides.make_side_by_side_builder(slides.build_score_blocks),
    ),
    Topic(
        id="partition",
        title="A tree and its partition",
        caption="Each split divides a region in two, so each leaf is a rectangle with one prediction.",
        sample_name="hitters",
        add_slide=slides.make_side_by_side_builder(slides.build_decision_boundary_blocks, 0.38),
        settings=_THREE_LEAF_SETTINGS,
        display_overrides=_COUNTS_DISPLAY,
    ),
    Topic(
        id="overfitting",
        title="Overfitting",
        caption=DEFINITIONS["Overfitting"],
        sample_name="hitters",
        add_slide=slides.make_exportable_builder(slides.build_overfitting_chart),
        settings={"pruning": "cost_complexity", "min_leaf": 1},
    ),
    Topic(
        id="bias_variance",
        title="Bias and variance",
        caption=DEFINITIONS["Bias and variance"],
        sample_name="weather",
        add_slide=slides.add_bias_and_variance,
    ),
    Topic(
        id="pre_pruning",
        title="Pre-pruning",
        caption="Growth stops early: here, at any node whose best split gains less than 0.3.",
        sample_name="restaurant",
        add_slide=slides.make_side_by_side_builder(slides.build_stopped_node_blocks),
        settings={"min_gain": 0.3},
        display_overrides=_SCORE_DISPLAY,
    ),
    Topic(
        id="post_pruning",
        title="Post-pruning",
        caption="The full tree is grown, and then its weakest subtrees, dashed here, are removed.",
        sample_name="restaurant",
        add_slide=slides.make_exportable_builder(slides.create_tree_slides),
        settings={"pruning": "pessimistic"},
        display_overrides={"shows_pruned_nodes": True, "details": ("counts",), "direction": "right"},
    ),
    Topic(
        id="bootstrap",
        title="The bootstrap sample",
        caption=DEFINITIONS["Bootstrap sample"],
        sample_name="weather",
        add_slide=slides.add_bootstrap_sample,
        settings={"ensemble": "bagging"},
    ),
    Topic(
        id="bagging",
        title="Bagging",
        caption=DEFINITIONS["Bagging"],
        sample_name="penguins",
        add_slide=slides.make_exportable_builder(slides.build_member_gallery),
        settings={"ensemble": "bagging"},
    ),
    Topic(
        id="forest",
        title="A random forest",
        caption=DEFINITIONS["Random forest"],
        sample_name="weather",
        add_slide=slides.add_attribute_sampling,
        settings=_FOREST_SETTINGS,
    ),
    Topic(
        id="vote",
        title="The majority vote",
        caption="",
        sample_name="weather",
        add_slide=slides.make_exportable_builder(slides.build_majority_vote_chart),
        settings=_FOREST_SETTINGS,
    ),
    Topic(
        id="adaboost",
        title="AdaBoost",
        caption=DEFINITIONS["AdaBoost"]
        + " ε is the weight of the wrong rows, α is the vote, and Z makes the weights sum to 1.",
        sample_name="ten-signs",
        add_slide=slides.add_adaboost_round,
    ),
    Topic(
        id="gradient_boosting",
        title="Gradient boosting",
        caption=DEFINITIONS["Gradient boosting"]
        + " F is the prediction so far, which starts at the mean, and the residual is y − F.",
        sample_name="ten-values",
        add_slide=slides.add_residual_round,
    ),
    Topic(
        id="ensemble_errors",
        title="One tree against the ensembles",
        caption="On noisy circles, deep trees overfit. Averaging limits that, and boosting needs little depth.",
        sample_name="weather",
        add_slide=slides.make_exportable_builder(slides.build_ensemble_error_chart),
    ),
)
