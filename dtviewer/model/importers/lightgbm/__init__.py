"""Reading LightGBM's models from its text format, without LightGBM."""
