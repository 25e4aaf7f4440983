"""A module for each of `formats.FORMATS`, named after its suffix, with a function `write(request, stream)`."""
