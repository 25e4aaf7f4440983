"""Reading decision trees, forests and boosted trees from PMML documents."""
