"""The registry of views, in display order."""

from dtviewer.gui.views.panel import Panel
from dtviewer.gui.views.panels.boosting_curve import BOOSTING_CURVE_VIEW
from dtviewer.gui.views.panels.candidate_splits import CANDIDATE_SPLITS_VIEW
from dtviewer.gui.views.panels.confusion_matrix import CONFUSION_MATRIX_VIEW
from dtviewer.gui.views.panels.criteria import CRITERIA_VIEW
from dtviewer.gui.views.panels.decision_boundary import DECISION_BOUNDARY_VIEW
from dtviewer.gui.views.panels.dependence import DEPENDENCE_VIEW
from dtviewer.gui.views.panels.derivation import DERIVATION_VIEW
from dtviewer.gui.views.panels.distribution import DISTRIBUTION_VIEW
from dtviewer.gui.views.panels.ensemble_comparison import ENSEMBLE_COMPARISON_VIEW
from dtviewer.gui.views.panels.ensemble_trees import ENSEMBLE_TREES_VIEW
from dtviewer.gui.views.panels.importance import IMPORTANCE_VIEW
from dtviewer.gui.views.panels.impurity import IMPURITY_VIEW
from dtviewer.gui.views.panels.oob_error import OOB_ERROR_VIEW
from dtviewer.gui.views.panels.playground_plane import PLANE_VIEW
from dtviewer.gui.views.panels.playground_resampling import DEPTH_ERROR_VIEW, OVERLAY_VIEW
from dtviewer.gui.views.panels.practice import PRACTICE_VIEW
from dtviewer.gui.views.panels.predict import PREDICT_VIEW
from dtviewer.gui.views.panels.profit import PROFIT_VIEW
from dtviewer.gui.views.panels.pruning import PRUNING_VIEW
from dtviewer.gui.views.panels.pruning_step import PRUNING_STEP_VIEW
from dtviewer.gui.views.panels.ranking_scores import CALIBRATION_VIEW, DECILES_VIEW, KS_VIEW
from dtviewer.gui.views.panels.regression_errors import PREDICTED_AGAINST_ACTUAL_VIEW, RESIDUALS_VIEW
from dtviewer.gui.views.panels.root_splits import ROOT_SPLITS_VIEW
from dtviewer.gui.views.panels.rules import RULES_VIEW
from dtviewer.gui.views.panels.shap import SHAP_SUMMARY_VIEW, WATERFALL_VIEW
from dtviewer.gui.views.panels.threshold_curves import CUMULATIVE_GAINS_VIEW, ROC_VIEW
from dtviewer.gui.views.panels.validation import VALIDATION_VIEW
from dtviewer.gui.views.view import View
from dtviewer.registry import Registry

VIEWS: Registry[View[Panel]] = Registry(
    [
        DISTRIBUTION_VIEW,
        DERIVATION_VIEW,
        CANDIDATE_SPLITS_VIEW,
        CRITERIA_VIEW,
        IMPURITY_VIEW,
        PRUNING_STEP_VIEW,
        PRACTICE_VIEW,
        RULES_VIEW,
        CONFUSION_MATRIX_VIEW,
        PREDICTED_AGAINST_ACTUAL_VIEW,
        RESIDUALS_VIEW,
        ROC_VIEW,
        KS_VIEW,
        CALIBRATION_VIEW,
        PRUNING_VIEW,
        OOB_ERROR_VIEW,
        BOOSTING_CURVE_VIEW,
        CUMULATIVE_GAINS_VIEW,
        DECILES_VIEW,
        PROFIT_VIEW,
        VALIDATION_VIEW,
        IMPORTANCE_VIEW,
        SHAP_SUMMARY_VIEW,
        DEPENDENCE_VIEW,
        PREDICT_VIEW,
        WATERFALL_VIEW,
        ROOT_SPLITS_VIEW,
        DECISION_BOUNDARY_VIEW,
        ENSEMBLE_TREES_VIEW,
        ENSEMBLE_COMPARISON_VIEW,
        PLANE_VIEW,
        OVERLAY_VIEW,
        DEPTH_ERROR_VIEW,
    ]
)
