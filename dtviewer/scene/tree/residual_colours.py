"""The colour scale of residuals. It runs from a grey to the accent, as blue and orange stand for classes."""

from dtviewer.scene.theme import Theme, blend_colours, get_mean_colour


def get_residual_endpoint_colours(theme: Theme) -> tuple[str, str]:
    """Return the colours of negative and of positive residuals."""
    return blend_colours(theme.border, theme.muted_foreground, 0.5), theme.accent


def get_residual_colour(mean: float, overall_mean: float, mean_range: tuple[float, float], theme: Theme) -> str:
    """Return the solid colour of the residual `mean`, on a scale that spans `mean_range` around `overall_mean`."""
    if theme.is_greyscale:
        return get_mean_colour(mean, overall_mean, mean_range, theme)
    is_above = mean > overall_mean
    span = mean_range[is_above] - overall_mean
    level = min(1.0, (mean - overall_mean) / span) if span else 0.0
    return blend_colours(theme.edge, get_residual_endpoint_colours(theme)[is_above], round(level, 2))
