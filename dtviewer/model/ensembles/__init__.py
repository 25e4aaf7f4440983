"""Models made of several trees: their protocol and registry, bagging and random forests."""
