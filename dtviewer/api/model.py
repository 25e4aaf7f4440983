"""The public `Model` class. `docs/commands.md` describes it."""

import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.api.arguments import (
    PathLike,
    check_known_names,
    get_units,
    name_columns_by_position,
    stringify_column_names,
)
from dtviewer.api.forced_splits import ForcedSplits, apply_forced_splits, build_force_error
from dtviewer.api.measures import ColumnNames, build_payoff, build_summaries, require_positive_class
from dtviewer.api.partial_dependence import build_dependence_series
from dtviewer.api.result_tables import ResultTables
from dtviewer.api.showing import show_document
from dtviewer.data.options import ReadOptions
from dtviewer.data.source_table import SourceTable
from dtviewer.document.document import DisplayOptions, Document
from dtviewer.document.edits.model_import import regrow_imported_model
from dtviewer.errors import Error, NoTrainingDataError
from dtviewer.export.contents import WHOLE_TREE
from dtviewer.export.context import ExportContext
from dtviewer.formatting import format_names
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.evaluation.ensemble_comparison import compare_with_ensembles
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.evaluation.model_evaluation import compute_training_score, evaluate_model, evaluate_split_stability
from dtviewer.model.evaluation.reference_models import find_better_larger_tree
from dtviewer.model.explanation.input_column import InputColumn
from dtviewer.model.explanation.partial_dependence import resolve_curve_class
from dtviewer.model.explanation.shap_class import resolve_explained_class
from dtviewer.model.explanation.shap_values import TreeExplainer
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.boosting_round import get_added_scores
from dtviewer.model.inspection.importance import (
    ImportanceMethod,
    compute_impurity_importance,
    compute_permutation_importance,
)
from dtviewer.model.measures import Measures
from dtviewer.model.tree.serialize import serialize_nodes, serialize_tree
from dtviewer.progress import Progress
from dtviewer.storage.new_rows import evaluate_on_table, read_new_rows
from dtviewer.storage.prediction_export import predict_file
from dtviewer.storage.project import is_project, save_project
from dtviewer.storage.value_serialization import can_round_trip
from dtviewer.text.diagnostics.notes import collect_notes, collect_warnings
from dtviewer.text.diagnostics.score_text import format_model_summary
from dtviewer.text.diagnostics.segment_text import (
    build_segment_frame,
    format_segment_comparison,
)
from dtviewer.text.ensemble_comparison_text import build_comparison_frame
from dtviewer.text.labels.condition_text import format_path, format_public_label
from dtviewer.text.member_text import format_tree_text, get_member_fields

if TYPE_CHECKING:
    import networkx as nx


_MAX_TIGHT_LAYOUT_LEAVES = 10


@dataclass(frozen=True)
class ModelTestResult(ResultTables):
    """A model's scores on a test table."""

    score: float
    auc: float | None
    ks: float | None
    summary: str
    notes: list[str]
    _context: ExportContext = field(repr=False)
    _training_table: SourceTable | None = field(repr=False)

    @cached_property
    def segments(self) -> pd.DataFrame:
        """One row per leaf, comparing the training rows with the test rows."""
        return build_segment_frame(self._context.create_rule_source().compute_rule_set(Progress()), Progress())

    def to_text(self) -> str:
        """Return the text that `dtviewer test` prints."""
        model, comparison, _, _ = self._context.create_rule_source()
        if comparison is None:  # a boosted model's leaves are not compared
            return self.summary
        return "\n".join([self.summary, *format_segment_comparison(model, comparison, Progress())])

    def _create_context(self) -> ExportContext:
        return self._context

    def _get_training_table(self) -> SourceTable | None:
        return self._training_table


class _ModelSource(NamedTuple):
    """The document that a model was fitted to, and the pipeline that fitted it."""

    document: Document
    fit_pipeline: FitPipeline


class Model(ResultTables):
    """A fitted tree or ensemble, from `fit`, `load` or `import_model`.

    Without a `source`, it predicts and exports its tree, and whatever needs training rows raises `Error`.
    """

    def __init__(self, fitted_model: FittedModel, source: _ModelSource | None = None) -> None:
        self._fitted_model = fitted_model
        self._source = source

    @classmethod
    def from_document(cls, document: Document, force: ForcedSplits | None = None) -> Self:
        """Fit the model of `document`, with the splits of `force`."""
        fit_pipeline = FitPipeline(document.prepare_frame())
        document, forced_edits = apply_forced_splits(document, force or {}, fit_pipeline)
        fitted_model = fit_pipeline.fit(document.config, Progress(), document.display_options.member_index)
        for edit in forced_edits:
            if failure := fitted_model.training.stale_edits.get(edit):
                raise build_force_error(edit, format_path(edit.path), failure)
        return cls(fitted_model, _ModelSource(document.keep_positive_class(fitted_model), fit_pipeline))

    def _require_source(self) -> _ModelSource:
        if self._source is None:
            raise NoTrainingDataError
        return self._source

    @property
    def _document(self) -> Document:
        return self._require_source().document

    @property
    def _fit_pipeline(self) -> FitPipeline:
        return self._require_source().fit_pipeline

    def _get_training_table(self) -> SourceTable | None:
        return self._source.document.table if self._source else None

    def __repr__(self) -> str:
        return f"<dtviewer.Model: {format_model_summary(self._fitted_model)}>"

    @property
    def average_questions(self) -> float:
        """The mean number of tests that a training row passes through; for an ensemble, in one of its trees."""
        return self._fitted_model.mean_path_length

    @property
    def oob_score(self) -> float | None:
        """A bagged ensemble's out-of-bag accuracy or R²."""
        forest = get_bagged_ensemble(self._fitted_model)
        evaluation = forest.oob_evaluation if forest else None
        return evaluation.with_decision_threshold(self._fitted_model.decision_threshold).score if evaluation else None

    @property
    def score(self) -> float | None:
        """The validation accuracy or R², or None if there are too few rows to validate.

        An imported model is scored on its table, whose rows may have trained it. Without a target there, it has None.
        """
        evaluation = self._evaluation
        return evaluation.score if evaluation else None

    @property
    def auc(self) -> float | None:
        """The validation area under the ROC curve, or None if there is no positive class."""
        evaluation = self._evaluation
        return evaluation.auc if evaluation else None

    @property
    def ks(self) -> float | None:
        """The validation Kolmogorov–Smirnov statistic, or None if there is no positive class."""
        return _get_ks_statistic(self._evaluation)

    @property
    def decision_threshold(self) -> float | None:
        """The probability from which the positive class is predicted, or None if no threshold is in effect."""
        threshold = self._fitted_model.decision_threshold
        return threshold.probability if threshold else None

    @property
    def training_score(self) -> float:
        """The accuracy or R² on the training rows, which is an optimistic estimate."""
        return compute_training_score(self._fitted_model, Progress())

    @property
    def agreement(self) -> dict[int, float]:
        """The fraction of the folds' trees that also have each split, by node index."""
        stability = evaluate_split_stability(self._fit_pipeline, self._fitted_model, Progress())
        if not stability:
            return {}
        return {node: count / stability.fold_count for node, count in stability.agreement_counts.items()}

    @property
    def notes(self) -> list[str]:
        """The messages that the window's banner would show."""
        model = self._fitted_model
        progress = Progress()
        evaluation = None if model.uses_lesson_presentation else self._evaluation
        larger_tree = find_better_larger_tree(self._fit_pipeline, model, progress)
        notes = collect_notes(
            self._document, self._fit_pipeline.frame, model, evaluation, progress, larger_tree=larger_tree
        )
        return [note.text for note in notes]

    @property
    def _evaluation(self) -> Evaluation | None:
        return evaluate_model(self._fit_pipeline, self._fitted_model, Progress())

    def predict(self, frame: pd.DataFrame) -> NDArray[Any]:
        """Return one prediction per row of `frame`, whose columns are matched by name."""
        predictions = self._fitted_model.predict(self._select_columns(frame), Progress())
        return self._fitted_model.target.decode_values(predictions)

    def predict_proba(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return the class probabilities of the rows of `frame`, with one column per class."""
        model = self._fitted_model
        target = model.target
        if target.original_values is None:
            raise Error(f"“{target.name}” holds numbers, which have no probabilities. Use predict.")
        inputs = self._select_columns(frame)
        estimates = model.predict_estimates(inputs, Progress())
        return pd.DataFrame(estimates, inputs.index, pd.Index(target.original_values, tupleize_cols=False))

    def apply(self, frame: pd.DataFrame) -> NDArray[np.int64]:
        """Return the index of each row's leaf; for an ensemble, in the displayed tree."""
        return self._fitted_model.find_terminal_nodes(self._select_columns(frame), Progress())

    def segments(self, *, mean: ColumnNames | None = None, total: ColumnNames | None = None) -> pd.DataFrame:
        """Return one row per leaf, in descending order of rate; for an ensemble, of the displayed tree.

        `mean` and `total` name numeric columns to summarise. If both are None, the model's own summaries are used.
        """
        model = self
        if mean is not None or total is not None:
            model = self.with_summaries(mean=() if mean is None else mean, total=() if total is None else total)
        return build_segment_frame(
            model._create_context().create_rule_source().compute_rule_set(Progress()), Progress()
        )

    def with_summaries(self, *, mean: ColumnNames = (), total: ColumnNames = ()) -> Self:
        """Return this model with rules that give the mean of the columns `mean` and the total of those in `total`."""
        summaries = build_summaries(self._fit_pipeline.frame, mean, total)
        return self._with_measures(replace(self._document.measures, summaries=summaries))

    def with_payoff(self, value: float | str, cost: float | str, scenario: str = "campaign") -> Self:
        """Return this model with the `value` and the `cost` of a row, which its profit curve needs.

        Each is a number, a column's name, or a multiple of one, as in "0.6*loan". `scenario` is "campaign" or "credit".
        """
        payoff = build_payoff(self._fit_pipeline.frame, value, cost, scenario)
        return self._with_measures(replace(self._document.measures, payoff=payoff))

    def with_decision_threshold(self, threshold: float | None) -> Self:
        """Return this model with another decision threshold, or with none for None. Nothing is grown again."""
        config = self._document.config.with_changes(decision_threshold=threshold)
        document = replace(self._document, config=config).keep_positive_class(self._fitted_model)
        fitted_model = self._fit_pipeline.fit(document.config, Progress(), document.display_options.member_index)
        require_positive_class(fitted_model, threshold)
        return type(self)(fitted_model, _ModelSource(document, self._fit_pipeline))

    def regrow(self) -> "Model":
        """Return a model grown here on the table of this imported one, with the nearest settings to its own."""
        return Model.from_document(regrow_imported_model(self._document))

    def _with_measures(self, measures: Measures) -> Self:
        document = replace(self._document, measures=measures).keep_positive_class(self._fitted_model)
        return type(self)(self._fitted_model, _ModelSource(document, self._fit_pipeline))

    def compute_importance(self, method: str = "permutation") -> pd.Series:
        """Return each attribute's importance, highest first. `method` is "permutation" or "impurity"."""
        check_known_names([method], list(ImportanceMethod), "importance method")
        model = self._fitted_model
        if method == ImportanceMethod.IMPURITY:
            importances = compute_impurity_importance(model.ensemble or model.tree)
        else:
            permutation_importances = compute_permutation_importance(self._fit_pipeline, model, Progress())
            if permutation_importances is None and model.model_import:
                raise Error('Permutation importance needs a table with the target. Pass method="impurity".')
            if permutation_importances is None:
                raise Error('No row can be held out for permutation importance. Pass method="impurity".')
            importances = permutation_importances
        index = pd.Index([column.name for column in model.attributes], name="attribute")
        return pd.Series(importances, index, name=f"{method} importance").sort_values(ascending=False, kind="stable")

    def compute_shap_values(self, frame: pd.DataFrame, class_name: object | None = None) -> pd.DataFrame:
        """Return the exact SHAP values of the rows of `frame`, with one column per attribute.

        With `attrs["base_value"]`, a row sums to the predicted number, or to the probability of `class_name`. For
        boosting it sums to the log odds of one of two classes, or to the score that the softmax takes for one of more.
        A `class_name` of None means the positive class.
        """
        model = self._fitted_model
        progress = Progress()
        class_code = resolve_explained_class(model, class_name)
        if class_code is None and not model.is_regression:
            raise Error(f"Pass the class to explain as class_name. It is one of {format_names(model.target.labels)}.")
        inputs = self._select_columns(frame)
        values, rows = model.encode_frame(inputs, progress)
        explainer = TreeExplainer.from_model(model, class_code, progress)
        shap_values = explainer.compute_shap_values(values, rows, progress)
        result = pd.DataFrame(shap_values.T, inputs.index, [column.name for column in model.attributes], copy=False)
        result.attrs["base_value"] = explainer.base_value
        return result

    def compute_partial_dependence(
        self, column: str, values: Iterable[object] | None = None, class_name: object | None = None
    ) -> pd.Series:
        """Return the mean prediction over the training rows, with `column` set to each of `values` in every row.

        `values` of None means each category, or a grid of the column's numbers. For classes, the prediction is the
        probability of `class_name`; None means the positive class, or else the most frequent one.
        """
        model = self._fitted_model
        input_column = InputColumn.from_name(model, self._fit_pipeline.frame, str(column))
        return build_dependence_series(input_column, values, resolve_curve_class(model, class_name))

    def compare_models(self) -> pd.DataFrame:
        """Return the scores of a tree, bagging, a random forest and boosting on the same folds, a row for each.

        This model stands for its own type, and the others have their defaults. Each difference from the tree has a
        paired 95% confidence interval, and `attrs["conclusion"]` is a sentence on what the tree gives up.
        """
        return build_comparison_frame(compare_with_ensembles(self._fit_pipeline, self._fitted_model, Progress()))

    def _select_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        model = self._fitted_model
        if model.model_import and not model.model_import.source.has_column_names:
            pipeline = model.preprocessor.pipeline
            input_names = [pipeline.get_name(column.name) for column in model.model_import.source.columns]
            frame = name_columns_by_position(frame, input_names)
        return model.preprocessor.select_columns(stringify_column_names(frame))

    def predict_file(self, rows: PathLike, path: PathLike, details: bool = False, **options: Any) -> list[str]:  # noqa: FBT001, FBT002
        """Write the table `rows` to `path` with predictions added, and return its import notes."""
        check_known_names(options, ReadOptions.__dataclass_fields__, "reading option")
        _, notes = predict_file(
            self._fitted_model,
            self._get_training_table(),
            Path(rows),
            ReadOptions(**options),
            Path(path),
            progress=Progress(),
            include_details=details,
        )
        return notes

    def test(self, rows: pd.DataFrame | PathLike, **options: Any) -> ModelTestResult:
        """Score the model on `rows`, a frame or a file that is read with `options`."""
        check_known_names(options, ReadOptions.__dataclass_fields__, "reading option")
        model = self._fitted_model
        progress = Progress()
        if isinstance(rows, str | os.PathLike):
            table = read_new_rows(model, self._get_training_table(), Path(rows), ReadOptions(**options), progress)
        else:
            table = SourceTable("Test table", stringify_column_names(rows), units=get_units(rows))
        evaluation = evaluate_on_table(model, table, progress)
        notes = [f"{table.name}: {note.text}" for note in table.import_notes]
        notes += collect_warnings(model, evaluation, None, progress)
        return ModelTestResult(
            score=evaluation.score,
            auc=evaluation.auc,
            ks=_get_ks_statistic(evaluation),
            summary=format_model_summary(model, evaluation),
            notes=notes,
            _context=replace(self._create_context(), test_evaluation=evaluation),
            _training_table=self._get_training_table(),
        )

    def _repr_svg_(self) -> str:
        """Return the tree as SVG: without margins for a lesson's small tree, else collapsed to fit a slide."""
        from dtviewer.export.exporting import ExportRequest
        from dtviewer.scene.pages.page_setup import PageSetup

        is_small = (
            self._fitted_model.uses_lesson_presentation
            and self._fitted_model.tree.leaf_count <= _MAX_TIGHT_LAYOUT_LEAVES
        )
        page_size = "tight" if is_small else "16:9"
        setup = PageSetup(page_size)
        request = ExportRequest(WHOLE_TREE.build(self._create_context(), Progress()), setup, ".svg", Progress())
        return request.to_bytes().decode()

    def _create_context(self) -> ExportContext:

        if self._source is None:
            return ExportContext(None, self._fitted_model, DisplayOptions())
        document, fit_pipeline = self._source
        return ExportContext(fit_pipeline, self._fitted_model, document.display_options, measures=document.measures)

    def homework(
        self,
        folder: PathLike,
        variants: int = 0,
        format: str = "pdf",
        *,
        exercises: Sequence[str] | None = None,
        overwrite: bool = False,
        **options: Any,
    ) -> list[Path]:
        """Write a worksheet and its key for the table, or for each of its `variants`, and return the paths.

        `format` is "pdf" or "pptx", or "moodle" or "qti" for a quiz beside the PDF files. `exercises` selects among
        "classify", "threshold" and "prune", which follow growing the tree; None selects all three.
        A `folder` that already has homework files is refused unless `overwrite` is true.
        """
        from dtviewer.scene.pages.page_setup import PageSetup
        from dtviewer.teaching.homework import write_homework
        from dtviewer.teaching.homework_files import HomeworkFiles

        check_known_names(options, PageSetup.__dataclass_fields__, "export option")
        setup = replace(PageSetup("a4"), **options)
        files = HomeworkFiles(Path(folder), variants, format, self._document.table.path)
        return write_homework(
            self._document, self._fitted_model, files, setup, Progress(), exercise_names=exercises, overwrite=overwrite
        )

    def show(self, *, block: bool | None = None) -> None:
        """Open the window on this model. Changes in the window do not change the model.

        `block` is whether to wait until the window closes. None waits in a script, and not in a notebook, at an
        interactive prompt or inside a running event loop.
        """
        show_document(self._document, block=block)

    def save(self, path: PathLike) -> None:
        """Write a project file, which includes the table, to `path`."""
        if not is_project(Path(path)):
            raise Error(f"A project's name ends in .dtree, and {Path(path).name} does not.")
        save_project(self._document, Path(path), Progress())
        if lost_values := [
            value for value in self._fitted_model.target.original_values or () if not can_round_trip(value)
        ]:
            type_name = type(lost_values[0]).__name__
            warnings.warn(
                f"A project cannot hold a {type_name}, so the loaded model will return its classes as text.",
                stacklevel=2,
            )

    def to_dict(self) -> dict[str, Any]:
        """Return the root node, with its children nested inside. For an ensemble, its `note` names the member."""
        model = self._fitted_model
        return get_member_fields(model) | serialize_tree(model.tree, format_public_label, get_added_scores(model))

    def to_text(self) -> str:
        """Return the tree as indented text. For an ensemble, the first line names the member."""
        return format_tree_text(self._fitted_model)

    def to_networkx(self) -> "nx.DiGraph[int]":
        """Return a graph rooted at node 0. Nodes have the attributes of `to_dict`, and edges their `branch`."""
        import networkx as nx

        tree = self._fitted_model.tree
        graph: nx.DiGraph[int] = nx.DiGraph()
        graph.graph.update(get_member_fields(self._fitted_model))
        for node, attributes in enumerate(
            serialize_nodes(tree, format_public_label, get_added_scores(self._fitted_model))
        ):
            graph.add_node(node, **attributes)
            if node:
                graph.add_edge(tree.get_parent(node), node, branch=attributes["branch"])
        return graph


def _get_ks_statistic(evaluation: Evaluation | None) -> float | None:
    return evaluation.roc_curve.ks_statistic if evaluation and evaluation.roc_curve else None
