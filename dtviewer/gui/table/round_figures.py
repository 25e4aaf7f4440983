"""The figures beside each row of the table in the displayed round of a boosted model."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QObject, Signal

from dtviewer.data.encoding.column import Floats, Mask
from dtviewer.gui.common.jobs import JobId, JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.state.session import Session
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import (
    BoostingRound,
    ResidualRows,
    ReweightedRows,
    compute_round_rows,
    get_displayed_round,
)
from dtviewer.progress import Progress
from dtviewer.text.round_text import quote_class

_FIGURES_JOB = JobId(JobKind.BUILD_CHART, key="round figures")
_SIGNIFICANT_DIGITS = 3  # of the target's standard deviation
_MAX_DECIMALS = 9
_PROBABILITY_DECIMALS = 3
_WEIGHT_DECIMALS = 3
_SHARE_DECIMALS = 4
_WRONG_TEXT = "wrong"


class FigureColumn(NamedTuple):
    """One figure of each row."""

    heading: str
    description: str
    format_row: Callable[[int], str]
    widest_texts: tuple[str, ...]


class _Figures(NamedTuple):
    model: FittedModel
    is_training_row: Mask
    columns: list[FigureColumn]


class RoundFigures(QObject):
    """Computes the figures in a job. Those of the previous round stay until then, so that the table does not move."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._session = session
        self._figures: _Figures | None = None
        self._requested_model: FittedModel | None = None
        session.opened.connect(self._clear_figures)

    @property
    def columns(self) -> list[FigureColumn]:
        """The columns of figures; none unless the model is boosted."""
        return self._figures.columns if self._figures else []

    @property
    def is_current(self) -> bool:
        """Whether the figures belong to the displayed tree."""
        return self._figures is not None and self._figures.model is self._session.fitted_model

    def format_row(self, row: int) -> list[str]:
        """Return the text of each column for `row` of the frame; nothing unless it is a training row."""
        figures = self._figures
        if figures is None or row >= len(figures.is_training_row) or not figures.is_training_row[row]:
            return []
        return [column.format_row(row) for column in figures.columns]

    def request_figures(self) -> None:
        """Start the job for the displayed round, unless it has been started. Only rounds grown here have figures."""
        fitted_model = self._session.fitted_model
        boosting_round = get_displayed_round(fitted_model) if fitted_model else None
        if fitted_model is None or boosting_round is None or not self._session.satisfies(Requirement.GROWN_MODEL):
            self._clear_figures()
        elif fitted_model is not self._requested_model and not self.is_current:
            self._requested_model = fitted_model
            task = partial(_compute_figures, fitted_model, boosting_round)
            self._session.jobs.start_job(_FIGURES_JOB.kind, "", task, self._set_figures, key=_FIGURES_JOB.key)

    def cancel_request(self) -> None:
        """Cancel the job, if it is running."""
        self._session.jobs.cancel_job(_FIGURES_JOB)
        self._requested_model = None

    def _clear_figures(self) -> None:
        self.cancel_request()
        self._figures = None

    def _set_figures(self, figures: _Figures) -> None:
        self._figures = figures
        self.changed.emit()


def _compute_figures(model: FittedModel, boosting_round: BoostingRound, progress: Progress) -> _Figures:
    round_rows = compute_round_rows(model, boosting_round, progress)
    if isinstance(round_rows, ResidualRows):
        columns = _list_residual_columns(model, boosting_round, round_rows)
    else:
        columns = _list_weight_columns(model, round_rows)
    return _Figures(model, model.training.dataset.weights > 0, columns)


def _list_residual_columns(model: FittedModel, boosting_round: BoostingRound, rows: ResidualRows) -> list[FigureColumn]:
    """Return the prediction before the round, the residual that its tree is fitted to, and the prediction after it."""
    if boosting_round.scored_class is None:
        dataset = model.training.dataset
        scale = float(dataset.y[dataset.labelled_rows].std()) or 1.0
        decimal_count = min(_MAX_DECIMALS, max(0, _SIGNIFICANT_DIGITS - 1 - math.floor(math.log10(scale))))
        quantity = f"The predicted {model.target.display_name}"
        actual_value = "The actual value"
    else:
        decimal_count = _PROBABILITY_DECIMALS
        class_name = quote_class(model, boosting_round.scored_class)
        quantity = f"The probability of {class_name}"
        actual_value = f"1 for {class_name} and otherwise 0,"
    residual_description = f"{actual_value} minus the prediction before. This round's tree is fitted to it."
    return [
        _create_number_column("Before", f"{quantity} before this round.", rows.predictions_before, decimal_count),
        _create_number_column("Residual", residual_description, rows.residuals, decimal_count),
        _create_number_column("After", f"{quantity} after this round.", rows.predictions_after, decimal_count),
    ]


def _list_weight_columns(model: FittedModel, rows: ReweightedRows) -> list[FigureColumn]:
    """Return each row's weight, and whether the round's tree gets it wrong. A lesson also has the textbook's weight."""
    columns = [_create_number_column("Weight", "The row's weight in this round.", rows.weights, _WEIGHT_DECIMALS)]
    if model.uses_lesson_presentation:
        description = "Its fraction of the total weight. The weighted error is the sum for the wrong rows."
        columns.append(_create_number_column("Share", description, rows.weights / rows.weights.sum(), _SHARE_DECIMALS))

    def format_outcome(row: int) -> str:
        return _WRONG_TEXT if rows.is_misclassified[row] else ""

    description = "Whether this round's tree misclassifies the row, which then gains weight."
    return [*columns, FigureColumn("Result", description, format_outcome, (_WRONG_TEXT,))]


def _create_number_column(heading: str, description: str, values: Floats, decimal_count: int) -> FigureColumn:
    def format_number(number: float) -> str:
        return f"{number:z,.{decimal_count}f}".replace("-", "−")

    widest_texts = (format_number(np.nanmin(values)), format_number(np.nanmax(values)))
    return FigureColumn(heading, description, lambda row: format_number(values[row]), widest_texts)
