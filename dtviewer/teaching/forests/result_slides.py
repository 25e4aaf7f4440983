"""The slides on what a forest predicts: one row's vote, its out-of-bag error, its boundary, and its rivals' scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import (
    capitalize_first_letter,
    format_count,
    format_leaf_count,
    format_rounded_number,
    quote_text,
)
from dtviewer.model.ensembles.forest import require_bagged_ensemble
from dtviewer.model.evaluation.ensemble_comparison import EnsembleComparison
from dtviewer.model.evaluation.evaluation import Metric
from dtviewer.model.evaluation.model_evaluation import evaluate_model
from dtviewer.model.evaluation.score_difference import ErrorMetric
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.decision_boundary import Plane, get_row_sample
from dtviewer.model.inspection.importance import compute_oob_curve, rank_attributes_by_impurity
from dtviewer.model.inspection.row_vote import RowVote, find_contested_vote
from dtviewer.scene import fonts
from dtviewer.scene.charts.decision_boundary_chart import build_decision_boundary_chart
from dtviewer.scene.charts.error_charts import build_oob_error_chart
from dtviewer.scene.charts.forest_charts import build_row_vote_chart
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.reveal import reveal_scene
from dtviewer.scene.shapes import CENTRE, Box, Line, PlacedScene, Rect, Scene, Shape, Text, combine_scenes
from dtviewer.scene.tables.grid import TableStyle
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.forests.compared_models import ComparedModels
from dtviewer.teaching.lectures.lecture_blocks import build_definition_block, build_table_block, enlarge_chart
from dtviewer.teaching.lectures.slide_deck import SlideDeck, build_static_block, build_text_blocks, reveal_block
from dtviewer.text.diagnostics.score_text import format_method_texts
from dtviewer.text.labels.plain_language import format_rounded_value
from dtviewer.text.labels.rate_name import get_event_class

_CHART_WIDTH_FRACTION = 0.6
_BAR_CHART_WIDTH_FRACTION = 0.55
_MAX_LISTED_VALUES = 4
_MIN_AXIS_VALUES = 10  # an attribute with fewer distinct values draws stripes, not a boundary
_MIN_PANEL_WIDTH = 300.0
_PANEL_SPACING = 16.0
_PANEL_HEADING_SIZE = 18.0
_BAR_WIDTH_FRACTION = 0.56  # of each model's column
_BAR_RADIUS = 3.0
_LABEL_SPACING = 4.0
_OOB_DEFINITION = "Predict each row with only the trees that never drew it. No rows need to be held out."
_COST_OF_A_FOREST = "The price is that nobody can read a forest as they can one tree."
_SAMPLE_OFFER = "To see a forest clearly beat a tree, open the Computers sample."


@dataclass(frozen=True)
class ResultSlides:
    """Adds the slides on the predictions and the errors of `models`."""

    deck: SlideDeck
    models: ComparedModels
    display_options: DisplayOptions

    def add_vote_and_oob_error(self) -> None:
        """Add the trees' predictions for one row, and then the out-of-bag error, which starts from that row."""
        vote = find_contested_vote(require_bagged_ensemble(self.models.forest), self.deck.progress)
        self._add_vote(vote)
        self._add_oob_error(vote)

    def add_boundaries(self) -> None:
        """Add the boundaries of a tree and a forest, if two numeric attributes matter and the page is wide enough.

        Both are refitted on those two alone. A slice through the whole model can lack a class that other values give.
        """
        model = self.models.forest
        sample = get_row_sample(model.training.dataset)
        names = [
            model.attributes[index].name
            for index in rank_attributes_by_impurity(model)
            if not model.attributes[index].is_categorical
            and len(np.unique(sample.get_values(index))) >= _MIN_AXIS_VALUES
        ][:2]
        width, height = self.deck.available_size
        panel_width = (width - _PANEL_SPACING) / 2
        if len(names) < 2 or panel_width < _MIN_PANEL_WIDTH:
            return
        config = model.training.config
        other_names = [column.name for column in model.attributes if column.name not in names]
        ignored_columns = (*config.ignored_columns, *other_names)
        fit_pipeline = self.models.fit_pipeline.copy_with_dataset_cache()
        tree_config = self.models.tree_config.with_changes(
            ignored_columns=ignored_columns, manual_edits=(), is_manual_mode=False
        )
        tree_model = fit_pipeline.fit(tree_config, self.deck.progress)
        forest_model = model
        if other_names:
            forest_model = fit_pipeline.fit(
                config.with_changes(ignored_columns=ignored_columns, features=1), self.deck.progress
            )
        if {len(tree_model.attributes), len(forest_model.attributes)} != {2}:
            return
        tree_heading = f"A single tree, with {format_leaf_count(tree_model.tree.leaf_count)}"
        forest_heading = f"A forest of {format_count(len(forest_model.require_ensemble().members), 'tree')}"
        tree_panel = self._draw_boundary(tree_model, tree_heading, (panel_width, height))
        forest_panel = self._draw_boundary(forest_model, forest_heading, (panel_width, height))
        panels = [PlacedScene(tree_panel), PlacedScene(reveal_scene(forest_panel, 1), panel_width + _PANEL_SPACING)]
        caption = "Each point is a row, and the shading is the prediction."
        uses_rates = self.display_options.uses_prediction_style(uses_lesson_presentation=model.uses_lesson_presentation)
        event_class = get_event_class(model)
        if uses_rates and event_class is not None:
            name = quote_text(model.target.display_labels[event_class])
            caption = f"A region has the colour of {name} where its probability is above the overall rate."
        if other_names:
            caption += " Both models here use only these two attributes."
        notes = ["Each tree cuts the plane into rectangles. Their edges differ, so the average changes in small steps."]
        block = build_static_block(combine_scenes(panels, width, height))
        self.deck.add_stacked_blocks(
            "A tree predicts in a few boxes, and a forest blends many", caption, [block], notes
        )

    def add_comparison(self) -> None:
        """Add the errors of the tree, bagging and the forest on the same folds, if there are folds."""
        models = self.models
        comparison = models.comparison
        if comparison is None:
            return
        errors = [model.evaluation.error for model in comparison.models]
        title, verdict, closing_sentence = self._describe_comparison(comparison)
        findings = [verdict, *self._explain_other_scores(comparison), closing_sentence]
        forest_config = models.forest.training.resolved_config
        labels = [
            ("Single tree", format_leaf_count(comparison.tree.size.leaf_count)),
            ("Bagging", format_count(forest_config.trees, "tree")),
            ("Random forest", format_count(forest_config.trees, "tree")),
        ]
        heights = [math.sqrt(error) for error in errors] if models.forest.is_regression else errors
        chart = Chart("Errors", partial(_draw_error_bars, labels, heights, list(map(models.format_error, errors))))
        method_label, method_description = format_method_texts(comparison.tree.evaluation)
        caption = f"{capitalize_first_letter(models.error_name)} by {method_label}, on the same rows for all three"
        blocks = [reveal_block(block, 1) for block in build_text_blocks(*findings)]
        self.deck.add_side_by_side(
            title,
            caption,
            enlarge_chart(chart),
            blocks,
            left_fraction=_BAR_CHART_WIDTH_FRACTION,
            speaker_notes=[method_description, *findings],
        )

    def _add_vote(self, vote: RowVote) -> None:
        model = self.models.forest
        dataset = model.training.dataset
        forest = require_bagged_ensemble(model)
        chart = build_row_vote_chart(model, vote, self.display_options)
        term = "Majority vote"
        definition = "Each tree predicts a class, and the commonest wins."
        if model.is_regression:
            term = "Averaging"
            definition = "Each tree predicts a number, and the forest takes their mean."
        elif forest.uses_soft_voting:
            term = "Soft voting"
            definition = "The trees' class probabilities are averaged, and the highest wins."
        cells = [["Row", f"{vote.row + 1:,}"]]
        for attribute in rank_attributes_by_impurity(model)[:_MAX_LISTED_VALUES]:
            column = model.attributes[attribute]
            value = dataset.values[attribute, vote.row]
            cells.append([column.display_name, "missing" if np.isnan(value) else column.format_display_value(value)])
        cells.append([f"actual {model.target.display_name}", model.target.format_display_value(dataset.y[vote.row])])
        row_table = build_table_block("The row", cells, TableStyle(bold_rows=[len(cells) - 1]))
        prediction_text = self._format_prediction(vote.prediction)
        verb = "averages its trees" if model.is_regression else "takes a vote"
        title = f"For row {vote.row + 1:,} the forest {verb}, and predicts {prediction_text}"
        notes = [
            "This is one of the rows on which the trees disagree most. Ask the class to predict it first.",
            "The trees that drew this row have seen its answer, so their predictions say little about new rows.",
        ]
        blocks = [build_definition_block(term, definition), row_table]
        self.deck.add_side_by_side(
            title, chart.caption, enlarge_chart(chart), blocks, left_fraction=_CHART_WIDTH_FRACTION, speaker_notes=notes
        )

    def _add_oob_error(self, vote: RowVote) -> None:
        models = self.models
        forest = require_bagged_ensemble(models.forest)
        oob_curve = compute_oob_curve(forest, self.deck.progress)
        if oob_curve is None:
            return
        tree_error = models.comparison.tree.evaluation.error if models.comparison else None
        chart = build_oob_error_chart(oob_curve, tree_error, is_regression=models.forest.is_regression)
        error_text = models.format_error(oob_curve.errors[-1])
        findings = [self._describe_oob_vote(vote), f"Over all the rows, the {models.error_name} is {error_text}."]
        blocks = [build_definition_block("Out-of-bag error", _OOB_DEFINITION)]
        blocks += [reveal_block(block, step) for step, block in enumerate(build_text_blocks(*findings), 1)]
        title = f"With {format_count(len(forest.members), 'tree')}, the out-of-bag {models.error_name} is {error_text}"
        notes = [
            *findings,
            "The curve starts noisy, because each row has few out-of-bag trees or none. It then levels off: more trees "
            "cost time, but do not overfit.",
        ]
        self.deck.add_side_by_side(
            title, chart.caption, enlarge_chart(chart), blocks, left_fraction=_CHART_WIDTH_FRACTION, speaker_notes=notes
        )

    def _describe_oob_vote(self, vote: RowVote) -> str:
        """Return a sentence on the trees for which the row of `vote` is out-of-bag, or "" if there are none."""
        predictions = vote.member_predictions[vote.is_oob]
        if not len(predictions):
            return ""
        model = self.models.forest
        actual_value = model.training.dataset.y[vote.row]
        opening = f"Row {vote.row + 1:,} is out-of-bag for {format_count(len(predictions), 'tree')}."
        actual_text = self._format_prediction(actual_value)
        if model.is_regression:
            return (
                f"{opening} Their mean is {self._format_prediction(predictions.mean())}, for an actual {actual_text}."
            )
        return (
            f"{opening} Its class, {actual_text}, has {np.count_nonzero(predictions == actual_value):,} of their votes."
        )

    def _format_prediction(self, value: float) -> str:
        target = self.models.forest.target
        if target.is_categorical:
            return quote_text(target.format_display_value(value))
        return format_rounded_value(target, value, 4)

    def _describe_comparison(self, comparison: EnsembleComparison) -> tuple[str, str, str]:
        """Return the comparison's title, a sentence on whether the forest beats the tree, and a closing sentence."""
        models = self.models
        tree, _, forest = comparison.models
        tree_text = models.format_error(tree.evaluation.error)
        forest_text = models.format_error(forest.evaluation.error)
        rows_text = format_count(tree.evaluation.dataset.sample_count, "row")
        if forest.evaluation.error >= tree.evaluation.error or forest_text == tree_text:
            finding = "Averaging needs enough rows, and a pattern that one tree cannot capture."
            return f"On these {rows_text}, the forest is no better than one tree", finding, _SAMPLE_OFFER
        metric = ErrorMetric.RMSE if models.forest.is_regression else Metric.ACCURACY
        gap = forest.differences[metric].to_improvement(metric)
        scale = 1 if models.forest.is_regression else 100
        unit = "" if models.forest.is_regression else " points"
        low = format_rounded_number(scale * gap.low, 2)
        high = format_rounded_number(scale * gap.high, 2)
        finding = f"The 95% CI of the forest's gain is {low} to {high}{unit}."
        if gap.low <= 0:
            finding += " It includes 0, so the gain could be chance."
            if models.forest.uses_lesson_presentation:
                return f"These {rows_text} are too few to show that the forest beats one tree", finding, _SAMPLE_OFFER
        return (
            f"The forest lowers the {models.error_name} from {tree_text} to {forest_text}",
            finding,
            _COST_OF_A_FOREST,
        )

    def _explain_other_scores(self, comparison: EnsembleComparison) -> list[str]:
        """Return a sentence for each model that has another score elsewhere: in the window, or on an earlier slide."""
        models = self.models
        sentences = []
        oob_evaluation = require_bagged_ensemble(models.forest).oob_evaluation
        if oob_evaluation:
            oob_text = models.format_error(oob_evaluation.error)
            if oob_text != models.format_error(comparison.models[-1].evaluation.error):
                sentences.append(f"Out-of-bag, the forest had {oob_text}: a second estimate of the same error.")
        fit_pipeline = models.fit_pipeline.copy_with_dataset_cache()
        tree_model = fit_pipeline.fit(models.tree_config, self.deck.progress)
        if evaluation := evaluate_model(fit_pipeline, tree_model, self.deck.progress):
            tree_text = models.format_error(evaluation.error)
            if tree_model.training.is_size_cross_validated and tree_text != models.format_error(
                comparison.tree.evaluation.error
            ):
                sentences.append(f"Each fold sizes its own tree here. The best size in hindsight gives {tree_text}.")
        return sentences

    def _draw_boundary(self, model: FittedModel, heading: str, size: Size) -> Scene:
        """Draw the decision boundary of `model`, which has two attributes, below `heading`."""
        width, height = size
        theme = self.deck.theme
        title = Text(heading, width / 2, 0.0, theme.foreground, _PANEL_HEADING_SIZE, bold=True, align=CENTRE)
        top = title.rect.height + _LABEL_SPACING
        chart = build_decision_boundary_chart(model, self.display_options, self.deck.progress, Plane(0, 1))
        parts = [
            PlacedScene(Scene.from_shapes([title], width, top)),
            PlacedScene(chart.draw((width, height - top), theme), y=top),
        ]
        return combine_scenes(parts, width, height)


def _draw_error_bars(
    labels: Sequence[tuple[str, str]],
    errors: Sequence[float],
    error_texts: Sequence[str],
    available_size: Size,
    theme: Theme,
) -> Scene:
    """Draw a column for each of `errors`, above its model's name and size. The lowest takes the accent colour."""
    width, height = available_size
    column_width = width / len(errors)
    bar_width = _BAR_WIDTH_FRACTION * column_width
    bottom = height - 2 * LINE_HEIGHT - _LABEL_SPACING
    max_bar_height = bottom - _PANEL_HEADING_SIZE * fonts.LINE_HEIGHT_RATIO - 3 * _LABEL_SPACING
    shapes: list[Shape] = [Line([(0.0, bottom), (width, bottom)], theme.border)]
    for index, ((name, size_text), error, error_text) in enumerate(zip(labels, errors, error_texts, strict=True)):
        x = (index + 0.5) * column_width
        bar_height = max_bar_height * error / (max(errors) or 1.0)
        fill = theme.accent if error == min(errors) else theme.edge
        bar_rect = Rect(x - bar_width / 2, bottom - bar_height, bar_width, bar_height)
        value_top = bar_rect.y - _PANEL_HEADING_SIZE * fonts.LINE_HEIGHT_RATIO - _LABEL_SPACING
        value_text = fonts.elide_text(error_text, column_width, _PANEL_HEADING_SIZE, bold=True)
        name_top = bottom + _LABEL_SPACING
        shapes += [
            Box(bar_rect, fill=fill, radius=min(_BAR_RADIUS, bar_height / 2)),
            Text(value_text, x, value_top, theme.foreground, _PANEL_HEADING_SIZE, bold=True, align=CENTRE),
            Text(
                fonts.elide_text(name, column_width, bold=True), x, name_top, theme.foreground, bold=True, align=CENTRE
            ),
            Text(
                fonts.elide_text(size_text, column_width),
                x,
                name_top + LINE_HEIGHT,
                theme.muted_foreground,
                align=CENTRE,
            ),
        ]
    return Scene.from_shapes(shapes, width, height)
