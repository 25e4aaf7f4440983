"""The waterfall chart, which leads from the base value through one row's SHAP values to its prediction."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from dtviewer.data.encoding.column import Floats
from dtviewer.document.document import DisplayOptions
from dtviewer.formatting import capitalize_first_letter, elide_middle, format_count, format_percent
from dtviewer.model.ensembles.boosting import Link
from dtviewer.model.evaluation.node_counts import get_weight_unit
from dtviewer.model.explanation.shap_explanation import RowExplanation, explain_row
from dtviewer.model.explanation.shap_model import OutputScale
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.importers.imported_model import WeightUnit
from dtviewer.progress import Progress
from dtviewer.scene import fonts
from dtviewer.scene.charts.axes import Axis
from dtviewer.scene.charts.shap_axis import AXIS_HEIGHT, HorizontalScale
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import RIGHT, Box, HitRegion, Line, Markers, Rect, Scene, Shape, Text
from dtviewer.scene.theme import ABOVE_COLOUR, BELOW_COLOUR, Theme, get_class_colours, get_scale_colour
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.import_text import NO_WEIGHTS_CAVEAT
from dtviewer.text.labels.plain_language import format_rounded_quantity
from dtviewer.text.shap_text import OutputFormatter, format_attribute_name, format_attribute_value

_MIN_ROW_HEIGHT = LINE_HEIGHT + 2
_MAX_ROW_HEIGHT = 60.0
_END_ROW_COUNT = 2  # the base value and the prediction
_MIN_BAR_COUNT = 2
_MAX_BAR_COUNT = 10
_MIN_BAR_COUNT_WITH_AXIS = 4  # a lower chart has no axis, as each row states its number
_MIN_LISTED_FRACTION = 0.005  # of the largest contribution; a smaller one has no visible bar
_BAR_HEIGHT_FRACTION = 0.62
_MAX_BAR_HEIGHT = 28.0
_MIN_BAR_WIDTH = 1.0
_BAR_RADIUS = 1.5
_END_MARKER_RADIUS = 4.0
_COLUMN_SPACING = 12.0
_MAX_LABEL_WIDTH_FRACTION = 0.58  # of the width that the numbers leave
_MIN_NAME_WIDTH_FRACTION = 0.5  # of a label that is too long
_VALUE_SEPARATOR = " = "


class _Step(NamedTuple):
    """One row of the chart. The base value and the prediction have no length, and are drawn as points."""

    name: str
    value_text: str  # the attribute's value; empty for other rows
    start: float
    end: float
    number_text: str
    is_bar: bool = True


def build_waterfall_chart(
    model: FittedModel,
    display_options: DisplayOptions,
    values: Floats,
    progress: Progress,
    *,
    row: int | None = None,
    class_code: int | None = None,
    input_texts: Mapping[str, str] | None = None,
) -> Chart:
    """Return the waterfall of the encoded row `values`, shape (attribute_count,).

    `row` is its index in the table, or None for typed values, whose texts by column name are `input_texts`. For
    classes, a `class_code` of None means the positive class, or else the predicted one.
    """
    explanation = explain_row(model, values, class_code, progress)
    largest_contribution = float(np.abs(explanation.shap_values).max(initial=0))
    formatter = OutputFormatter(model.target, explanation.class_code, explanation.scale, largest_contribution)
    waterfall = _Waterfall(model, display_options, explanation, formatter, input_texts or {})
    return Chart(
        waterfall.format_title(row), waterfall.draw, waterfall.format_caption(), build_frame=waterfall.build_frame
    )


@dataclass(frozen=True, eq=False)
class _Waterfall:
    """Draws and describes one row's explanation."""

    model: FittedModel
    display_options: DisplayOptions
    explanation: RowExplanation
    formatter: OutputFormatter
    input_texts: Mapping[str, str]

    def format_title(self, row: int | None) -> str:
        """Return the prediction for the table's `row`, or for typed values if it is None."""
        formatter = self.formatter
        subject = "these values" if row is None else f"row {row + 1:,}"
        probability = self.explanation.probability
        if self.explanation.scale is OutputScale.LOG_VALUE:
            prediction = format_rounded_quantity(formatter.target, math.exp(self.explanation.output))
            return f"The predicted {elide_middle(formatter.target.display_name)} for {subject} is {prediction}"
        if probability is None:
            return f"The {formatter.output_name} for {subject} is {formatter.format_output(self.explanation.output)}"
        return f"The probability of {formatter.outcome_name} for {subject} is {format_percent(probability)}"

    def format_caption(self) -> str:
        """Return what the bars show, and on which scale."""
        caption = f"Each bar is a SHAP value: what an attribute adds to the {self.formatter.output_name}"
        if self.explanation.scale is OutputScale.PROBABILITY:
            caption += ", in percentage points"
        weight_unit = get_weight_unit(self.model)
        if weight_unit is WeightUnit.UNKNOWN:
            caption += f". {NO_WEIGHTS_CAVEAT}"
        else:
            average = "average" if weight_unit is WeightUnit.ROWS else "weighted average"
            caption += f". The base value is the {average} over the training rows."
        if self.explanation.scale is OutputScale.SOFTMAX_SCORE:
            caption += " The probability is the softmax of all the classes' scores."
        return caption

    def build_frame(self, _progress: Progress) -> pd.DataFrame:
        """Return a row for the base value, for each attribute that contributes, and for the prediction."""
        explanation = self.explanation
        records: list[tuple[str, str, float, float]] = [("(base value)", "", np.nan, explanation.base_value)]
        total = explanation.base_value
        for attribute in explanation.ranked_attributes:
            shap_value = float(explanation.shap_values[attribute])
            total += shap_value
            records.append((self.model.attributes[attribute].name, self._format_value(attribute), shap_value, total))
        records.append(("(prediction)", "", np.nan, explanation.output))
        return pd.DataFrame(records, columns=["attribute", "value", "shap_value", "cumulative"])

    def draw(self, available_size: Size, theme: Theme) -> Scene:
        """Return the chart, with as many bars as fit in `available_size`."""
        width, height = available_size
        needed_bar_count = min(_MIN_BAR_COUNT_WITH_AXIS, len(self.explanation.ranked_attributes))
        has_axis = height - AXIS_HEIGHT >= (needed_bar_count + _END_ROW_COUNT) * _MIN_ROW_HEIGHT
        axis_height = AXIS_HEIGHT if has_axis else 0.0
        fitting_bar_count = int((height - axis_height) // _MIN_ROW_HEIGHT) - _END_ROW_COUNT
        steps = self._list_steps(min(_MAX_BAR_COUNT, max(_MIN_BAR_COUNT, fitting_bar_count)))
        # Rounded down, as a slide rejects a chart that is too tall by a rounding error.
        fitting_row_height = math.ceil((height - axis_height) / len(steps)) - 1
        row_height = min(_MAX_ROW_HEIGHT, max(_MIN_ROW_HEIGHT, fitting_row_height))

        number_width = max(fonts.measure_width(step.number_text, bold=not step.is_bar) for step in steps)
        labels = [_format_label(step, _MAX_LABEL_WIDTH_FRACTION * (width - number_width)) for step in steps]
        label_width = max(
            fonts.measure_width(label, bold=not step.is_bar) for label, step in zip(labels, steps, strict=True)
        )
        outputs = [step.end for step in steps]
        axis_title = capitalize_first_letter(self.formatter.output_name)
        axis = Axis(axis_title, min(outputs), max(outputs), self.formatter.format_output_tick)
        scale = HorizontalScale(axis, label_width + _COLUMN_SPACING, width - number_width - _COLUMN_SPACING)

        shapes = self._build_marks(steps, scale, row_height, theme)
        hit_regions = []
        for index, (step, label) in enumerate(zip(steps, labels, strict=True)):
            text_top = (index + 0.5) * row_height - LINE_HEIGHT / 2
            for text, right in ((label, label_width), (step.number_text, width)):
                shapes.append(Text(text, right, text_top, theme.foreground, bold=not step.is_bar, align=RIGHT))
            tooltip = f"{_format_label(step, np.inf)}: {step.number_text}"
            hit_regions.append(HitRegion(Rect(0, index * row_height, width, row_height), tooltip))
        rows_height = len(steps) * row_height
        if has_axis:
            shapes += scale.build_shapes(rows_height, width, theme)
        return Scene.from_shapes(shapes, width, rows_height + axis_height, hit_regions)

    def _list_steps(self, max_bar_count: int) -> list[_Step]:
        """Return the chart's rows, with the smallest contributions merged to leave up to `max_bar_count` bars."""
        explanation = self.explanation
        formatter = self.formatter
        attributes = explanation.ranked_attributes
        is_visible = np.abs(explanation.shap_values) >= _MIN_LISTED_FRACTION * formatter.largest_contribution
        listed_count = min(max_bar_count - 1, int(is_visible.sum()))
        listed_attributes = attributes if len(attributes) <= listed_count + 1 else attributes[:listed_count]
        total = explanation.base_value
        base_probability = None
        if explanation.scale is OutputScale.LOG_ODDS:
            base_probability = float(Link.LOGISTIC.compute_outputs(np.array(total)))
        steps = [_Step("Base value", "", total, total, self._format_end(total, base_probability), is_bar=False)]
        for attribute in listed_attributes:
            shap_value = float(explanation.shap_values[attribute])
            name = format_attribute_name(self.model.attributes[attribute])
            number_text = formatter.format_contribution(shap_value)
            steps.append(_Step(name, self._format_value(attribute), total, total + shap_value, number_text))
            total += shap_value
        output = explanation.output
        if merged_count := len(attributes) - len(listed_attributes):
            name = format_count(merged_count, "other attribute")
            steps.append(_Step(name, "", total, output, formatter.format_contribution(output - total)))
        output_text = self._format_end(output, explanation.probability)
        return [*steps, _Step("Prediction", "", output, output, output_text, is_bar=False)]

    def _format_end(self, output: float, probability: float | None) -> str:
        """Return a base value or a prediction, with any `probability` that is on another scale."""
        text = self.formatter.format_output(output)
        if probability is None or self.explanation.scale is OutputScale.PROBABILITY:
            return text
        return f"{text} ({format_percent(probability)})"

    def _format_value(self, attribute: int) -> str:
        column = self.model.attributes[attribute]
        typed_text = self.input_texts.get(column.name, "").strip()
        return format_attribute_value(column, float(self.explanation.values[attribute]), typed_text)

    def _build_marks(self, steps: list[_Step], scale: HorizontalScale, row_height: float, theme: Theme) -> list[Shape]:
        """Return the bars, the two points, and the lines that join each row to the next."""
        increase_colour, decrease_colour = self._select_colours(theme)
        bar_height = min(_MAX_BAR_HEIGHT, _BAR_HEIGHT_FRACTION * row_height)
        connectors: list[Shape] = []
        marks: list[Shape] = []
        for index, step in enumerate(steps):
            start_x, end_x = scale.to_scene_x([step.start, step.end]).tolist()
            centre_y = (index + 0.5) * row_height
            if index:
                connectors.append(Line([(start_x, centre_y - row_height), (start_x, centre_y)], colour=theme.border))
            if step.is_bar:
                bar_width = max(_MIN_BAR_WIDTH, abs(end_x - start_x))
                rect = Rect((start_x + end_x - bar_width) / 2, centre_y - bar_height / 2, bar_width, bar_height)
                colour = increase_colour if step.end > step.start else decrease_colour
                marks.append(Box(rect, fill=colour, radius=min(_BAR_RADIUS, bar_width / 2)))
            else:
                marks.append(Markers([(end_x, centre_y)], colour=theme.foreground, radius=_END_MARKER_RADIUS))
        return connectors + marks

    def _select_colours(self, theme: Theme) -> tuple[str, str]:
        """Return the colours of an increase and of a decrease: those of the classes that they favour, if any."""
        class_code = self.explanation.class_code
        if theme.is_greyscale:
            return get_scale_colour(1, theme), get_scale_colour(0.25, theme)
        if class_code is None:
            return ABOVE_COLOUR, BELOW_COLOUR
        colours = get_class_colours(self.model.target, self.model.positive_class, self.display_options.colours, theme)
        return colours[class_code], colours[1 - class_code] if len(colours) == 2 else theme.muted_foreground


def _format_label(step: _Step, max_width: float) -> str:
    """Return the name and the value of `step` within `max_width`. The name is shortened first."""
    if not step.value_text:
        return fonts.elide_text(step.name, max_width, bold=not step.is_bar)
    text_width = max_width - fonts.measure_width(_VALUE_SEPARATOR)
    name_width = max(_MIN_NAME_WIDTH_FRACTION * text_width, text_width - fonts.measure_width(step.value_text))
    name = fonts.elide_text(step.name, name_width)
    return name + _VALUE_SEPARATOR + fonts.elide_text(step.value_text, text_width - fonts.measure_width(name))
