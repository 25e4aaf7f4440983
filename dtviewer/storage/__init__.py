"""Project files and safe writing."""
