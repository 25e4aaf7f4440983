"""What is exported: slides, lectures and comparisons."""
