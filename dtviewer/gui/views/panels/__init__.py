"""One module for each view: its panel and its `View`, which `views/registry.py` lists."""
