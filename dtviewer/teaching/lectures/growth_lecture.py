"""The growth of a tree as slides: for each split, the scores beside its rows and the tree, and their calculation."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

from dtviewer.data.encoding.column import Floats
from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import elide_middle, format_count
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.criteria import CONDITIONAL_IMPURITY, ENTROPY
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import is_reweighted_tree
from dtviewer.model.inspection.split_scores import (
    NodeScores,
    NodeSplitScores,
    compute_node_scores,
    compute_node_split_scores,
    compute_score_breakdown,
)
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.scene.legend import build_tree_legend
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.tree_slides import TreeSlides, format_node_location
from dtviewer.scene.shapes import Scene
from dtviewer.scene.tables.row_table import RowTable
from dtviewer.scene.theme import THEMES
from dtviewer.scene.tree.node_content import NodeContentProvider, NodeRef
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.node_tables import (
    build_counts_table,
    build_revealed_scores_table,
    build_scores_table,
)
from dtviewer.teaching.derivations.notation import Derivation
from dtviewer.teaching.derivations.significance_derivation import build_test_formulas, derive_test
from dtviewer.teaching.derivations.split_derivation import (
    build_criterion_formulas,
    derive_node_impurity,
    derive_split_score,
)
from dtviewer.teaching.lectures.block_layout import Arrangement
from dtviewer.teaching.lectures.lecture_blocks import build_definition_block
from dtviewer.teaching.lectures.slide_deck import (
    SlideDeck,
    build_static_block,
    build_text_blocks,
    require_width,
    reveal_block,
)
from dtviewer.teaching.lectures.step_tree import build_step_scene, iter_step_trees
from dtviewer.text.diagnostics.score_text import format_member_position
from dtviewer.text.diagnostics.slide_text import SlideText, format_lesson_title
from dtviewer.text.glossary import DEFINITIONS
from dtviewer.text.node_text import describe_stop_reason, format_prediction
from dtviewer.text.split_reason import explain_split
from dtviewer.text.weight_text import format_node_weight

MAX_STEPS = 24  # splits that are explained
_MAX_DERIVED_ATTRIBUTES = 12  # at each split
_MAX_COUNTS_STYLE_LEAVES = 6  # a larger tree needs the compact style to fit one slide
_INTRODUCTION_ROW_COUNT = 12  # of a table that is too large for a slide
_STEP_ROW_COUNTS = (8, 4)
_EXCERPT_WIDTH_FRACTION = 0.52
_PREFERRED_DERIVATION_WIDTH = 420.0  # in less, most equations wrap
_GAIN_TOLERANCE = 1e-6  # relative to the node's impurity


@dataclass(frozen=True)
class GrowthLecture:
    """Slides that grow the tree of `model` one split at a time."""

    model: FittedModel
    display_options: DisplayOptions
    slide_text: SlideText
    decimals: int = 4
    needs_multiple_pages: bool = True

    @property
    def title(self) -> str:
        """The default title of the first slide."""
        title = format_lesson_title(self.model)
        if get_boosted_ensemble(self.model):
            title += f": {format_member_position(self.model)}"
        return title

    @property
    def caption(self) -> str:
        """The default caption of the slide with the whole tree."""
        return self.slide_text.caption

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return all the slides. The whole tree comes last."""
        display_options = replace(
            self.display_options, shows_pruned_nodes=False, merges_ranges=False, title=None, caption=None
        )
        tree = self.model.tree
        layout_width = min(setup.layout_width, replace(setup, shape="16:9").layout_width)
        provider = NodeContentProvider(
            self.model, replace(display_options, style="counts"), THEMES[setup.theme], available_width=layout_width / 2
        )
        deck = SlideDeck(setup, progress, [partial(build_tree_legend, provider)])
        split_nodes = _select_split_nodes(tree)
        if display_options.style is None and tree.leaf_count <= _MAX_COUNTS_STYLE_LEAVES:
            display_options = replace(display_options, style="counts")  # as in the steps
        tree_slides = TreeSlides(self.model, display_options, self.slide_text)
        caption = self.caption if setup.caption is None else setup.caption
        if omitted_count := len(tree) - tree.leaf_count - len(split_nodes):
            caption += f" · {format_count(omitted_count, 'further split')} not shown"

        self._add_introduction(deck, setup.title or self.title)
        if split_nodes:
            self._add_formulas(deck)
        for step_number in range(1, len(split_nodes) + 1):
            progress.report("Computing the steps", step_number / len(split_nodes))
            self._add_step(deck, provider, split_nodes[:step_number])
        deck.add_exportable(tree_slides, "The whole tree", caption)
        return deck.pages

    @property
    def _resolved_config(self) -> ResolvedConfig:
        return self.model.tree_model.training.resolved_config

    def _build_row_table(self, weights: Floats) -> RowTable:
        """Return the table of the rows that have nonzero `weights`, shape (row_count,)."""
        tree_model = self.model.tree_model
        return RowTable(
            tree_model.training.dataset,
            weights,
            self.display_options,
            positive_class=tree_model.positive_class,
        )

    def _add_introduction(self, deck: SlideDeck, title: str) -> None:
        """Add the slide with the table, the question and the procedure."""
        tree = self.model.tree
        tree_model = self.model.tree_model
        rows = format_node_weight(tree_model, tree.get_weight(0))
        if tree.is_leaf[0]:
            stop_reason = describe_stop_reason(tree, 0, self._resolved_config)
            paragraphs = [f"The root predicts {format_prediction(tree, 0)}. {stop_reason}"]
        else:
            subject = "The reweighted rows" if is_reweighted_tree(tree_model) else rows
            question = f"{subject} start at the root. Which split best predicts {tree.target.display_name}?"
            paragraphs = [question, *_list_procedure(self._resolved_config)]
        text_blocks = build_text_blocks(*paragraphs)
        table = self._build_row_table(compute_node_scores(tree_model, 0, deck.progress).weights)
        all_rows = table.build_lesson_block(include_all_rows=True)
        excerpt = table.build_excerpt_block(_INTRODUCTION_ROW_COUNT, _EXCERPT_WIDTH_FRACTION * deck.available_size[0])
        for row_block in (all_rows, excerpt):
            arrangements = [Arrangement([row_block], text_blocks), Arrangement(top=[row_block, *text_blocks])]
            if deck.try_add_arrangement(title, rows, arrangements, paragraphs):
                return
        deck.add_stacked_blocks(title, rows, text_blocks, paragraphs)

    def _add_formulas(self, deck: SlideDeck) -> None:
        """Add the slide that defines the score or the test that selects the splits, in words and as formulas."""
        resolved_config = self._resolved_config
        if resolved_config.learner.uses_significance_test:
            formulas = build_test_formulas(resolved_config)
            terms = ["Degrees of freedom", "Adjusted p-value"]
        else:
            criterion = resolved_config.split_criterion
            is_adjusted = resolved_config.is_selection_adjusted
            formulas = build_criterion_formulas(
                criterion, is_selection_adjusted=is_adjusted, notation=deck.setup.notation
            )
            terms = [criterion.impurity.glossary_term, criterion.inline_label[0].upper() + criterion.inline_label[1:]]
        legend = formulas.conclusion
        if terms[0] == ENTROPY.glossary_term:
            legend += " The weighted average is also called the conditional entropy."
        formula_block = build_derivation_chart(replace(formulas, conclusion=""), "")
        definition_blocks = [build_definition_block(term, DEFINITIONS[term]) for term in terms]
        notes = [*(f"{term}. {DEFINITIONS[term]}" for term in terms), *formulas.to_text().splitlines()]
        deck.add_stacked_blocks(
            formulas.title, "", [*definition_blocks, formula_block, *build_text_blocks(legend)], notes
        )

    def _add_step(self, deck: SlideDeck, provider: NodeContentProvider, split_nodes: Sequence[int]) -> None:
        """Add the slides of the last of `split_nodes`, which are the splits made so far."""
        node = split_nodes[-1]
        location = format_node_location(provider, NodeRef(node)) or "At the root"
        split_scores = compute_node_split_scores(self.model, node, deck.progress)
        step = _StepSlides(
            deck=deck,
            provider=provider,
            split_nodes=split_nodes,
            split_scores=split_scores,
            row_table=self._build_row_table(split_scores.scores.weights),
            caption=f"{location} · {format_node_weight(self.model.tree_model, self.model.tree.get_weight(node))}",
            decimals=self.decimals,
        )
        if deck.setup.every_attribute:
            for split in self._select_splits_to_derive(split_scores):
                step.add_calculation(split)
            step.add_comparison()
        else:  # the chosen split's calculation alone would give the answer away, so it comes second
            step.add_comparison()
            step.add_calculation(self.model.tree.get_split(node))

    def _select_splits_to_derive(self, split_scores: NodeSplitScores) -> list[Split]:
        """Return the chosen split and the best alternatives, in column order."""
        criterion = self._resolved_config.criterion
        candidates = split_scores.scores.candidates
        chosen_index = split_scores.chosen_index
        ranked_indices = [
            index
            for index, candidate in enumerate(candidates)
            if candidate.is_allowed and criterion in candidate.splits
        ]
        score_name = split_scores.scores.resolved_config.selection_score
        ranked_indices.sort(key=lambda index: -candidates[index].get_score(score_name))
        indices = {chosen_index or 0, *ranked_indices[:_MAX_DERIVED_ATTRIBUTES]}
        chosen_split = self.model.tree.get_split(split_scores.node)
        splits = []
        for index in sorted(indices):
            split = chosen_split if index == chosen_index else candidates[index].splits[criterion]
            splits.append(split)
        return splits


@dataclass(frozen=True, kw_only=True)
class _StepSlides:
    """Adds the slides of one split to `deck`."""

    deck: SlideDeck
    provider: NodeContentProvider
    split_nodes: Sequence[int]  # the splits made so far, ending with this one
    split_scores: NodeSplitScores
    row_table: RowTable
    caption: str
    decimals: int

    def add_calculation(self, split: Split) -> None:
        """Add the slide that derives the score or the test of `split`."""
        deck = self.deck
        scores = self.split_scores.scores
        uses_test = scores.resolved_config.learner.uses_significance_test
        label = "test" if uses_test else scores.resolved_config.split_criterion.inline_label
        title = self._format_title(f"the {label} of {elide_middle(split.column.display_name)}")
        candidate = scores.find_candidate(split)
        if candidate.test:
            derivation = derive_test(scores, candidate, self.decimals, deck.progress, notation=deck.setup.notation)
            blocks = [build_derivation_chart(derivation, "")]
            deck.add_stacked_blocks(title, self.caption, blocks, derivation.to_text().splitlines())
        elif not uses_test:
            add_split_derivation(
                deck,
                scores,
                split,
                self.provider.display_options,
                decimals=self.decimals,
                title=title,
                caption=self.caption,
                row_block=self.row_table.build_attribute_block(split.attribute),
            )

    def add_comparison(self) -> None:
        """Add the slide that reveals the node's impurity, each attribute's score, and then the split."""
        deck = self.deck
        split = self.split_scores.model.tree.get_split(self.split_scores.node)
        subject = "which attribute is best?" if deck.setup.build_up else f"split on {split.column.display_name}"
        title = self._format_title(subject)
        explanation = explain_split(self.split_scores, self.decimals, compare_criteria=False)
        score_blocks, split_step = self._build_score_blocks(explanation)
        tree_blocks = [
            build_static_block(build_step_scene(tree_scene, self.split_scores.node, split_step))
            for tree_scene in iter_step_trees(self.provider, self.split_nodes)
        ]

        def try_add_slide(*row_options: Sequence[Chart]) -> bool:
            """Add the slide with the largest tree that fits beside one of `row_options`, if any does."""
            arrangement_lists = (
                _list_arrangements(tree_block, row_blocks, score_blocks)
                for tree_block, row_blocks in product(tree_blocks, row_options)
            )
            return any(
                deck.try_add_arrangement(title, self.caption, arrangements, [explanation])
                for arrangements in arrangement_lists
            )

        all_rows = self.row_table.build_lesson_block(include_all_rows=True)
        if try_add_slide([all_rows]):
            return
        if self.provider.model.uses_lesson_presentation:  # the class needs every row to calculate
            deck.add_stacked_blocks(self._format_title("the rows"), self.caption, [all_rows])
        else:
            max_width = _EXCERPT_WIDTH_FRACTION * deck.available_size[0]
            excerpts = [[self.row_table.build_excerpt_block(count, max_width)] for count in _STEP_ROW_COUNTS]
            if try_add_slide(*excerpts):
                return
        if not try_add_slide([]):
            deck.add_stacked_blocks(title, self.caption, score_blocks, [explanation])

    def _format_title(self, subject: str) -> str:
        return f"Step {len(self.split_nodes)}: {subject}"

    def _build_score_blocks(self, explanation: str) -> tuple[list[Chart], int | None]:
        """Return the blocks of the impurity, the scores and `explanation`, and the last step; None with no build-up."""
        deck = self.deck
        notation = deck.setup.notation
        split_scores = self.split_scores
        impurity_blocks = []
        if not split_scores.scores.resolved_config.learner.uses_significance_test:
            derivation = derive_node_impurity(split_scores, self.decimals, deck.progress, notation=notation)
            impurity_blocks.append(reveal_block(build_derivation_chart(derivation, ""), 1))
            if _has_corrected_gain(split_scores.scores, derivation.equations[0].value):
                explanation += " Gains are corrected for missing values and for the number of thresholds."
        (explanation_block,) = build_text_blocks(explanation)
        if not deck.setup.build_up:
            table = build_scores_table(split_scores, self.decimals, notation=notation)
            return [*impurity_blocks, table, explanation_block], None
        table, last_step = build_revealed_scores_table(split_scores, self.decimals, len(impurity_blocks) + 1, notation)
        return [*impurity_blocks, table, reveal_block(explanation_block, last_step)], last_step


def _has_corrected_gain(scores: NodeScores, impurity: float) -> bool:
    """Return whether any attribute's gain is not the node's `impurity` minus its branches', as under C4.5."""
    criterion = scores.resolved_config.split_criterion
    if criterion.is_ratio or scores.resolved_config.is_selection_adjusted:  # the table then omits the branches'
        return False
    plain_gains = (
        (candidate, impurity - candidate.get_score(CONDITIONAL_IMPURITY))
        for candidate in scores.candidates
        if candidate.splits
    )
    return any(
        abs(candidate.get_score(criterion.impurity.gain_criterion) - gain) > _GAIN_TOLERANCE * impurity
        for candidate, gain in plain_gains
    )


def _list_arrangements(
    tree_block: Chart, row_blocks: Sequence[Chart], score_blocks: Sequence[Chart]
) -> list[Arrangement]:
    """Return the arrangements of a comparison slide. `row_blocks` has one block or none."""
    *impurity_blocks, table, explanation = score_blocks
    footer = [*impurity_blocks, explanation]
    arrangements = [
        Arrangement([tree_block], [*row_blocks, *score_blocks]),
        Arrangement([tree_block], [*row_blocks, table], bottom=footer),
    ]
    if row_blocks:
        arrangements += [
            Arrangement(row_blocks, [tree_block, *score_blocks]),
            Arrangement(row_blocks, [tree_block, table], bottom=footer),
            Arrangement([tree_block, *row_blocks], score_blocks),
            Arrangement(row_blocks, score_blocks, top=[tree_block]),
            Arrangement([tree_block], score_blocks, top=row_blocks),
        ]
    return arrangements


def _list_procedure(resolved_config: ResolvedConfig) -> list[str]:
    """Return the numbered sentences that say how the tree is grown."""
    if resolved_config.learner.uses_significance_test:
        sentences = ["Test each attribute against the target.", "Split on the most significant, if any is."]
    else:
        criterion = resolved_config.split_criterion
        score_label = criterion.inline_label
        if resolved_config.is_selection_adjusted:
            score_label = criterion.adjusted_heading.lower()
        sentences = [
            f"Calculate the node's impurity, {criterion.impurity.symbol}(S).",
            f"Calculate each attribute's {score_label}.",
            "Split on the attribute that scores highest.",
        ]
    sentences.append("Repeat in each branch, until a stopping rule applies.")
    return [f"{number}. {sentence}" for number, sentence in enumerate(sentences, 1)]


def add_split_derivation(
    deck: SlideDeck,
    scores: NodeScores,
    split: Split,
    display_options: DisplayOptions,
    *,
    decimals: int,
    title: str,
    caption: str,
    row_block: Chart | None = None,
) -> None:
    """Add a slide that derives the score of `split`, with its counts and, if that fits too, `row_block`."""
    criterion = scores.resolved_config.criterion
    derivation = derive_split_score(
        scores,
        split,
        criterion,
        decimals,
        deck.progress,
        max_terms=8,
        derives_penalty=False,
        notation=deck.setup.notation,
    )
    if len(scores.dataset.costs):
        caption += " · rows weighted by cost"
    add_derivation_with_counts(
        deck, scores, split, display_options, derivation, title=title, caption=caption, row_block=row_block
    )


def add_derivation_with_counts(
    deck: SlideDeck,
    scores: NodeScores,
    split: Split,
    display_options: DisplayOptions,
    derivation: Derivation,
    *,
    title: str,
    caption: str,
    row_block: Chart | None = None,
) -> None:
    """Add a slide with `derivation`, the counts of `split` and, if that fits too, `row_block`."""
    stump = compute_score_breakdown(scores, split, scores.resolved_config.criterion, deck.progress).stump
    counts = build_counts_table(stump, scores, display_options, notation=deck.setup.notation)
    equations = build_derivation_chart(derivation, "")
    speaker_notes = derivation.to_text().splitlines()
    wide_equations = require_width(equations, _PREFERRED_DERIVATION_WIDTH)
    arrangement_lists = []
    if row_block:
        arrangements_with_rows = [
            Arrangement([row_block, counts], [wide_equations]),
            Arrangement([row_block], [counts], bottom=[wide_equations]),
            Arrangement([row_block], [counts, wide_equations]),
        ]
        arrangement_lists.append(arrangements_with_rows)
    for block in (wide_equations, equations):
        arrangement_lists.append([Arrangement([counts], [block]), Arrangement(top=[counts, block])])
    for arrangements in arrangement_lists:
        if deck.try_add_arrangement(title, caption, arrangements, speaker_notes):
            return
    deck.add_stacked_blocks(title, caption, [counts, equations], speaker_notes)


def _select_split_nodes(tree: Tree) -> list[int]:
    """Return the `MAX_STEPS` splits with the most rows, in depth-first preorder."""
    split_nodes: list[int] = []
    queue = [(0.0, 0)]
    while queue and len(split_nodes) < MAX_STEPS:
        _, node = heapq.heappop(queue)
        if tree.is_leaf[node]:
            continue
        split_nodes.append(node)
        for child in tree.get_children(node):
            heapq.heappush(queue, (-tree.get_weight(child), child))
    return sorted(split_nodes, key=tree.get_path_nodes)
