"""What the exports that compute predictions share: SQL, Python and PMML."""
