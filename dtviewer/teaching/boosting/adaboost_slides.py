"""AdaBoost as slides: the algorithm, each round's weights, and the weighted vote."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.formatting import format_count
from dtviewer.scene.charts.stump_diagram import StumpLeaf, draw_stump
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.theme import blend_colours, get_class_colours
from dtviewer.teaching.boosting.derivations import derive_alpha, derive_weight_factors
from dtviewer.teaching.boosting.round_table import (
    TableColumn,
    build_attribute_column,
    build_round_table,
    build_row_number_column,
)
from dtviewer.teaching.boosting.worked_rounds import AdaBoostRound, WorkedExample
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.notation import EquationFormatter
from dtviewer.teaching.lectures.lecture_blocks import build_definition_block
from dtviewer.teaching.lectures.pseudocode import CodeLine, build_pseudocode_block
from dtviewer.teaching.lectures.slide_deck import SlideDeck, build_text_blocks, reveal_block

_CLASS_TINT_FRACTION = 0.25
_MAX_WEIGHT_TINT_FRACTION = 0.45
_TABLE_WIDTH_FRACTION = 0.54
_VOTE_WIDTH_FRACTION = 0.66
ADABOOST_PSEUDOCODE = (
    CodeLine("Give each of the n rows the weight w = 1/n"),
    CodeLine("For each round:"),
    CodeLine("Grow a stump h on the weighted rows", 1, "A stump is a tree with one split"),
    CodeLine("ε = the total weight of its wrong rows", 1, "½ would be no better than chance"),
    CodeLine("α = ½ ln((1 − ε) / ε)", 1, "A better stump has a larger vote"),
    CodeLine("w = w exp(α) if wrong, w exp(−α) if right", 1, "The wrong rows now count for more"),
    CodeLine("Divide every w by their sum, Z", 1, "The wrong rows then weigh ½ in all"),
    CodeLine("Predict the sign of Σ α h(x)", 0, "h(x) is +1 or −1"),
)


@dataclass(frozen=True)
class AdaBoostSlides:
    """Adds the slides of `example` to `deck`."""

    deck: SlideDeck
    example: WorkedExample[AdaBoostRound]
    formatter: EquationFormatter

    def add_algorithm(self, caption: str) -> None:
        """Add the pseudocode."""
        notes = [line.text for line in ADABOOST_PSEUDOCODE]
        blocks = [build_pseudocode_block(ADABOOST_PSEUDOCODE)]
        self.deck.add_stacked_blocks(
            "AdaBoost gives more weight to the rows that it gets wrong", caption, blocks, notes
        )

    def add_round(self, round_index: int, title: str = "", caption: str = "") -> None:
        """Add the calculation of one round. An empty `title` or `caption` is replaced by the round's own."""
        boosting_round = self.example.rounds[round_index]
        split = boosting_round.stump.get_split(0)
        verdicts = ["wrong" if is_wrong else "" for is_wrong in boosting_round.is_misclassified]
        first_columns = [
            build_row_number_column(self.example),
            build_attribute_column(self.example, split.attribute),
            self._build_class_column(self.example.model.target.display_name, self.example.y.astype(np.int64)),
            self._build_weight_column("Weight", boosting_round.weights),
            TableColumn("Stump", verdicts),
        ]
        last_columns = [self._build_weight_column("New weight", boosting_round.next_weights)]
        derivations = [derive(boosting_round, self.formatter) for derive in (derive_alpha, derive_weight_factors)]
        blocks = [reveal_block(build_derivation_chart(part, ""), step) for step, part in enumerate(derivations, 1)]
        default_caption = f"Predicting {self.example.model.target.display_name}"
        if not np.ptp(boosting_round.predictions):
            default_caption += ". The same class has the most weight in both leaves, so the stump always predicts it"
        wrong_rows = format_count(int(boosting_round.is_misclassified.sum()), "row")
        self.deck.add_side_by_side(
            title or f"AdaBoost, round {round_index + 1}: the stump gets {wrong_rows} wrong",
            caption or default_caption,
            build_round_table({0: first_columns, len(derivations) + 1: last_columns}, "The rows and their weights"),
            [self._build_stump_block(boosting_round), *blocks],
            left_fraction=_TABLE_WIDTH_FRACTION,
            speaker_notes=[line for derivation in derivations for line in derivation.to_text().splitlines()],
        )

    def add_vote(self) -> None:
        """Add each row's weighted vote."""
        example = self.example
        y = example.y.astype(np.int64)
        positive_class = 1 if example.model.positive_class is None else example.model.positive_class
        votes = np.array(
            [np.where(part.predictions == positive_class, part.alpha, -part.alpha) for part in example.rounds]
        )
        totals = votes.sum(axis=0)
        predictions = np.where(totals > 0, positive_class, 1 - positive_class)
        first_columns = [
            build_row_number_column(example),
            self._build_class_column(example.model.target.display_name, y),
        ]
        for number, (boosting_round, round_votes) in enumerate(zip(example.rounds, votes, strict=True), 1):
            fills = self._list_class_tints(boosting_round.predictions)
            first_columns.append(TableColumn(f"Stump {number}", self._format_signed(round_votes), fills))
        last_columns = [
            TableColumn("Sum", self._format_signed(totals)),
            self._build_class_column("Prediction", predictions),
        ]
        labels = example.model.target.display_labels
        fewest_errors = min(int(part.is_misclassified.sum()) for part in example.rounds)
        error_count = int((predictions != y).sum())
        rule = f"Each stump adds its α for {labels[positive_class]}, and subtracts it for {labels[1 - positive_class]}."
        rule += " The sign of the sum is the prediction."
        result = (
            f"The best of these stumps alone gets {fewest_errors} of the {len(y)} rows wrong. "
            f"Together they get {error_count or 'none'} wrong."
        )
        if error_count >= fewest_errors:
            result += " This table needs more rounds."
        self.deck.add_side_by_side(
            "The stumps vote, each with its own α",
            f"Predicting {example.model.target.display_name}",
            build_round_table({0: first_columns, 1: last_columns}, "Each row's votes"),
            [build_definition_block("Weighted vote", rule), reveal_block(build_text_blocks(result)[0], 2)],
            left_fraction=_VOTE_WIDTH_FRACTION,
            speaker_notes=[rule, result],
        )

    @cached_property
    def _class_colours(self) -> list[str]:
        model = self.example.model
        return get_class_colours(
            model.target, model.positive_class, self.example.display_options.colours, self.deck.theme
        )

    def _list_class_tints(self, class_codes: Ints) -> list[str]:
        card_fill = self.deck.theme.card_fill
        return [blend_colours(card_fill, self._class_colours[code], _CLASS_TINT_FRACTION) for code in class_codes]

    def _build_class_column(self, heading: str, class_codes: Ints) -> TableColumn:
        labels = self.example.model.target.display_labels
        return TableColumn(heading, [labels[code] for code in class_codes], self._list_class_tints(class_codes))

    def _build_weight_column(self, heading: str, weights: Floats) -> TableColumn:
        """Return `weights`, tinted on one scale for all rounds."""
        theme = self.deck.theme
        max_weight = max(part.next_weights.max() for part in self.example.rounds)
        tints = _MAX_WEIGHT_TINT_FRACTION * weights / max_weight
        fills = [blend_colours(theme.card_fill, theme.accent, tint) for tint in tints]
        return TableColumn(heading, [self.formatter.round_number(weight).text for weight in weights], fills)

    def _format_signed(self, numbers: Floats) -> list[str]:
        texts = [self.formatter.round_number(number).text for number in numbers]
        return [text if text.startswith("−") else f"+{text}" for text in texts]

    def _build_stump_block(self, boosting_round: AdaBoostRound) -> Chart:
        stump = boosting_round.stump
        class_codes = [int(stump.predictions[leaf]) for leaf in stump.get_children(0)]
        leaves = [StumpLeaf(stump.target.display_labels[code], self._class_colours[code]) for code in class_codes]
        return Chart("", lambda size, theme: draw_stump(stump.get_split(0), leaves, size[0], theme))
