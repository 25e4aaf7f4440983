"""Reading fitted scikit-learn models, live or from skops files, without importing either library."""
