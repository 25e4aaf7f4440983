"""The hot loops. Each runs as plain Python or compiled by numba, from one source."""
