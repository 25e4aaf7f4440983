"""Generators of small tables whose true boundary or curve, and whose noise, are known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtviewer.registry import Registry

Floats = NDArray[np.float64]
ATTRIBUTE_RANGE = (0.0, 10.0)
CLASS_LABELS = ("A", "B")
DECIMALS = 2  # of every number in a generated table
DEFAULT_ROW_COUNT = 200
MAX_ROW_COUNT = 500
DEFAULT_SEED = 6  # with it, every problem's test error has a clear minimum before the default depth
MAX_NOISE = 0.5
MAX_SEED = 2**32 - 1
_CURVE_TARGET_RANGE = (-2.0, 2.0)
_CENTRE = 5.0
_MOON_RADIUS = 2.7
_MOON_OFFSETS = (1.35, 0.65)  # of each arc's centre from the centre of the plane
_MOON_SPREAD = 0.4
_MOON_STRETCH = np.array([[1.0], [1.5]])  # by attribute, so that the moons fill the plane
_CIRCLE_RADII = (1.5, 3.9)
_CIRCLE_SPREAD = 0.55
_POSITION_STREAM = 0
_NOISE_STREAM = 1
_UNIFORMS_PER_POINT = 4


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A distribution of points, and the function that gives their target before noise is added.

    Attributes:
        id: The stable name, which projects store.
        title: The display name.
        is_regression: Whether the target is a number on one attribute, and not a class on two.
        default_noise: The noise at which overfitting is plain to see.
        compute_positions: Maps uniform numbers, shape (4, point_count), to values, (attribute_count, point_count).
        compute_signal: Maps values to the true curve, or to a margin that is positive where the true class is B.
    """

    id: str
    title: str
    is_regression: bool = False
    default_noise: float = 0.15
    compute_positions: Callable[[Floats], Floats]
    compute_signal: Callable[[Floats], Floats]

    @property
    def attribute_names(self) -> tuple[str, ...]:
        """The names of the attribute columns."""
        return ("x",) if self.is_regression else ("x1", "x2")

    @property
    def target_name(self) -> str:
        """The name of the target column."""
        return "y" if self.is_regression else "class"

    @property
    def y_range(self) -> tuple[float, float]:
        """The usual range of the target, or for classes of the second attribute."""
        return _CURVE_TARGET_RANGE if self.is_regression else ATTRIBUTE_RANGE

    def compute_true_targets(self, values: Floats) -> Floats:
        """Return the number or the class code at `values` without noise, shape (point_count,)."""
        signal = self.compute_signal(values)
        return signal if self.is_regression else (signal > 0).astype(np.float64)


class Points(NamedTuple):
    """Generated points, encoded as in a `Dataset`."""

    values: Floats  # shape (attribute_count, point_count)
    y: Floats  # numbers or class codes, shape (point_count,)


@dataclass(frozen=True)
class SampleSpec:
    """The parameters that determine a generated table.

    Attributes:
        problem: The distribution.
        row_count: The number of points. A larger sample starts with the points of a smaller one.
        noise: The probability that a class is flipped, or the standard deviation that is added to a number.
        seed: The random seed.
    """

    problem: Problem
    row_count: int
    noise: float
    seed: int = DEFAULT_SEED

    @property
    def noise_floor(self) -> float:
        """The lowest expected error of any model: an error rate, or a mean squared error."""
        return self.noise**2 if self.problem.is_regression else self.noise

    def generate_points(self, point_count: int, stream: int = 0) -> Points:
        """Return `point_count` points. Stream 0 is the table's own, and each other `stream` is independent of it."""
        problem = self.problem
        position_rng = np.random.default_rng([self.seed, stream, _POSITION_STREAM])
        noise_rng = np.random.default_rng([self.seed, stream, _NOISE_STREAM])
        uniforms = position_rng.random((point_count, _UNIFORMS_PER_POINT)).T
        values = np.ascontiguousarray(problem.compute_positions(uniforms).clip(*ATTRIBUTE_RANGE).round(DECIMALS))
        true_targets = problem.compute_true_targets(values)
        if problem.is_regression:
            noisy_targets = true_targets + self.noise * noise_rng.standard_normal(point_count)
            return Points(values, noisy_targets.round(DECIMALS))
        is_flipped = noise_rng.random(point_count) < self.noise
        return Points(values, np.where(is_flipped, 1 - true_targets, true_targets))

    def generate_frame(self, row_count: int | None = None, stream: int = 0) -> pd.DataFrame:
        """Return the points of `stream` as a table. A `row_count` of None means the sample's own."""
        problem = self.problem
        values, y = self.generate_points(self.row_count if row_count is None else row_count, stream)
        frame = pd.DataFrame(dict(zip(problem.attribute_names, values, strict=True)))
        if problem.is_regression:
            frame[problem.target_name] = y
        else:
            categories = pd.Index(CLASS_LABELS, dtype="str")
            frame[problem.target_name] = pd.Categorical.from_codes(y.astype(np.int64), categories)
        return frame


def _compute_scatter(uniforms: Floats) -> Floats:
    """Return standard normal offsets, shape (2, point_count), from the last two rows of `uniforms` (Box–Muller)."""
    radii = np.sqrt(-2 * np.log1p(-uniforms[-2]))
    angles = 2 * np.pi * uniforms[-1]
    return np.array([radii * np.cos(angles), radii * np.sin(angles)])


def _compute_moon_positions(uniforms: Floats) -> Floats:
    angles = np.pi * uniforms[0]
    signs = np.where(uniforms[1] < 0.5, 1.0, -1.0)  # the lower arc is the upper one turned about the centre
    x_offsets = _MOON_RADIUS * np.cos(angles) - _MOON_OFFSETS[0]
    y_offsets = _MOON_RADIUS * np.sin(angles) - _MOON_OFFSETS[1]
    offsets = signs * np.array([x_offsets, y_offsets]) + _MOON_SPREAD * _compute_scatter(uniforms)
    return np.asarray(_CENTRE + _MOON_STRETCH * offsets)


def _compute_upper_arc_distances(offsets: Floats) -> Floats:
    """Return the distance to the upper moon's arc from `offsets`, which are relative to the centre of the plane."""
    xs = offsets[0] + _MOON_OFFSETS[0]
    ys = offsets[1] + _MOON_OFFSETS[1]
    circle_distances = np.abs(np.hypot(xs, ys) - _MOON_RADIUS)
    tip_distances = np.hypot(np.abs(xs) - _MOON_RADIUS, ys)
    return np.asarray(np.where(ys >= 0, circle_distances, tip_distances))


def _compute_moon_margins(values: Floats) -> Floats:
    offsets = (values - _CENTRE) / _MOON_STRETCH
    return np.asarray(_compute_upper_arc_distances(offsets) - _compute_upper_arc_distances(-offsets))


def _compute_circle_positions(uniforms: Floats) -> Floats:
    angles = 2 * np.pi * uniforms[0]
    radii = np.where(uniforms[1] < 0.5, *_CIRCLE_RADII)
    directions = np.array([np.cos(angles), np.sin(angles)])
    return np.asarray(_CENTRE + radii * directions + _CIRCLE_SPREAD * _compute_scatter(uniforms))


def _compute_circle_margins(values: Floats) -> Floats:
    return np.asarray(np.mean(_CIRCLE_RADII) - np.linalg.norm(values - _CENTRE, axis=0))


MOONS = Problem(
    id="moons",
    title="Moons",
    compute_positions=_compute_moon_positions,
    compute_signal=_compute_moon_margins,
)
CIRCLES = Problem(
    id="circles",
    title="Circles",
    compute_positions=_compute_circle_positions,
    compute_signal=_compute_circle_margins,
)
XOR = Problem(
    id="xor",
    title="XOR",
    compute_positions=lambda uniforms: ATTRIBUTE_RANGE[1] * uniforms[:2],
    compute_signal=lambda values: (values[0] - _CENTRE) * (_CENTRE - values[1]),
)
NOISY_CURVE = Problem(
    id="curve",
    title="Noisy curve",
    is_regression=True,
    default_noise=0.4,
    compute_positions=lambda uniforms: ATTRIBUTE_RANGE[1] * uniforms[:1],
    compute_signal=lambda values: np.sin(2 * np.pi * values[0] / ATTRIBUTE_RANGE[1]),
)
PROBLEMS = Registry([MOONS, CIRCLES, XOR, NOISY_CURVE])


def create_default_spec(problem: Problem) -> SampleSpec:
    """Return the sample of `problem` that has the default size and noise."""
    return SampleSpec(problem, DEFAULT_ROW_COUNT, problem.default_noise)
