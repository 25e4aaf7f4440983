"""The arrangement of the panes: the splitters, and presentation mode."""
