"""Observable application state: the open document and its undo history, its fit and evaluation, and the selection."""
