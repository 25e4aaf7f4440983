"""The slides on how a forest is grown: why, its algorithm, its two kinds of sampling, and the resulting trees."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import format_count, format_percent, format_rounded_number, format_superscript, quote_text
from dtviewer.model.ensembles.forest import require_bagged_ensemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.decision_boundary import get_row_sample
from dtviewer.model.inspection.importance import compute_root_split_fractions
from dtviewer.scene.charts.forest_charts import build_gallery_chart
from dtviewer.scene.tables.grid import TableStyle
from dtviewer.teaching.derivations.notation import Derivation, build_formula, format_equation
from dtviewer.teaching.forests.compared_models import ComparedModels
from dtviewer.teaching.forests.sampling_tables import (
    SampledSplit,
    build_attribute_sampling_table,
    build_bootstrap_table,
    list_sampled_splits,
)
from dtviewer.teaching.lectures.lecture_blocks import (
    build_compact_derivation_block,
    build_definition_block,
    build_table_block,
    enlarge_chart,
)
from dtviewer.teaching.lectures.pseudocode import CodeLine, build_pseudocode_block
from dtviewer.teaching.lectures.slide_deck import SlideDeck, build_text_blocks, reveal_block
from dtviewer.text.labels.condition_text import format_node_path

_GALLERY_WIDTH_FRACTION = 0.62
_TABLE_WIDTH_FRACTION = 0.6
_MAX_COMPARED_TREES = 20
_MAX_LISTED_ROOTS = 5
_VARIANCE_DEFINITION = "How much a model's predictions change when it is trained on another sample of the rows."
_BOOTSTRAP_DEFINITION = "Rows drawn at random, with replacement. Those never drawn are out-of-bag."
_CORRELATION_DEFINITION = "Trees that make the same mistakes gain little from averaging."


@dataclass(frozen=True)
class MethodSlides:
    """Adds the slides that explain how the ensembles of `models` are grown."""

    deck: SlideDeck
    models: ComparedModels
    display_options: DisplayOptions

    def add_problem(self, title: str, caption: str | None) -> None:
        """Add trees grown on resampled rows, and how far they disagree. A `caption` of None gives the default."""
        model = self.models.bagging
        finding = self._describe_disagreement(model)
        idea = "Averaging many such trees cancels much of that variance."
        blocks = [build_definition_block("Variance", _VARIANCE_DEFINITION)]
        blocks += [reveal_block(block, step) for step, block in enumerate(build_text_blocks(finding, idea), 1)]
        caption = caption or (
            f"One deep tree is unstable. Each of these predicts {model.target.display_name} from another random sample "
            "of the rows, and is named by its root."
        )
        notes = [
            "Ask the class which of these trees is the right one. They have the same settings and the same table.",
            "A small change in the rows can change a split, and then every split below it changes too.",
            "Only the top levels are drawn. For classes, a branch has the colour of the class that it predicts.",
            finding,
        ]
        gallery = enlarge_chart(build_gallery_chart(model, self.display_options, shows_scores=False))
        self.deck.add_side_by_side(
            title, caption, gallery, blocks, left_fraction=_GALLERY_WIDTH_FRACTION, speaker_notes=notes
        )

    def add_algorithm(self) -> None:
        """Add the definitions of bagging and a random forest, and the algorithm with this table's numbers."""
        model = self.models.forest
        forest = require_bagged_ensemble(model)
        resolved_config = forest.resolved_config
        combination = "the class with the most votes"
        if model.is_regression:
            combination = "the mean of the trees' predictions"
        elif forest.uses_soft_voting:
            combination = "the class with the highest mean probability"
        attributes_text = format_count(len(model.attributes), "attribute")
        code = (
            CodeLine(f"for each of {format_count(len(forest.members), 'tree')}:"),
            CodeLine("draw a bootstrap sample of the rows, and grow a tree on it", 1, "bagging"),
            CodeLine(f"at each split, try {resolved_config.features:,} of the {attributes_text}", 2, "random forest"),
            CodeLine(f"predict {combination}"),
        )
        blocks = [
            build_definition_block(
                "Bagging", "Grow each tree on its own bootstrap sample, and combine their predictions."
            ),
            reveal_block(
                build_definition_block(
                    "Random forest", "Bagging in which each split may use only a random subset of the attributes."
                ),
                1,
            ),
            reveal_block(build_pseudocode_block(code), 2),
        ]
        notes = [
            "Bagging is short for bootstrap aggregating. Without line 3, the algorithm is bagging.",
            "The trees are grown deep, so each has low bias and high variance. Averaging lowers only the variance.",
        ]
        caption = "The trees are independent of each other, so they can be grown in any order"
        self.deck.add_stacked_blocks("Grow many different trees, and combine them", caption, blocks, notes)

    def add_bootstrap(self) -> None:
        """Add the bootstrap samples, and the chance that a row is out-of-bag."""
        forest = require_bagged_ensemble(self.models.forest)
        table = build_bootstrap_table(forest)
        row_count = len(forest.dataset.canonical_samples)
        unit = "row" if row_count == forest.dataset.sample_count else "group of rows"
        draw_count = max(1, round(forest.resolved_config.sample * row_count))
        probability = (1 - 1 / row_count) ** draw_count
        power = f"(1 − 1/{row_count}){format_superscript(draw_count)}"
        equation = build_formula("P(out)", (power,), ("≈", format_percent(probability)))
        derivation = Derivation("The chance that a row is out-of-bag", (equation,))
        finding = f"Each of the {format_count(draw_count, 'draw')} picks a given {unit} with probability 1/{row_count}."
        blocks = [
            build_definition_block("Bootstrap sample", _BOOTSTRAP_DEFINITION),
            *(reveal_block(block, 1) for block in build_text_blocks(finding)),
            reveal_block(build_compact_derivation_block(derivation), 2),
        ]
        notes = [
            "Read down a column: some rows are drawn several times, and some not at all.",
            finding,
            format_equation(equation),
            "With as many draws as rows, that tends to 1/e, or 36.8%, as the table grows.",
        ]
        title = "Each tree has its own bootstrap sample, and so never sees some of the rows"
        self.deck.add_side_by_side(
            title, table.caption, table, blocks, left_fraction=_TABLE_WIDTH_FRACTION, speaker_notes=notes
        )

    def add_attribute_sampling(self) -> None:
        """Add the attributes that the first splits of the forest's displayed tree could choose from."""
        model = self.models.forest
        splits = list_sampled_splits(model, self.deck.progress)
        if not splits:
            return
        table = build_attribute_sampling_table(model, self.deck.progress)
        attributes_text = format_count(len(model.attributes), "attribute")
        sampled_count = model.training.resolved_config.features
        title = f"Each split samples its own attributes: {sampled_count:,} of the {len(model.attributes):,}"
        findings = [_describe_sampled_splits(model, splits)]
        if any(len(split.sampled_attributes) > sampled_count for split in splits):
            findings.append("If no sampled attribute can split the node, more are drawn.")
        if not self.models.samples_attributes:
            title = f"Here each split sees the table's {attributes_text}, so this forest is bagging"
            findings = ["To see splits that sample their attributes, open the Penguins sample."]
        definition = "Each split draws a new random subset of the attributes, and takes the best of those."
        blocks = [build_definition_block("Attribute sampling", definition)]
        blocks += [reveal_block(block, 1) for block in build_text_blocks(*findings)]
        notes = [
            f"Split {number} is at: {format_node_path(model.tree, split.node)}."
            for number, split in enumerate(splits, 1)
        ]
        notes.append("Each tree gets a little worse, but a strong attribute can no longer make all the trees alike.")
        self.deck.add_side_by_side(
            title, table.caption, table, blocks, left_fraction=_TABLE_WIDTH_FRACTION, speaker_notes=[*findings, *notes]
        )

    def add_trees(self) -> None:
        """Add the forest's first trees, beside how often each attribute is the root with and without sampling."""
        model = self.models.forest
        compute_fractions = partial(compute_root_split_fractions, attribute_count=len(model.attributes))
        bagging_fractions = compute_fractions(self.models.bagging.require_ensemble())
        forest_fractions = compute_fractions(model.require_ensemble())
        attributes = np.lexsort((-forest_fractions, -bagging_fractions))[:_MAX_LISTED_ROOTS].tolist()
        cells = [["Root", "Bagging", "Forest"]]
        for attribute in attributes:
            fractions = (bagging_fractions[attribute], forest_fractions[attribute])
            cells.append([model.attributes[attribute].display_name, *map(format_percent, fractions)])
        title = "The forest's trees differ in their roots, shapes and sizes"
        if forest_fractions.max() < bagging_fractions.max():
            title = "Sampling the attributes makes the trees less alike"
        finding = (
            f"At most {format_percent(forest_fractions.max())} of the forest's trees share a root, "
            f"against {format_percent(bagging_fractions.max())} with bagging."
        )
        blocks = [
            build_definition_block("Correlated trees", _CORRELATION_DEFINITION),
            reveal_block(build_table_block("The share of the trees with each root", cells, TableStyle()), 1),
            *(reveal_block(block, 1) for block in build_text_blocks(finding)),
        ]
        notes = [
            finding,
            "The mean of B trees with variance σ² and correlation ρ has variance ρσ² + (1 − ρ)σ²/B. More trees shrink "
            "only the second term, and attribute sampling lowers ρ.",
        ]
        gallery = build_gallery_chart(model, self.display_options)
        self.deck.add_side_by_side(
            title,
            gallery.caption,
            enlarge_chart(gallery),
            blocks,
            left_fraction=_GALLERY_WIDTH_FRACTION,
            speaker_notes=notes,
        )

    def _describe_disagreement(self, model: FittedModel) -> str:
        """Return a sentence on how far two of the first trees of `model` differ, or "" if it has only one."""
        members = require_bagged_ensemble(model).members[:_MAX_COMPARED_TREES]
        if len(members) < 2:
            return ""
        dataset = model.training.dataset
        rows = get_row_sample(dataset).rows
        predictions = np.array(
            [member.predictor.predict(dataset.values, rows, self.deck.progress) for member in members]
        )
        first_indices, second_indices = np.triu_indices(len(members), 1)
        differences = predictions[first_indices] - predictions[second_indices]
        if model.is_regression:
            mean_difference = format_rounded_number(float(np.abs(differences).mean()), 2)
            return f"On average, two of these trees' predictions for a row are {mean_difference} apart."
        disagreement = format_percent(float((differences != 0).mean()))
        return f"On average, two of these trees disagree on {disagreement} of the rows."


def _describe_sampled_splits(model: FittedModel, splits: list[SampledSplit]) -> str:
    """Return a sentence on the first of `splits` that could not use the best attribute."""
    for index, split in enumerate(splits):
        if split.best_attribute not in split.sampled_attributes:
            location = f"split {index + 1}" if index else "the root"
            best_name = quote_text(model.attributes[split.best_attribute].display_name)
            selected_name = quote_text(model.attributes[split.selected_attribute].display_name)
            return f"At {location}, {best_name} scores highest but was not sampled, so {selected_name} is used."
    return "At these splits the best attribute happened to be sampled. At others it is not."
