"""Working a split's calculation in front of a class, one step at a time."""
