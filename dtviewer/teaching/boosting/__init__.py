"""The lecture on boosting, with AdaBoost and gradient boosting worked by hand."""
