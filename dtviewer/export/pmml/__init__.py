"""A model as a PMML 4.4 document."""
