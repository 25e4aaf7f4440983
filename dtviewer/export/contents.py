"""The registry of what a fitted model can be exported as. The command line, the Python API and the window read it.

This module imports quickly, because `--help` lists the contents. Their builders are imported on first use.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from dtviewer.registry import Registry

if TYPE_CHECKING:
    from dtviewer.export.context import ExportContext
    from dtviewer.progress import Progress
    from dtviewer.scene.pages.page_layout import Exportable

ContentBuilder = Callable[["ExportContext", "Progress"], "Exportable"]
_EXPORT_BUILDERS = "dtviewer.export.content_builders"
_EVALUATION_BUILDERS = "dtviewer.export.evaluation_builders"
_SHAP_BUILDERS = "dtviewer.export.shap_builders"
_TEACHING_BUILDERS = "dtviewer.teaching.content_builders"


@dataclass(frozen=True, kw_only=True)
class ExportContent:
    """One kind of export.

    Attributes:
        id: The stable name, which `--content` and `Model.export` take.
        help: What the content is, in a phrase.
        build: Creates the exportable. If there is a `dialog_title`, it runs on the GUI thread whenever the dialog
            opens, so it must leave slow work to the exportable's `build_pages`.
        needs_pages: Whether only a format with several pages can hold it.
        is_public: Whether `--content` and `Model.export` accept `id`.
        dialog_title: Its label in the window's Export dialog. None means that the dialog does not list it.
        is_tree_picture: Whether it is a picture of the tree or the ensemble. Copy uses such a content, and `id` is not
            added to the default name of its file.
        is_available: Whether the dialog lists it for a context.
    """

    id: str
    help: str
    build: ContentBuilder
    needs_pages: bool = False
    is_public: bool = True
    dialog_title: str | None = None
    is_tree_picture: bool = False
    is_available: Callable[["ExportContext"], bool] = lambda _: True


def create_lazy_builder(module_name: str, function_name: str) -> ContentBuilder:
    """Return a builder that imports `module_name` when it is called, and calls its function `function_name`."""

    def build_content(context: "ExportContext", progress: "Progress") -> "Exportable":
        build: ContentBuilder = getattr(import_module(module_name), function_name)
        return build(context, progress)

    return build_content


PINNED_COMPARISON = ExportContent(
    id="comparison",
    help="the pinned tree and the current one, side by side",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_pinned_comparison"),
    is_public=False,
    dialog_title="Comparison with the pinned tree",
    is_tree_picture=True,
    is_available=lambda context: bool(context.window and context.window.comparison),
)
WHOLE_MODEL = ExportContent(
    id="model",
    help="the tree, or one slide on a whole ensemble",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_model_slides"),
    dialog_title="Whole model",
    is_tree_picture=True,
    is_available=lambda context: context.model.ensemble is not None,
)
WHOLE_TREE = ExportContent(
    id="tree",
    help="the whole tree, or the displayed member of an ensemble",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_tree_slides"),
    dialog_title="Whole tree",
    is_tree_picture=True,
)
VIEWPORT = ExportContent(
    id="viewport",
    help="the nodes that are on the screen",
    build=create_lazy_builder(_EXPORT_BUILDERS, "get_viewport_slides"),
    is_public=False,
    dialog_title="Current view",
    is_tree_picture=True,
    is_available=lambda context: bool(context.window and context.window.viewport_slides),
)
SUBTREE = ExportContent(
    id="subtree",
    help="the selected node and those below it",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_subtree_slides"),
    is_public=False,
    dialog_title="Selected subtree",
    is_tree_picture=True,
    is_available=lambda context: bool(context.window and context.window.selected_node),
)
REPORT = ExportContent(
    id="report",
    help="a deck on the model, with its findings and scores",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_report"),
    needs_pages=True,
    dialog_title="Report",
)
SEGMENTS = ExportContent(
    id="segments",
    help="the leaves as rules",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_segment_table"),
    dialog_title="Rules table",
)
GROWTH_LECTURE = ExportContent(
    id="lecture",
    help="build the tree split by split",
    build=create_lazy_builder(_TEACHING_BUILDERS, "create_growth_lecture"),
    needs_pages=True,
    is_public=False,  # `--steps` selects it
    dialog_title="Step-by-step lecture",
    is_available=lambda context: context.model.model_import is None,
)
DECISION_BOUNDARY = ExportContent(
    id="regions",
    help="the decision boundary on two attributes",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_decision_boundary_chart"),
)
IMPURITY = ExportContent(
    id="impurity",
    help="entropy, Gini and error against p",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_impurity_chart"),
)
IMPORTANCE = ExportContent(
    id="importance",
    help="each attribute's permutation importance",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_importance_chart"),
)
IMPURITY_IMPORTANCE = ExportContent(
    id="impurity-importance",
    help="each attribute's fraction of the impurity decrease",
    build=create_lazy_builder(_EXPORT_BUILDERS, "create_impurity_importance_chart"),
)
PARTIAL_DEPENDENCE = ExportContent(
    id="dependence",
    help="the partial dependence on the most important attributes, or on one column",
    build=create_lazy_builder("dtviewer.export.dependence_builder", "create_dependence_chart"),
)
SHAP_SUMMARY = ExportContent(
    id="shap",
    help="the SHAP values of the training rows",
    build=create_lazy_builder(_SHAP_BUILDERS, "create_shap_summary_chart"),
)
WATERFALL = ExportContent(
    id="waterfall",
    help="the SHAP values of one row",
    build=create_lazy_builder(_SHAP_BUILDERS, "create_waterfall_chart"),
)
SCORES = ExportContent(
    id="scores",
    help="the scores on training, validation and test rows",
    build=create_lazy_builder(_EVALUATION_BUILDERS, "create_score_table"),
)
CONFUSION_MATRIX = ExportContent(
    id="confusion",
    help="the confusion matrix",
    build=create_lazy_builder(_EVALUATION_BUILDERS, "create_confusion_matrix"),
)
ROC_CURVE = ExportContent(
    id="roc",
    help="the ROC curve",
    build=create_lazy_builder(_EVALUATION_BUILDERS, "create_roc_chart"),
)
KS_CURVES = ExportContent(
    id="ks",
    help="the Kolmogorov–Smirnov statistic",
    build=create_lazy_builder(_EVALUATION_BUILDERS, "create_ks_chart"),
)
CALIBRATION = ExportContent(
    id="calibration",
    help="the observed rate against the predicted probability",
    build=create_lazy_builder(_EVALUATION_BUILDERS, "create_calibration_chart"),
)
CUMULATIVE_GAINS = ExportContent(
    id="gains",
    help="the cumulative gains curve",
    build=create_lazy_builder(_EVALUATION_BUILDERS, "create_gains_chart"),
)
DECILES = ExportContent(
    id="deciles",
    help="the decile table",
    build=create_lazy_builder(_EVALUATION_BUILDERS, "create_decile_table"),
)
PROFIT = ExportContent(
    id="profit",
    help="the profit at each decision threshold",
    build=create_lazy_builder(_EVALUATION_BUILDERS, "create_profit_chart"),
)
BOOSTING_CURVE = ExportContent(
    id="boosting-error",
    help="a boosted model's training and validation error by round",
    build=create_lazy_builder("dtviewer.export.boosting_builders", "create_boosting_curve_chart"),
)
MODELS = ExportContent(
    id="models",
    help="the scores of a tree, bagging, a random forest and boosting on the same folds",
    build=create_lazy_builder("dtviewer.export.comparison_builders", "create_ensemble_comparison_chart"),
)
PRUNING_LECTURE = ExportContent(
    id="pruning",
    help="a lecture on pruning the tree",
    build=create_lazy_builder(_TEACHING_BUILDERS, "create_pruning_lecture"),
    needs_pages=True,
)
FOREST_LECTURE = ExportContent(
    id="forest",
    help="a lecture on forests of the table",
    build=create_lazy_builder(_TEACHING_BUILDERS, "create_forest_lecture"),
    needs_pages=True,
)
BOOSTING_LECTURE = ExportContent(
    id="boosting",
    help="a lecture on AdaBoost and gradient boosting",
    build=create_lazy_builder(_TEACHING_BUILDERS, "create_boosting_lecture"),
    needs_pages=True,
)
WORKSHEET = ExportContent(
    id="worksheet",
    help="a worksheet on building the tree",
    build=create_lazy_builder(_TEACHING_BUILDERS, "create_worksheet"),
    needs_pages=True,
)
ANSWER_KEY = ExportContent(
    id="key",
    help="the worksheet's answer key",
    build=create_lazy_builder(_TEACHING_BUILDERS, "create_answer_key"),
    needs_pages=True,
)

# In the order of the Export dialog and of `--help`.
EXPORT_CONTENTS = Registry(
    [
        PINNED_COMPARISON,
        WHOLE_MODEL,
        WHOLE_TREE,
        VIEWPORT,
        SUBTREE,
        REPORT,
        SEGMENTS,
        GROWTH_LECTURE,
        DECISION_BOUNDARY,
        IMPURITY,
        IMPORTANCE,
        IMPURITY_IMPORTANCE,
        PARTIAL_DEPENDENCE,
        SHAP_SUMMARY,
        WATERFALL,
        SCORES,
        CONFUSION_MATRIX,
        ROC_CURVE,
        KS_CURVES,
        CALIBRATION,
        CUMULATIVE_GAINS,
        DECILES,
        PROFIT,
        BOOSTING_CURVE,
        MODELS,
        PRUNING_LECTURE,
        FOREST_LECTURE,
        BOOSTING_LECTURE,
        WORKSHEET,
        ANSWER_KEY,
    ]
)


def list_public_content_ids() -> list[str]:
    """Return the ids that `--content` and `Model.export` accept."""
    return [content.id for content in EXPORT_CONTENTS if content.is_public]
