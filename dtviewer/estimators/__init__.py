"""scikit-learn estimators whose parameters are dtviewer's settings. No other package needs scikit-learn."""

try:
    from sklearn.utils.validation import validate_data  # noqa: F401 - it is new in version 1.6
except ImportError as error:
    raise ImportError(
        'dtviewer.estimators needs scikit-learn 1.6 or later. Install it with: pip install "scikit-learn>=1.6"'
    ) from error

from dtviewer.estimators.trees import TreeClassifier, TreeRegressor

__all__ = ["TreeClassifier", "TreeRegressor"]
