"""Reading tables, typing their columns and encoding them for the learners."""
