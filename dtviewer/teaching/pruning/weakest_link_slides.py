"""The slides on cost-complexity pruning: its rule, steps of its sequence, and the choice of a tree."""

from dataclasses import dataclass, replace

import numpy as np

from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_leaf_count, quote_text
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.pruning_steps import PruningStep, list_weakest_link_steps
from dtviewer.model.inspection.weakest_link import WeakestLinkSequence, compute_link_strengths, get_node_risks
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.tables.grid import ROW_HEIGHT, TableStyle
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.pruning_derivation import (
    build_pruning_formulas,
    derive_effective_alpha,
    get_loss_name,
    has_selection_penalties,
)
from dtviewer.teaching.lectures.lecture_blocks import build_definition_block, build_table_block
from dtviewer.teaching.lectures.pseudocode import CodeLine, build_pseudocode_block
from dtviewer.teaching.lectures.slide_deck import SlideDeck, build_text_blocks, reveal_block
from dtviewer.teaching.pruning.error_curve import ErrorCurve
from dtviewer.teaching.pruning.number_format import format_compared_number
from dtviewer.teaching.pruning.step_diagram import format_split_name
from dtviewer.teaching.pruning.step_slide import add_step_slide

_MAX_WORKED_STEPS = 3
_MAX_LISTED_LINKS = 4
_MAX_LISTED_TREES = 11
_MAX_STACKED_STEP_COUNT = 2  # so short a table would leave its column half empty
_TABLE_WIDTH_FRACTION = 0.56
_TABLE_HEIGHT = 280.0  # before the deck enlarges it
_MAX_TABLE_ROW_HEIGHT = 1.8 * ROW_HEIGHT
_MIN_TABLE_COLUMN_WIDTH = 64.0
_CODE = (
    CodeLine("repeat until only the root is left:", 0, "a sequence of nested trees"),
    CodeLine("prune the split with the smallest g(t)", 1, "the weakest link, with any that tie"),
    CodeLine("keep one tree of the sequence", 0, "validation can choose it"),
)
_RULE_NOTES = (
    "As a leaf, t costs R(t) + α. As a subtree it costs R(Tₜ) + α|Tₜ|. The two are equal when α is g(t).",
    "So g(t) is the error that the subtree saves for each leaf that it adds. As α rises, the smallest gives way first.",
    "g(t) is recomputed after each step, because pruning changes the subtree of every split above it.",
)
_PENALTY_NOTE = (
    "P is the penalty of adjusted selection: the gain that a split's many candidates would give by chance. It can make "
    "g(t) negative. Set Pruning to Cost-complexity for the textbook's rule, which has no P."
)


@dataclass(frozen=True)
class WeakestLinkSlides:
    """Adds the slides on `sequence`, which is that of `model`. `errors` is None if no row can be held out."""

    deck: SlideDeck
    model: FittedModel
    sequence: WeakestLinkSequence
    errors: ErrorCurve | None
    display_options: DisplayOptions
    decimals: int

    @property
    def selected_index(self) -> int:
        """The index in `sequence` of the model's tree, or of the next smaller one if it lies between two."""
        return self.sequence.find_tree_index(self.model.tree.leaf_count)

    def add_rule(self) -> None:
        """Add the definition of cost-complexity pruning, its formulas and its algorithm."""
        resolved_config = self.model.training.resolved_config
        formulas = build_pruning_formulas(resolved_config)
        definition = (
            f"Charge a tree T for its {get_loss_name(resolved_config)} on the training rows, R(T), "
            "and α for each of its |T| leaves."
        )
        notes = list(_RULE_NOTES)
        caption = "A subtree is worth keeping only while α is below its g(t)"
        if has_selection_penalties(resolved_config):
            definition += " Each split also pays a penalty, P, for the candidates that it was chosen from."
            notes.append(_PENALTY_NOTE)
        if resolved_config.prunes_to_size and not self.model.is_regression:
            caption += ". For classes, a node's squared error is its rows × its Gini impurity"
        blocks = [
            build_definition_block(formulas.title, definition),
            reveal_block(build_derivation_chart(formulas, ""), 1),
            reveal_block(build_pseudocode_block(_CODE), 2),
        ]
        self.deck.add_stacked_blocks(
            "Put a price on each leaf, and prune the weakest link first", caption, blocks, notes
        )

    def add_steps(self) -> None:
        """Add the steps that lead to the model's tree or, if there are too few, the first steps of the sequence."""
        first_number = max(1, self.selected_index - _MAX_WORKED_STEPS + 1)
        last_number = min(self.sequence.step_count, first_number + _MAX_WORKED_STEPS - 1)
        for step_number in range(first_number, last_number + 1):
            self._add_step(step_number, is_first=step_number == first_number)

    def add_selection(self) -> None:
        """Add the table of the sequence around the model's tree, beside the rule that selects that tree."""
        term, definition, finding = self._describe_selection()
        size_text = format_leaf_count(self.model.tree.leaf_count)
        is_validated = self.model.training.is_size_cross_validated and not self.model.training.is_fallback_tree
        if is_validated:
            title = f"Validation selects the tree with {size_text}"
        else:
            title = f"The tree with {size_text} is kept"
        caption = "Each tree has the lowest cost from its own α up to the next tree's"
        if self.errors:
            caption += f". The {self.errors.error_name} is given in training and by {self.errors.method_label}"
        notes = [definition, finding, "α never falls from one step to the next, and the training error never does."]
        blocks = [build_definition_block(term, definition)]
        blocks += [reveal_block(block, 1) for block in build_text_blocks(finding)]
        table = self._build_sequence_table()
        if self.sequence.step_count <= _MAX_STACKED_STEP_COUNT:
            self.deck.add_stacked_blocks(title, caption, [blocks[0], table, *blocks[1:]], notes)
        else:
            self.deck.add_side_by_side(
                title, caption, table, blocks, left_fraction=_TABLE_WIDTH_FRACTION, speaker_notes=notes
            )

    def _add_step(self, step_number: int, *, is_first: bool) -> None:
        sequence = self.sequence
        steps = list_weakest_link_steps(self.model, sequence, step_number, self.deck.progress)
        tree = steps[0].model.tree
        alpha = format_compared_number(sequence.alphas[step_number])
        name = quote_text(format_split_name(tree, steps[0].node))
        link_count = len(sequence.find_weakest_links(tree, step_number))
        remaining_size = format_leaf_count(sequence.leaf_counts[step_number])
        if link_count == 1:
            title = f"Step {step_number:,}: at α = {alpha}, the weakest link is {name}"
            conclusion = f"No split has a smaller g(t). Pruning it gives {remaining_size}."
        else:
            title = f"Step {step_number:,}: at α = {alpha}, a tie gives {link_count:,} weakest links"
            conclusion = f"The calculation is for {name}. Tied links are pruned together, which gives {remaining_size}."
        caption = f"The tree has {format_leaf_count(tree.leaf_count)}"
        if is_first and step_number > 1:
            caption += f", as earlier steps have removed {sequence.leaf_counts[0] - tree.leaf_count:,}"
        caption += f". R measures {get_loss_name(self.model.training.resolved_config)} in training."
        derivation = replace(derive_effective_alpha(steps[0], self.decimals), conclusion=conclusion)
        add_step_slide(
            self.deck,
            steps,
            derivation,
            self.display_options,
            title=title,
            caption=caption,
            comparison_blocks=[_build_link_table(steps)],
        )

    def _build_sequence_table(self) -> Chart:
        """Return the table of the unpruned tree and the trees around the model's, which is highlighted."""
        sequence = self.sequence
        leaf_count = self.model.tree.leaf_count
        last_index = min(sequence.step_count, max(self.selected_index + _MAX_LISTED_TREES // 2, _MAX_LISTED_TREES - 1))
        first_index = max(1, last_index - _MAX_LISTED_TREES + 2)
        cells = [["Step", "α", "Leaves", "Training", "Validation"]]
        cells.append(self._format_tree_row("Unpruned", "–", int(sequence.leaf_counts[0])))
        if first_index > 1:
            cells.append(["⋮"] * len(cells[0]))
        selected_row = 1
        for index in range(first_index, last_index + 1):
            alpha = format_compared_number(sequence.alphas[index])
            if index == self.selected_index:
                selected_row = len(cells)
                if sequence.leaf_counts[index] < leaf_count:
                    cells.append(self._format_tree_row(f"Part of {index:,}", alpha, leaf_count))
            cells.append(self._format_tree_row(f"{index:,}", alpha, int(sequence.leaf_counts[index])))
        if not self.errors:
            cells = [row[:3] for row in cells]
        row_height = min(_MAX_TABLE_ROW_HEIGHT, max(ROW_HEIGHT, _TABLE_HEIGHT / len(cells)))
        style = TableStyle(bold_rows=[selected_row], row_height=row_height, min_column_width=_MIN_TABLE_COLUMN_WIDTH)
        return build_table_block("The weakest-link sequence", cells, style)

    def _format_tree_row(self, step_text: str, alpha_text: str, leaf_count: int) -> list[str]:
        error_texts = ["–", "–"]
        index = self.errors.find_index(leaf_count) if self.errors else None
        if self.errors and index is not None:
            error_texts = [self.errors.format_training_error(index), self.errors.format_validation_error(index)]
        return [step_text, alpha_text, f"{leaf_count:,}", *error_texts]

    def _describe_selection(self) -> tuple[str, str, str]:
        """Return the name of the rule that selected the model's tree, the rule, and how it applies here."""
        training = self.model.training
        resolved_config = training.resolved_config
        errors = self.errors
        size_text = format_leaf_count(self.model.tree.leaf_count)
        if not (errors and training.is_size_cross_validated):
            if resolved_config.prunes_to_size:
                return "A fixed size", "Stop when the tree is small enough.", f"Here that is at {size_text}."
            root_risk = get_node_risks(self.model, self.model.unpruned_tree)[0]
            alpha = resolved_config.alpha or 0.0
            finding = (
                f"The Alpha setting, {format_compared_number(alpha)}, is a fraction of the root's R(t), "
                f"{format_compared_number(root_risk)}. So α is {format_compared_number(alpha * root_risk)}."
            )
            return "A fixed α", "Prune every weakest link whose g(t) is at most α.", finding

        curve = errors.curve
        lowest_size = format_leaf_count(curve.leaf_counts[errors.lowest_index])
        preferred_size = format_leaf_count(curve.leaf_counts[curve.preferred_index])
        finding = f"The lowest is {errors.format_validation_error(errors.lowest_index)}, with {lowest_size}."
        if resolved_config.prunes_to_size:
            term = "Choosing by validation"
            definition = "Keep the tree with the lowest validation error, or a smaller one that is not clearly worse."
            if curve.leaf_counts[errors.lowest_index] > resolved_config.max_pruned_leaves:
                finding += f" The setting Fit one slide allows at most {resolved_config.max_pruned_leaves:,}."
            if preferred_size != lowest_size:
                finding += f" So the rule selects {preferred_size}."
        else:
            term = "The one-standard-error rule"
            definition = "Keep the smallest tree whose validation error is within one standard error of the lowest."
            finding += (
                f" One standard error more is {errors.format_error(curve.one_standard_error_limit)}, "
                f"so the rule selects {preferred_size}."
            )
        if training.is_fallback_tree:
            finding += (
                f" A single leaf shows no pattern, so the best tree that has a split is shown instead: {size_text}."
            )
        if self.sequence.leaf_counts[self.selected_index] < self.model.tree.leaf_count:
            finding += " A step's splits are removed one at a time, so a tree can lie between two steps."
        return term, definition, finding


def _build_link_table(steps: list[PruningStep]) -> Chart:
    """Return the table of the splits with the smallest g(t) in the tree of `steps`, whose own are highlighted."""
    tree = steps[0].model.tree
    strengths = compute_link_strengths(steps[0].model)
    weakest_nodes = [step.node for step in steps]
    sorted_nodes = np.argsort(strengths, kind="stable")[: np.isfinite(strengths).sum()][:_MAX_LISTED_LINKS].tolist()
    nodes = list(dict.fromkeys([*weakest_nodes, *sorted_nodes]))[:_MAX_LISTED_LINKS]
    cells = [["Weakest splits", "Leaves", "g(t)"]]
    for node in nodes:
        leaf_count = tree.subtree_leaf_counts[node]
        cells.append([format_split_name(tree, node), f"{leaf_count:,}", format_compared_number(strengths[node])])
    bold_rows = [row for row, node in enumerate(nodes, 1) if node in weakest_nodes]
    return build_table_block("The weakest links", cells, TableStyle(bold_rows=bold_rows))
