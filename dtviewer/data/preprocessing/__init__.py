"""The one ordered pipeline that turns a source table, or new rows, into the columns and rows that a model uses."""
