"""The expressions of computed columns: parsing, type checking, formatting and evaluation."""
