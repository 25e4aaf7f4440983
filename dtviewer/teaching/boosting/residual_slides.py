"""Gradient boosting as slides: the idea, the algorithm, and each round's residuals."""

from dataclasses import dataclass

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_count, format_rounded_number
from dtviewer.scene.charts.step_fit_chart import StepFit, draw_step_fit
from dtviewer.scene.charts.stump_diagram import StumpLeaf, draw_stump
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import PlacedScene, Scene, combine_scenes
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.scene.tree.residual_colours import get_residual_colour
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.boosting.derivations import derive_leaf_means
from dtviewer.teaching.boosting.round_table import TableColumn, build_attribute_column, build_round_table
from dtviewer.teaching.boosting.worked_rounds import ResidualRound, WorkedExample
from dtviewer.teaching.derivations.equations import build_derivation_chart
from dtviewer.teaching.derivations.notation import EquationFormatter
from dtviewer.teaching.lectures.pseudocode import CodeLine, build_pseudocode_block
from dtviewer.teaching.lectures.slide_deck import SlideDeck, build_text_blocks, require_width, reveal_block
from dtviewer.text.round_text import format_figure

_TABLE_WIDTH_FRACTION = 0.56
_RESIDUAL_TINT_FRACTION = 0.4
_MIN_PANELS_WIDTH = 620.0
_PANEL_SPACING = 14.0
_PANEL_COLUMN_COUNT = 3
_ERROR_DECIMALS = 3
GRADIENT_BOOSTING_PSEUDOCODE = (
    CodeLine("Predict the mean for every row: F = ȳ"),
    CodeLine("For each round:"),
    CodeLine("Find each row's residual, r = y − F", 1, "The negative gradient of ½ (y − F)²"),
    CodeLine("Grow a small regression tree h on r", 1, "A leaf holds its mean residual"),
    CodeLine("F = F + η h(x)", 1, "A low learning rate η overfits less"),
    CodeLine("Predict F", 0, "For two classes, F is the log odds"),
)


@dataclass(frozen=True)
class ResidualSlides:
    """Adds the slides of `example` to `deck`."""

    deck: SlideDeck
    example: WorkedExample[ResidualRound]
    formatter: EquationFormatter

    def add_algorithm(self, caption: str) -> None:
        """Add the pseudocode."""
        notes = [line.text for line in GRADIENT_BOOSTING_PSEUDOCODE]
        blocks = [build_pseudocode_block(GRADIENT_BOOSTING_PSEUDOCODE)]
        self.deck.add_stacked_blocks("Gradient boosting fits each tree to the residuals", caption, blocks, notes)

    def add_round(self, round_index: int, title: str = "", caption: str = "") -> None:
        """Add the calculation of one round. An empty `title` or `caption` is replaced by the round's own."""
        example = self.example
        boosting_round = example.rounds[round_index]
        target = example.model.target
        first_columns = [
            build_attribute_column(example, boosting_round.stump.get_split(0).attribute),
            TableColumn(target.display_name, self._format_targets()),
            TableColumn("F", self._format_numbers(boosting_round.predictions)),
        ]
        residual_fills = [self._get_residual_tint(residual) for residual in boosting_round.residuals.tolist()]
        residual_column = TableColumn("Residual", self._format_numbers(boosting_round.residuals), residual_fills)
        last_column = TableColumn("New F", self._format_numbers(boosting_round.next_predictions))
        derivation = derive_leaf_means(boosting_round, self.formatter)
        learning_rate = example.model.training.resolved_config.learning_rate
        factor = "" if learning_rate == 1 else f"{format_rounded_number(learning_rate)} times "
        previous_error = _format_squared_error(boosting_round.residuals)
        next_error = _format_squared_error(boosting_round.next_residuals)
        result = (
            f"Each row adds {factor}its leaf's mean to F. "
            f"The squared error falls from {previous_error} to {next_error}."
        )
        source = "comes from the last round" if round_index else "starts at the mean"
        self.deck.add_side_by_side(
            title or f"Gradient boosting, round {round_index + 1}: a stump is fitted to the residuals",
            caption or f"Predicting {target.display_name} with η = {format_rounded_number(learning_rate)}. F {source}",
            build_round_table(
                {0: first_columns, 1: [residual_column], 3: [last_column]}, "The rows and their residuals"
            ),
            [
                reveal_block(self._build_stump_block(boosting_round), 2),
                reveal_block(build_derivation_chart(derivation, ""), 2),
                reveal_block(build_text_blocks(result)[0], 3),
            ],
            left_fraction=_TABLE_WIDTH_FRACTION,
            speaker_notes=[*derivation.to_text().splitlines(), result],
        )

    def build_fit_panels(self, round_counts: list[int]) -> Chart:
        """Return a block with the fit after each of `round_counts`. The example must have one numeric attribute."""
        fits = [self._get_step_fit(round_count) for round_count in round_counts]
        row_count = -(-len(fits) // _PANEL_COLUMN_COUNT)

        def draw(available_size: Size, theme: Theme) -> Scene:
            width = (available_size[0] - (_PANEL_COLUMN_COUNT - 1) * _PANEL_SPACING) / _PANEL_COLUMN_COUNT
            height = (available_size[1] - (row_count - 1) * _PANEL_SPACING) / row_count
            panels = []
            for index, fit in enumerate(fits):
                row, column = divmod(index, _PANEL_COLUMN_COUNT)
                panel = draw_step_fit(fit, (width, height), theme)
                panels.append(PlacedScene(panel, column * (width + _PANEL_SPACING), row * (height + _PANEL_SPACING)))
            return combine_scenes(panels, *available_size)

        return require_width(Chart("", draw), _MIN_PANELS_WIDTH)

    def _get_step_fit(self, round_count: int) -> StepFit:
        dataset = self.example.model.training.dataset
        x = dataset.values[0, self.example.rows]
        order = x.argsort()
        rounds = self.example.rounds
        predictions = rounds[round_count - 1].next_predictions if round_count else rounds[0].predictions
        name = format_count(round_count, "stump") if round_count else "The mean"
        title = f"{name}: squared error {_format_squared_error(self.example.y - predictions)}"
        return StepFit(x[order], self.example.y[order], predictions[order], dataset.attributes[0].display_name, title)

    def _format_targets(self) -> list[str]:
        """Return the rows' targets, each with as many decimals as the longest has."""
        texts = list(map(self.example.model.target.format_display_value, self.example.y))
        decimal_count = max(len(text.partition(".")[2]) for text in texts)
        if not 0 < decimal_count <= self.formatter.decimals:
            return self._format_numbers(self.example.y)
        return [f"{number:.{decimal_count}f}".replace("-", "−") for number in self.example.y]

    def _format_numbers(self, numbers: Floats) -> list[str]:
        return [self.formatter.round_number(number).text for number in numbers]

    def _get_residual_colour(self, residual: float) -> str:
        """Return the colour of `residual`, on one scale for all rounds."""
        max_residual = float(np.abs(self.example.rounds[0].residuals).max())
        return get_residual_colour(residual, 0, (-max_residual, max_residual), self.deck.theme)

    def _get_residual_tint(self, residual: float) -> str:
        return blend_colours(self.deck.theme.card_fill, self._get_residual_colour(residual), _RESIDUAL_TINT_FRACTION)

    def _build_stump_block(self, boosting_round: ResidualRound) -> Chart:
        stump = boosting_round.stump
        means = [float(stump.predictions[leaf]) for leaf in stump.get_children(0)]
        leaves = [StumpLeaf(self.formatter.round_number(mean).text, self._get_residual_colour(mean)) for mean in means]
        return Chart("", lambda size, theme: draw_stump(stump.get_split(0), leaves, size[0], theme))


def _format_squared_error(residuals: Floats) -> str:
    return format_figure(float(residuals @ residuals), _ERROR_DECIMALS)
