"""The confusion matrix, with each class's precision, recall and F1 score."""

from collections.abc import Sequence

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import format_count, format_percent, format_weight
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.inspection.prediction_errors import compute_f1_scores
from dtviewer.scene import fonts
from dtviewer.scene.shapes import CENTRE, RIGHT, Box, HitRegion, Rect, Scene, Shape, Text
from dtviewer.scene.theme import Theme, blend_colours
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.glossary import DEFINITIONS

_MAX_CLASSES_WITH_ZEROS = 5  # with more classes, zero cells are left blank
_MAX_NAME_WIDTH_FRACTION = 0.33
_MAX_MEASURED_NAME_LENGTH = 60
_NAME_SPACING = 8
_RECALL_PADDING = 8
_CELL_PADDING = 4
_HEADING_PADDING = 3
_MAX_HEADING_LINES = 2
_MAX_CELL_WIDTH = 260.0
_MIN_CELL_HEIGHT = LINE_HEIGHT + 3
_MAX_CELL_HEIGHT = 260.0
_MAX_CELL_ASPECT_RATIO = 1.5  # of height to width
_PRECISION_ROW_HEIGHT = LINE_HEIGHT + 6
_CELL_SPACING = 3.0
_CELL_RADIUS = 5.0
_MAX_COUNT_FONT_SIZE = 28.0
_COUNT_HEIGHT_FRACTION = 0.24  # of a cell
_COUNT_WIDTH_FRACTION = 0.55
_F1_TOOLTIP = "The harmonic mean of precision and recall."
_RESERVED_LINE_COUNT = 5  # for the headings, the precision row and the footnote
_MIN_TINT_FRACTION = 0.08
_TINT_RANGE = 0.3


def draw_confusion_matrix(evaluation: Evaluation, available_size: Size, theme: Theme) -> Scene:
    """Draw the matrix of the most frequent classes that fit. A cell's key is (actual, predicted)."""
    return _ConfusionMatrixLayout(evaluation, available_size, theme).build_scene()


class _ConfusionMatrixLayout:
    """A grid with a row and a column for each shown class, columns of recall and F1, and a row of precision."""

    def __init__(self, evaluation: Evaluation, available_size: Size, theme: Theme) -> None:
        self._evaluation = evaluation
        self._theme = theme
        self._available_width, available_height = available_size
        self._matrix = evaluation.confusion_matrix
        labels = evaluation.target.display_labels
        self._ratio_width = fonts.measure_width("Recall") + _RECALL_PADDING
        # The names are measured again if the columns turn out to need row numbers.
        for name_prefix in ("", "00. "):
            max_name_width = _MAX_NAME_WIDTH_FRACTION * self._available_width
            self._name_width = min(max_name_width, _measure_name_width(labels, name_prefix))
            grid_width = self._available_width - self._name_width - _NAME_SPACING - 2 * self._ratio_width
            self._codes, omitted_count = _select_classes(self._matrix, grid_width, available_height)
            self._cell_width = min(_MAX_CELL_WIDTH, grid_width / len(self._codes))
            shown_labels = [labels[code] for code in self._codes]
            self._names, self._headings = _format_class_names(shown_labels, self._cell_width)
            if self._names == shown_labels:
                break

        self._class_count = len(self._codes)
        self._footnote = _format_footnote(omitted_count, unseen_weight=self._matrix[-1].sum())
        self._footnote_height = LINE_HEIGHT if self._footnote else 0.0
        self._left = self._name_width + _NAME_SPACING
        self._top = (1 + max(map(len, self._headings))) * LINE_HEIGHT
        grid_height = available_height - self._top - _PRECISION_ROW_HEIGHT - self._footnote_height
        max_cell_height = min(_MAX_CELL_HEIGHT, _MAX_CELL_ASPECT_RATIO * self._cell_width)
        self._cell_height = min(max_cell_height, grid_height / self._class_count)
        count_width = fonts.measure_width(format_weight(self._matrix.max()), 1.0, bold=True)
        fitting_font_size = min(
            _COUNT_HEIGHT_FRACTION * self._cell_height, _COUNT_WIDTH_FRACTION * self._cell_width / count_width
        )
        self._count_font_size = max(fonts.DEFAULT_SIZE, min(_MAX_COUNT_FONT_SIZE, round(fitting_font_size)))

    def build_scene(self) -> Scene:
        """Draw the titles, the cells and any footnote."""
        recall_rect = self._get_cell_rect(0, self._class_count)
        f1_rect = self._get_cell_rect(0, self._class_count + 1)
        precision_rect = self._get_cell_rect(self._class_count, 0)
        shapes = self._build_titles(recall_rect, f1_rect, precision_rect)
        precision_row = Rect(0, precision_rect.y, self._available_width, precision_rect.height)
        regions = [
            HitRegion(recall_rect._replace(y=0, height=precision_rect.y), tooltip=DEFINITIONS["Recall"]),
            HitRegion(f1_rect._replace(y=0, height=precision_rect.y), tooltip=_F1_TOOLTIP),
            HitRegion(precision_row, tooltip=DEFINITIONS["Precision"]),
        ]
        recall = self._evaluation.recall
        precision = self._evaluation.precision
        f1_scores = compute_f1_scores(self._evaluation)
        for row, code in enumerate(self._codes):
            shapes += self._build_class_labels(row)
            shapes.append(self._build_ratio(format_ratio(recall[code]), row, self._class_count))
            shapes.append(self._build_ratio(format_f1_score(f1_scores[code]), row, self._class_count + 1))
            shapes.append(self._build_ratio(format_ratio(precision[code]), self._class_count, row))
            for column in range(self._class_count):
                box, region = self._build_cell(row, column)
                shapes.append(box)
                regions.append(region)
        width = f1_rect.right
        if self._footnote:
            width = self._available_width
            footnote = fonts.elide_text(self._footnote, width)
            shapes.append(Text(footnote, x=0, y=precision_rect.bottom, colour=self._theme.muted_foreground))
        return Scene.from_shapes(shapes, width, precision_rect.bottom + self._footnote_height, regions)

    def _get_cell_rect(self, row: int, column: int) -> Rect:
        """Return the cell at `row` and `column`, where those from `_class_count` onwards hold the ratios."""
        class_column_count = min(column, self._class_count)
        x = self._left + class_column_count * self._cell_width + (column - class_column_count) * self._ratio_width
        width = self._cell_width if column < self._class_count else self._ratio_width
        height = self._cell_height if row < self._class_count else _PRECISION_ROW_HEIGHT
        return Rect(x, self._top + row * self._cell_height, width, height)

    def _build_titles(self, recall_rect: Rect, f1_rect: Rect, precision_rect: Rect) -> list[Shape]:
        """Return the titles of the axes, of the recall and F1 columns, and of the precision row."""
        colour = self._theme.muted_foreground
        grid_centre = self._left + self._class_count * self._cell_width / 2
        heading_top = self._top - LINE_HEIGHT
        precision_top = precision_rect.centre[1] - LINE_HEIGHT / 2
        return [
            Text("Predicted", x=grid_centre, y=0, colour=colour, align=CENTRE),
            Text("Actual", x=self._name_width, y=heading_top, colour=colour, align=RIGHT),
            Text("Recall", x=recall_rect.centre[0], y=heading_top, colour=colour, align=CENTRE),
            Text("F1", x=f1_rect.centre[0], y=heading_top, colour=colour, align=CENTRE),
            Text("Precision", x=self._name_width, y=precision_top, colour=colour, align=RIGHT),
        ]

    def _build_class_labels(self, index: int) -> list[Text]:
        """Return the name of the row at `index`, and the heading of the column at `index`."""
        colour = self._theme.foreground
        x, y = self._get_cell_rect(index, index).centre
        name = fonts.elide_text(self._names[index], self._name_width)
        labels = [Text(name, x=self._name_width, y=y - LINE_HEIGHT / 2, colour=colour, align=RIGHT)]
        for line_number, line in enumerate(reversed(self._headings[index]), 1):
            labels.append(Text(line, x=x, y=self._top - line_number * LINE_HEIGHT, colour=colour, align=CENTRE))
        return labels

    def _build_ratio(self, text: str, row: int, column: int) -> Text:
        return _build_centred_text(text, self._get_cell_rect(row, column), self._theme.foreground)

    def _build_cell(self, row: int, column: int) -> tuple[Box, HitRegion]:
        """Return the box of one count, tinted by its fraction of the row, and its hit region."""
        theme = self._theme
        actual = self._codes[row]
        predicted = self._codes[column]
        is_correct = actual == predicted
        count = float(self._matrix[actual, predicted])
        fraction = count / max(1, self._matrix[actual].sum())
        tint = theme.accent if is_correct else theme.border
        tint_fraction = round(_MIN_TINT_FRACTION + _TINT_RANGE * fraction, 2)
        fill = blend_colours(theme.card_fill, tint, tint_fraction) if count else ""
        count_text = format_weight(count) if count or self._class_count <= _MAX_CLASSES_WITH_ZEROS else ""
        text_colour = theme.foreground if count else theme.muted_foreground
        rect = self._get_cell_rect(row, column)
        text = _build_centred_text(count_text, rect, text_colour, self._count_font_size, bold=is_correct)
        labels = self._evaluation.target.display_labels
        tooltip = f"{format_count(count, 'row')} of {labels[actual]} predicted as {labels[predicted]}"
        stroke = "" if count else theme.grid
        box = Box(rect.with_margin(-_CELL_SPACING / 2), fill=fill, stroke=stroke, radius=_CELL_RADIUS, lines=(text,))
        return box, HitRegion(rect, tooltip=tooltip, key=(actual, predicted))


def format_ratio(ratio: float) -> str:
    """Return a precision or a recall as a percentage, or a dash if `ratio` is NaN."""
    return "–" if np.isnan(ratio) else format_percent(ratio)


def format_f1_score(f1_score: float) -> str:
    """Return `f1_score` with two decimals, or a dash if it is NaN."""
    return "–" if np.isnan(f1_score) else f"{f1_score:.2f}"


def _measure_name_width(labels: Sequence[str], prefix: str) -> float:
    """Return the width that fits every one of `labels` after `prefix`."""
    texts = ["Precision", *(prefix + label[:_MAX_MEASURED_NAME_LENGTH] for label in labels)]
    return max(map(fonts.measure_width, texts)) + 1


def _select_classes(matrix: Floats, grid_width: float, available_height: float) -> tuple[list[int], int]:
    """Return the ascending codes of the most frequent classes that fit, and the number of classes omitted."""
    count_width = fonts.measure_width(format_weight(matrix.max()), bold=True)
    min_cell_width = max(fonts.measure_width("100%"), count_width) + _CELL_PADDING
    max_columns = int(grid_width // min_cell_width)
    max_rows = int(available_height // _MIN_CELL_HEIGHT) - _RESERVED_LINE_COUNT
    max_classes = max(1, min(max_columns, max_rows))
    present_codes = np.flatnonzero(matrix[:-1].sum(axis=1) + matrix.sum(axis=0))
    frequency_order = np.argsort(-matrix.sum(axis=1)[present_codes], kind="stable")
    codes = sorted(present_codes[frequency_order[:max_classes]].tolist())
    return codes, len(present_codes) - len(codes)


def _format_footnote(omitted_class_count: int, unseen_weight: float) -> str:
    """Return the note on what the grid omits, or "" if it is complete."""
    parts = []
    if omitted_class_count:
        parts.append(f"+{format_count(omitted_class_count, 'rarer class', 'rarer classes')}")
    if unseen_weight:
        parts.append(f"{format_count(unseen_weight, 'row')} of classes absent from training")
    return "; ".join(parts)


def _format_class_names(names: list[str], cell_width: float) -> tuple[list[str], list[tuple[str, ...]]]:
    """Return the name of each row, and the lines of each column's heading."""
    headings = [
        fonts.wrap_text(name, cell_width - _HEADING_PADDING, max_lines=_MAX_HEADING_LINES + 1) for name in names
    ]
    if all(
        len(lines) <= _MAX_HEADING_LINES and " ".join(lines) == name
        for lines, name in zip(headings, names, strict=True)
    ):
        return names, headings
    # Truncated names would be ambiguous, so the columns are labelled with the row numbers.
    numbered_names = [f"{number}. {name}" for number, name in enumerate(names, 1)]
    return numbered_names, [(str(number),) for number in range(1, len(names) + 1)]


def _build_centred_text(
    text: str, rect: Rect, colour: str, size: float = fonts.DEFAULT_SIZE, *, bold: bool = False
) -> Text:
    x, y = rect.centre
    top = y - size * fonts.LINE_HEIGHT_RATIO / 2
    return Text(text, x=x, y=top, colour=colour, size=size, bold=bold, align=CENTRE)
