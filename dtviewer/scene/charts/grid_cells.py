"""Drawing the cells of a grid, and the borders between unequal cells, with few shapes."""

import numpy as np

from dtviewer.data.encoding.column import Floats, Ints


def merge_grid_cells(shades: Ints, xs: Floats, ys: Floats) -> dict[int, Floats]:
    """Return the four corners of each horizontal run of equal `shades`, by shade. `xs` and `ys` are the grid lines."""
    rows, starts, ends = _find_runs(shades)
    run_shades = shades[rows, starts]
    corners = list_corners(np.column_stack([xs[starts], ys[rows + 1], xs[ends], ys[rows]]))
    return {shade: corners[run_shades == shade].reshape(-1, 2) for shade in np.unique(run_shades).tolist()}


def find_grid_borders(codes: Ints, xs: Floats, ys: Floats) -> Floats:
    """Return the straight borders between unequal `codes`, indexed [y, x], as rows of (x0, y0, x1, y1)."""
    horizontal_borders = _find_horizontal_borders(codes, xs, ys)
    vertical_borders = _find_horizontal_borders(codes.T, ys, xs)[:, [1, 0, 3, 2]]
    return np.vstack([horizontal_borders, vertical_borders])


def list_corners(bounds: Floats) -> Floats:
    """Return the corners, shape (rect_count, 4, 2), of the rectangles whose `bounds` are rows of (x0, y0, x1, y1)."""
    return bounds[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2)


def _find_horizontal_borders(codes: Ints, xs: Floats, ys: Floats) -> Floats:
    is_border = codes[1:] != codes[:-1]
    rows, starts, ends = _find_runs(is_border.astype(np.int64))
    return np.asarray(np.column_stack([xs[starts], ys[rows + 1], xs[ends], ys[rows + 1]])[is_border[rows, starts]])


def _find_runs(codes: Ints) -> tuple[Ints, Ints, Ints]:
    """Return the row, the first column and the exclusive last column of each horizontal run of equal `codes`."""
    is_edge = np.ones((codes.shape[0], codes.shape[1] + 1), bool)
    is_edge[:, 1:-1] = codes[:, 1:] != codes[:, :-1]
    rows, starts = np.nonzero(is_edge[:, :-1])
    _, last_columns = np.nonzero(is_edge[:, 1:])
    return rows, starts, last_columns + 1
