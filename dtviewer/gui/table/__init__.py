"""The pane that shows and edits the dataset, with its Qt model, view and header."""
