"""The views of a fitted model: the gain panel, the setting editors, and the panels that the pages show in cards."""
