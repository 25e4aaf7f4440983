"""The text and fill colour of a node's prediction, for trees drawn in prediction style."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from dtviewer.data.encoding.class_order import compute_class_ranks
from dtviewer.formatting import format_percent
from dtviewer.model.evaluation.node_counts import get_weight_unit, is_imported_score_tree
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.model.tree.tree import Tree
from dtviewer.scene import fonts
from dtviewer.scene.theme import ABOVE_COLOUR, BELOW_COLOUR, Theme, blend_colours
from dtviewer.scene.tree.residual_colours import get_residual_endpoint_colours
from dtviewer.text import node_text
from dtviewer.text.labels.outcome_name import format_outcome_name
from dtviewer.text.labels.rate_name import format_model_mean, format_rate_name, get_event_class

_MAX_DISTRIBUTION_CLASSES = 6
_MAX_INLINE_NAME_WIDTH = 44.0  # a wider outcome goes below the rate, which keeps the leaves narrow
_MAX_NAME_LINE_WIDTH = 120.0
_MAX_NAME_LINES = 2
_IMBALANCE_THRESHOLD = 0.2  # distance of the overall rate from 0.5
_NORMAL_INTERQUARTILE_RANGE = 1.35  # in standard deviations
_SAMPLE_ROW_COUNT = 5_000
_LOG_ODDS_SCALE = 1.6
_STANDARD_DEVIATION_SCALE = 1.4
_LOG_ODDS_SMOOTHING = 0.05  # as a fraction of the rarer outcome's overall rate
_MAX_MEASURED_NAME_LENGTH = 80
# A fill's blend fraction is a minimum, plus a range that is scaled by the node's level or purity.
_MIN_CLASS_TINT = 0.12
_CLASS_TINT_RANGE = 0.4
_ORDERED_CLASS_TINT = 0.55  # constant, so that only the class decides the shade
_MIN_SCALE_TINT = 0.1
_SCALE_TINT_RANGE = 0.7
_MUTED_TINT_RANGE = 0.45
_NEUTRAL_GREY_FRACTION = 0.42
_GREY_RANGE = 0.4


class PredictionStyle:
    """Formats and colours predictions.

    Colours depend on the distance from the overall value, so that no other leaf can change or flatten them.
    `is_for_table` says that the values are measured on the table, whose rows an imported tree's nodes need not count.
    """

    def __init__(self, model: FittedModel, colours: Sequence[str], theme: Theme, *, is_for_table: bool = False) -> None:
        self._model = model
        self._colours = colours
        self._theme = theme
        self.target = model.target
        self.positive_class = get_event_class(model)  # None if each node reports its own class
        self.has_colour_scale = model.is_regression or self.positive_class is not None
        self.shows_class_distribution = not self.has_colour_scale and len(colours) <= _MAX_DISTRIBUTION_CLASSES
        # A rate does not determine the predicted class when there are costs, a threshold or more than two classes.
        has_custom_rule = len(model.tree.costs) > 0 or model.tree.decision_threshold is not None
        needs_class = has_custom_rule or len(colours) > 2 or model.is_member_model  # AdaBoost uses only the class
        self.shows_predicted_class = self.positive_class is not None and needs_class
        self.overall_value = self._compute_overall_value(is_for_table=is_for_table)

    def _compute_overall_value(self, *, is_for_table: bool) -> float:
        """Return the value of all the training rows. The root of a boosted model's tree does not have it."""
        model = self._model
        has_other_rows = is_for_table and model.model_import is not None and model.training_context is not None
        if model.tree_model is model and not has_other_rows:
            return self.get_node_value(model.tree, 0)
        baseline = model.training.dataset.baseline_prediction
        return float(baseline.max() if self.positive_class is None else baseline[self.positive_class])

    @property
    def heading(self) -> str:
        """The name of the quantity that the nodes show."""
        if is_imported_score_tree(self._model) and self._model.is_member_model:
            return "Added score"
        if not self.has_colour_scale:
            return self.target.display_name
        rate_name = format_rate_name(self._model)
        weight_unit = get_weight_unit(self._model)
        return rate_name if weight_unit in (WeightUnit.ROWS, WeightUnit.UNKNOWN) else f"{rate_name}, weighted"

    @cached_property
    def endpoint_colours(self) -> tuple[str, str]:
        """The colours below and above the overall value."""
        if self._theme.is_greyscale:
            return "#ffffff", "#262626"
        if self._model.is_member_model and self._model.is_regression:
            return get_residual_endpoint_colours(self._theme)
        if self.positive_class is None or (len(self._colours) > 2 and compute_class_ranks(self.target)):
            return BELOW_COLOUR, ABOVE_COLOUR
        above_colour = self._colours[self.positive_class]
        if len(self._colours) == 2:
            return self._colours[1 - self.positive_class], above_colour
        return self._theme.edge if BELOW_COLOUR in self._colours else BELOW_COLOUR, above_colour

    def get_node_value(self, tree: Tree, node: int) -> float:
        """Return the mean at `node`, or the fraction of the positive class (else the predicted class)."""
        if tree.is_regression:
            return float(tree.predictions[node])
        return node_text.compute_class_fraction(tree, node, self.positive_class)

    def format_value(self, value: float) -> str:
        """Format `value` as a mean or a percentage."""
        if self._model.is_regression:
            return format_model_mean(self._model, value)
        return format_percent(value)

    def format_title(self, tree: Tree, node: int) -> str:
        """Return the title of a leaf's card: its predicted class, or its value with any short name of the outcome."""
        if not self.has_colour_scale:
            name = format_outcome_name(self.target, int(tree.predictions[node]))
            return f"{name} (tie)" if len(node_text.list_tied_classes(tree, node)) > 1 else name
        text = self.format_value(self.get_node_value(tree, node))
        return f"{text} {self._outcome_name}" if self._is_outcome_inline else text

    @cached_property
    def outcome_lines(self) -> tuple[str, ...]:
        """The lines below a leaf's rate with an outcome too long for its title. Only the legend has a longer one."""
        if self._is_outcome_inline or not self._outcome_name:
            return ()
        lines = fonts.wrap_text(self._outcome_name, _MAX_NAME_LINE_WIDTH, max_lines=_MAX_NAME_LINES)
        return lines if " ".join(lines).split() == self._outcome_name.split() else ()

    @cached_property
    def _outcome_name(self) -> str:
        return "" if self.positive_class is None else format_outcome_name(self.target, self.positive_class)

    @cached_property
    def _is_outcome_inline(self) -> bool:
        return 0 < fonts.measure_width(self._outcome_name[:_MAX_MEASURED_NAME_LENGTH]) <= _MAX_INLINE_NAME_WIDTH

    def get_fill_colour(self, tree: Tree, node: int) -> str:
        """Return the fill colour of the card of `node`."""
        value = self.get_node_value(tree, node)
        if self.has_colour_scale:
            return self.get_value_colour(value)
        tint_fraction = round(_MIN_CLASS_TINT + _CLASS_TINT_RANGE * value**2, 2)
        if len(self._colours) > 2 and compute_class_ranks(self.target):
            tint_fraction = _ORDERED_CLASS_TINT
        return blend_colours(self._theme.card_fill, self._colours[int(tree.predictions[node])], tint_fraction)

    def get_value_colour(self, value: float) -> str:
        """Return the fill colour of a node whose rate or mean is `value`."""
        card_fill = self._theme.card_fill
        level = self.compute_level(value)
        below_colour, above_colour = self.endpoint_colours
        if self._theme.is_greyscale:
            return blend_colours(below_colour, above_colour, round(_NEUTRAL_GREY_FRACTION + _GREY_RANGE * level, 2))
        if level == 0:
            return self._theme.label_fill
        # Mute the majority side, to emphasise the nodes where the rarer outcome is concentrated.
        imbalance = (self.overall_value - 0.5) * math.copysign(1, level)
        is_muted = self.positive_class is not None and imbalance > _IMBALANCE_THRESHOLD
        tint_range = _MUTED_TINT_RANGE if is_muted else _SCALE_TINT_RANGE
        colour = above_colour if level > 0 else below_colour
        return blend_colours(card_fill, colour, round(_MIN_SCALE_TINT + tint_range * abs(level), 2))

    def compute_level(self, value: float) -> float:
        """Return the signed distance of `value` from the overall value, compressed to between -1 and 1."""
        if self._model.is_regression:
            scale = _STANDARD_DEVIATION_SCALE * self._robust_standard_deviation
            return math.tanh((value - self.overall_value) / scale)
        log_odds_ratio = self._compute_log_odds(value) - self._compute_log_odds(self.overall_value)
        return math.tanh(log_odds_ratio / _LOG_ODDS_SCALE)

    def _compute_log_odds(self, fraction: float) -> float:
        smoothing = _LOG_ODDS_SMOOTHING * min(self.overall_value, 1 - self.overall_value) + 1e-9
        return math.log((fraction + smoothing) / (1 - fraction + smoothing))

    @cached_property
    def _robust_standard_deviation(self) -> float:
        """The standard deviation implied by the training target's interquartile range, or else that of the root."""
        interquartile_range = 0.0
        # Residuals of classes cluster near zero, so their quartiles would saturate the scale.
        if self._model.training_context and not self._model.is_member_model:
            dataset = self._model.training_context.dataset
            stride = len(dataset.labelled_rows) // _SAMPLE_ROW_COUNT + 1
            low, high = np.quantile(dataset.y[dataset.labelled_rows[::stride]], [0.25, 0.75])
            interquartile_range = float(high - low)
        return (
            interquartile_range / _NORMAL_INTERQUARTILE_RANGE
            or node_text.compute_standard_deviation(self._model.tree, 0)
            or 1.0
        )
