"""Looking inside a fitted model: split scores, importance, pruning steps and decision boundaries."""
