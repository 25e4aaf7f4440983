"""The builders of the course's slides."""

import math
from collections.abc import Callable
from dataclasses import replace

from dtviewer.data.synthetic import CIRCLES, NOISY_CURVE, Problem, create_default_spec
from dtviewer.document.document import DisplayOptions
from dtviewer.document.edits.playground import create_playground_document
from dtviewer.export.context import ExportContext
from dtviewer.formatting import format_percent, format_superscript
from dtviewer.model.ensembles.forest import require_bagged_ensemble
from dtviewer.model.evaluation.model_evaluation import compute_validation_curve
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.inspection.split_enumeration import enumerate_splits
from dtviewer.model.inspection.split_scores import compute_node_scores, compute_node_split_scores
from dtviewer.model.playground.depth_errors import build_comparison_config, compute_depth_errors
from dtviewer.model.playground.plane_sample import PlaneSample
from dtviewer.model.playground.resampling import ResampledTrees, grow_resampled_trees
from dtviewer.progress import Progress
from dtviewer.scene.charts.criteria_chart import build_criteria_chart
from dtviewer.scene.charts.decision_boundary_chart import build_decision_boundary_chart
from dtviewer.scene.charts.error_charts import build_pruning_chart
from dtviewer.scene.charts.forest_charts import build_gallery_chart, build_vote_chart
from dtviewer.scene.charts.playground.depth_error_chart import build_depth_error_chart
from dtviewer.scene.charts.playground.overlay_chart import build_overlay_chart
from dtviewer.scene.pages.page_layout import Chart, Exportable
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.shapes import PlacedScene, Scene, build_paragraph, combine_scenes, stack_scenes
from dtviewer.scene.tables.grid import TableStyle
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.expansion import expand_to_fit
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.scene.tree.tree_scene import Size, TreeView
from dtviewer.teaching.boosting.adaboost_slides import AdaBoostSlides
from dtviewer.teaching.boosting.residual_slides import ResidualSlides
from dtviewer.teaching.boosting.worked_rounds import (
    compute_textbook_adaboost_example,
    compute_textbook_residual_example,
)
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.node_tables import build_scores_table, build_split_candidates_table
from dtviewer.teaching.derivations.notation import Derivation, EquationFormatter, Fraction, build_formula
from dtviewer.teaching.derivations.split_derivation import build_criterion_formulas, derive_split_score
from dtviewer.teaching.forests.sampling_tables import build_attribute_sampling_table, build_bootstrap_table
from dtviewer.teaching.lectures.block_layout import COLUMN_SPACING
from dtviewer.teaching.lectures.growth_lecture import add_derivation_with_counts, add_split_derivation
from dtviewer.teaching.lectures.lecture_blocks import build_table_block
from dtviewer.teaching.lectures.pseudocode import CodeLine, build_pseudocode_block
from dtviewer.teaching.lectures.slide_deck import SlideDeck, build_static_block, build_text_blocks
from dtviewer.text.diagnostics.slide_text import SlideText
from dtviewer.text.glossary import build_relation_labels, find_annotated_edge
from dtviewer.text.labels.condition_text import format_node_path
from dtviewer.text.split_reason import explain_split

_CLASS_LEGEND = "S is the node's rows, and pᵢ is the proportion of them in class i."
_BRANCH_LEGEND = "Attribute A sends nᵢ of the node's n rows to branch i."
_OVERLAY_SCALE = 1.2
SlideBuilder = Callable[[SlideDeck, ExportContext, str, str], None]  # adds the slide, given its title and caption


def make_exportable_builder(create: Callable[[ExportContext, Progress], Exportable]) -> SlideBuilder:
    """Return a builder that adds the first page of the exportable from `create`."""

    def add_slide(deck: SlideDeck, context: ExportContext, title: str, caption: str) -> None:
        deck.add_exportable(create(context, deck.progress), title, caption or None, multi_page=False)

    return add_slide


def create_tree_slides(context: ExportContext, _: Progress) -> TreeSlides:
    """Return the tree, with no title of its own."""
    return TreeSlides(context.model, context.display_options, SlideText(""))


def create_annotated_tree(context: ExportContext, progress: Progress) -> Exportable:
    """Return the tree with each node labelled by its relation to one selected node."""
    tree = context.model.tree
    selected_node = 2
    subtree_refs = [NodeRef(node) for node in tree.find_subtree_nodes(selected_node).tolist()]
    return replace(
        create_tree_slides(context, progress),
        node_notes=build_relation_labels(tree, selected_node),
        halo_nodes=subtree_refs,
        annotated_edge=find_annotated_edge(tree, selected_node),
    )


def make_side_by_side_builder(
    build_blocks: Callable[[ExportContext, Progress], list[Chart]], left_fraction: float = 0.5
) -> SlideBuilder:
    """Return a builder that puts the tree on the left, and the blocks from `build_blocks` on the right."""

    def add_slide(deck: SlideDeck, context: ExportContext, title: str, caption: str) -> None:
        size = deck.get_left_column_size(left_fraction)
        provider = NodeContentProvider(context.model, context.display_options, deck.theme, available_width=size[0])
        view = TreeView(provider, NodeRef(0), is_horizontal=False)
        tree_block = build_static_block(view.build_tree_scene(expand_to_fit(view, size), size).scene)
        blocks = build_blocks(context, deck.progress)
        deck.add_side_by_side(title, caption, tree_block, blocks, left_fraction=left_fraction)

    return add_slide


def build_score_blocks(context: ExportContext, progress: Progress) -> list[Chart]:
    """Return the scores at the root, and why its split wins."""
    split_scores = compute_node_split_scores(context.model, 0, progress)
    return [
        build_scores_table(split_scores, context.decimals),
        *build_text_blocks(explain_split(split_scores, context.decimals, compare_criteria=False)),
    ]


def build_decision_boundary_blocks(context: ExportContext, progress: Progress) -> list[Chart]:
    """Return the tree's partition of the plane."""
    return [build_decision_boundary_chart(context.model, context.display_options, progress)]


def make_equation_builder(formula_slice: slice, derivation_slice: slice) -> SlideBuilder:
    """Return a builder that shows slices of the general formulas and of the root's derivation, beside its counts."""

    def add_slide(deck: SlideDeck, context: ExportContext, title: str, caption: str) -> None:
        scores = compute_node_scores(context.model, 0, deck.progress)
        split = context.model.tree.get_split(0)
        formulas = build_criterion_formulas(scores.resolved_config.split_criterion, notation=deck.setup.notation)
        criterion = scores.resolved_config.criterion
        derivation = derive_split_score(
            scores, split, criterion, context.decimals, deck.progress, notation=deck.setup.notation
        )
        equations = (*formulas.equations[formula_slice], *derivation.equations[derivation_slice])
        legend = _BRANCH_LEGEND if scores.resolved_config.split_criterion.is_ratio else _CLASS_LEGEND
        excerpt = replace(formulas, equations=equations, conclusion=legend)
        add_derivation_with_counts(deck, scores, split, context.display_options, excerpt, title=title, caption=caption)

    return add_slide


def add_root_derivation(deck: SlideDeck, context: ExportContext, title: str, caption: str) -> None:
    """Add the calculation of the root's score."""
    scores = compute_node_scores(context.model, 0, deck.progress)
    split = context.model.tree.get_split(0)
    add_split_derivation(
        deck, scores, split, context.display_options, decimals=context.decimals, title=title, caption=caption
    )


def make_criteria_builder(*criteria: str) -> SlideBuilder:
    """Return a builder that charts each attribute's score at the root by each of `criteria`."""

    def build_chart(context: ExportContext, progress: Progress) -> Exportable:
        return build_criteria_chart(compute_node_scores(context.model, 0, progress), "", context.decimals, criteria)

    return make_exportable_builder(build_chart)


def add_threshold_search(deck: SlideDeck, context: ExportContext, title: str, caption: str) -> None:
    """Add the loans in order of income, beside the score of every threshold."""
    scores = compute_node_scores(context.model, 0, deck.progress)
    dataset = context.model.training.dataset
    attribute = dataset.find_attribute_index("Income")
    assert attribute is not None, "the dataset has no attribute 'Income'"
    income = dataset.attributes[attribute]
    cells = [[income.display_name, dataset.target.display_name]]
    for row in dataset.sorted_rows[attribute]:
        cells.append(
            [
                income.format_display_value(dataset.values[attribute, row]),
                dataset.target.format_display_value(dataset.y[row]),
            ]
        )
    candidates = enumerate_splits(scores, attribute, deck.progress)
    table = build_split_candidates_table(
        candidates, scores, None, "The best split has the lowest weighted Gini", 3, notation=deck.setup.notation
    )
    blocks = [table, *build_text_blocks(table.caption)]
    deck.add_side_by_side(
        title, caption, build_table_block("The sorted rows", cells, TableStyle()), blocks, left_fraction=0.3
    )


def build_stopped_node_blocks(context: ExportContext, progress: Progress) -> list[Chart]:
    """Return the gains at the impure leaf of the restaurant's pre-pruned tree."""
    tree = context.model.tree
    leaf = max(tree.get_children(0), key=tree.get_risk)
    split_scores = compute_node_split_scores(context.model, leaf, progress)
    heading = f"At {format_node_path(tree, leaf)}, no attribute gains enough:"
    return [*build_text_blocks(heading), build_scores_table(split_scores, context.decimals)]


def build_overfitting_chart(context: ExportContext, progress: Progress) -> Exportable:
    """Return the training and validation errors by tree size."""
    curve = compute_validation_curve(context.require_fit_pipeline(), context.model, progress)
    assert curve
    return build_pruning_chart(
        curve, context.model.tree.leaf_count, None, is_regression=context.model.tree.is_regression, caption=""
    )


def add_attribute_sampling(deck: SlideDeck, context: ExportContext, title: str, caption: str) -> None:
    """Add the attributes that the first splits could choose from."""
    table = build_attribute_sampling_table(context.model, deck.progress)
    blocks = build_text_blocks(
        table.caption, "Each tree is a little worse, but the trees are less alike, which usually helps their vote."
    )
    deck.add_side_by_side(title, caption, table, blocks, left_fraction=0.56)


def build_majority_vote_chart(context: ExportContext, progress: Progress) -> Exportable:
    """Return each tree's vote on one row."""
    return build_vote_chart(context.model, context.display_options, progress)


def add_growth_algorithm(deck: SlideDeck, _context: ExportContext, title: str, caption: str) -> None:
    """Add the pseudocode that every learner follows."""
    gain = deck.setup.notation.format_gain("A")
    lines = (
        CodeLine("Grow(S):", 0, "S is a set of rows"),
        CodeLine("If S is pure, or no attribute can split it:", 1, "Pre-pruning adds conditions here"),
        CodeLine("Return a leaf with the majority class of S", 2, "For a number, the mean"),
        CodeLine(f"Select the attribute A with the highest {gain}", 1, "C4.5: gain ratio. CART: Gini gain"),
        CodeLine("For each value v of A:", 1, "CART makes only two branches"),
        CodeLine("Add a branch to Grow(the rows of S with A = v)", 2),
        CodeLine("Return the node", 1),
    )
    deck.add_stacked_blocks(title, caption, [build_pseudocode_block(lines)], [line.text for line in lines])


def build_c45_blocks(_context: ExportContext, _progress: Progress) -> list[Chart]:
    """Return what C4.5 changes in ID3, as its tree of the gems shows."""
    return build_text_blocks(
        "Gain ratio selects rebel as the root, where ID3 selects species.",
        "A number is split at its best threshold.",
        "A row with a missing value is divided among the branches.",
        "A subtree is pruned unless its pessimistic error estimate is lower than a leaf's.",
    )


def add_bootstrap_sample(deck: SlideDeck, context: ExportContext, title: str, caption: str) -> None:
    """Add the first bootstrap samples, beside the probability that a row is not drawn."""
    row_count = context.model.training.dataset.sample_count
    power = f"(1 − 1/{row_count}){format_superscript(row_count)}"
    probability = format_percent((1 - 1 / row_count) ** row_count)
    equations = (
        build_formula("P(out)", (power,), ("≈", probability)),
        build_formula("Its limit", (Fraction("1", "e"),), ("≈", format_percent(1 / math.e))),
    )
    blocks = [
        *build_text_blocks(f"Each of the {row_count} draws misses a given row with probability 1 − 1/{row_count}."),
        build_derivation_chart(Derivation(title, equations), ""),
        *build_text_blocks("The rows that are never drawn are out-of-bag, and can test that tree."),
    ]
    table = build_bootstrap_table(require_bagged_ensemble(context.model))
    deck.add_side_by_side(title, caption, table, blocks, left_fraction=0.52)


def build_member_gallery(context: ExportContext, _progress: Progress) -> Exportable:
    """Return thumbnails of the ensemble's first trees."""
    return build_gallery_chart(context.model, context.display_options, shows_scores=False)


def add_bias_and_variance(deck: SlideDeck, _context: ExportContext, title: str, caption: str) -> None:
    """Add shallow and deep trees from many samples of a noisy curve, side by side."""
    charts = {}
    for max_depth, verdict in ((1, "high bias"), (8, "high variance")):
        trees, display_options = _grow_playground_trees(NOISY_CURVE, max_depth, deck.progress)
        chart = build_overlay_chart(trees, display_options, deck.progress)
        charts[f"{chart.title}: {verdict}"] = chart

    def draw(available_size: Size, theme: Theme) -> Scene:
        panel_width = (available_size[0] - COLUMN_SPACING) / len(charts)
        panels = []
        for index, (heading, chart) in enumerate(charts.items()):
            heading_scene = build_paragraph(heading, panel_width, theme.accent)
            chart_scene = chart.draw((panel_width, available_size[1] - heading_scene.height), theme)
            panels.append(
                PlacedScene(stack_scenes([heading_scene, chart_scene], 0.0), index * (panel_width + COLUMN_SPACING))
            )
        return combine_scenes(panels, *available_size)

    width, height = deck.available_size
    deck.add_stacked_blocks(
        title, caption, [build_static_block(draw((width / _OVERLAY_SCALE, height / _OVERLAY_SCALE), deck.theme))]
    )


def build_ensemble_error_chart(_context: ExportContext, progress: Progress) -> Exportable:
    """Return the errors of a tree, bagging, a forest and boosting by depth, on generated circles."""
    document = create_playground_document(create_default_spec(CIRCLES), max_depth=None)
    model = FitPipeline(document.prepare_frame()).fit(document.config, progress)
    sample = PlaneSample.from_dataset(model.training.dataset, create_default_spec(CIRCLES))
    return build_depth_error_chart(compute_depth_errors(sample, build_comparison_config(model), progress), None)


def _grow_playground_trees(
    problem: Problem, max_depth: int, progress: Progress
) -> tuple[ResampledTrees, DisplayOptions]:
    spec = create_default_spec(problem)
    document = create_playground_document(spec, max_depth=max_depth)
    model = FitPipeline(document.prepare_frame()).fit(document.config, progress)
    return grow_resampled_trees(model, spec, progress), document.display_options


def add_adaboost_round(deck: SlideDeck, context: ExportContext, title: str, caption: str) -> None:
    """Add the first round of the textbook's AdaBoost example."""
    formatter = EquationFormatter(context.decimals)
    AdaBoostSlides(deck, compute_textbook_adaboost_example(deck.progress), formatter).add_round(0, title, caption)


def add_residual_round(deck: SlideDeck, context: ExportContext, title: str, caption: str) -> None:
    """Add the first round of the textbook's gradient boosting example."""
    formatter = EquationFormatter(context.decimals)
    ResidualSlides(deck, compute_textbook_residual_example(deck.progress), formatter).add_round(0, title, caption)
