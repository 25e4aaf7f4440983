"""The tables and exports that a `Model` gives for its validation rows, and a test result for its test table."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from dtviewer.api.arguments import PathLike, check_known_names
from dtviewer.data.source_table import SourceTable
from dtviewer.errors import Error, ExportWarning
from dtviewer.export.contents import (
    EXPORT_CONTENTS,
    GROWTH_LECTURE,
    PARTIAL_DEPENDENCE,
    SHAP_SUMMARY,
    WATERFALL,
    WHOLE_MODEL,
    WHOLE_TREE,
    list_public_content_ids,
)
from dtviewer.export.context import ExportContext
from dtviewer.export.formats import SCORING_SUFFIXES, SINGLE_TREE_SUFFIXES
from dtviewer.model.inspection.calibration import compute_calibration_curve
from dtviewer.model.inspection.gains_table import DECILE_COUNT, compute_gains_table
from dtviewer.model.inspection.profit_curve import compute_profit_curve
from dtviewer.model.inspection.reference_scores import compute_scores
from dtviewer.progress import Progress
from dtviewer.text import result_frames


class ResultTables(ABC):
    """The methods that depend on which rows are scored."""

    @abstractmethod
    def _create_context(self) -> ExportContext:
        """Return the model, with its measures and any test evaluation."""

    @abstractmethod
    def _get_training_table(self) -> SourceTable | None:
        """Return the model's source table, or None if it has none."""

    def compute_gains_table(self, bins: int = DECILE_COUNT) -> pd.DataFrame:
        """Return the scored rows in `bins` bins of equal weight, from the highest probability or prediction down."""
        evaluation = self._create_context().require_evaluation(Progress())
        table = compute_gains_table(evaluation, bins)
        return result_frames.build_gains_frame(table, is_regression=evaluation.dataset.is_regression)

    def compute_calibration_table(self) -> pd.DataFrame:
        """Return the mean predicted probability and the observed rate of the positive class, in up to ten bins."""
        evaluation = self._create_context().require_evaluation(Progress())
        return result_frames.build_calibration_frame(compute_calibration_curve(evaluation))

    def compute_profit_curve(self) -> pd.DataFrame:
        """Return the profit at each decision threshold, for the payoff of `Model.with_payoff` or of the project."""
        context = self._create_context()
        evaluation = context.require_evaluation(Progress())
        curve = compute_profit_curve(evaluation, context.require_fit_pipeline().frame, context.measures.payoff)
        return result_frames.build_profit_frame(curve)

    def compute_confusion_matrix(self) -> pd.DataFrame:
        """Return the weight of the scored rows, with a row for each actual class and a column for each predicted."""
        return result_frames.build_confusion_frame(self._create_context().require_evaluation(Progress()))

    def compute_score_table(self) -> pd.DataFrame:
        """Return each metric on the training rows, by validation, on any test table, and for the baseline."""
        return result_frames.build_score_frame(compute_scores(self._create_context().collect_evaluations(Progress())))

    def export(
        self,
        path: PathLike,
        steps: bool = False,  # noqa: FBT001, FBT002
        content: str = "model",
        *,
        column: str | None = None,
        class_name: object | None = None,
        row: int | None = None,
        **options: Any,
    ) -> None:
        """Export in the format of the suffix of `path`. `steps` builds the tree split by split, and needs pages.

        `column` and `class_name` select the curve of the content "dependence". `class_name` and `row`, which is
        counted from 1, select what "waterfall" and "shap" explain.
        """
        from dtviewer.export.exporting import export_to_file
        from dtviewer.scene.pages.page_setup import PageSetup

        check_known_names(options, PageSetup.__dataclass_fields__, "export option")
        check_known_names([content], list_public_content_ids(), "content")
        if steps and content not in (WHOLE_MODEL.id, WHOLE_TREE.id):
            raise Error(f"Choose either the steps or the {content}.")
        for noun, value, content_ids in (
            ("column", column, [PARTIAL_DEPENDENCE.id]),
            ("class", class_name, [PARTIAL_DEPENDENCE.id, SHAP_SUMMARY.id, WATERFALL.id]),
            ("row", row, [SHAP_SUMMARY.id, WATERFALL.id]),
        ):
            if value is not None and content not in content_ids:
                raise Error(f"A {noun} can be named only for the content {' or '.join(content_ids)}.")
        setup = PageSetup(**options)
        export_content = GROWTH_LECTURE if steps else EXPORT_CONTENTS[content]
        suffix = Path(path).suffix.lower()
        if export_content is WHOLE_MODEL and suffix in SINGLE_TREE_SUFFIXES:
            export_content = WHOLE_TREE
        context = replace(self._create_context(), column_name=column, class_name=class_name, row_number=row)
        if export_content is WHOLE_MODEL and suffix in SCORING_SUFFIXES:
            context = replace(context, fit_pipeline=None)  # these show no score, so they must not wait for validation
        exportable = export_content.build(context, Progress())
        for message in export_to_file(exportable, setup, Path(path), Progress(), self._get_training_table()):
            warnings.warn(message, ExportWarning, stacklevel=2)
