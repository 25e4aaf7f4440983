"""Benchmarks of other programs' models: importing them, and drawing them."""

from functools import partial
from itertools import count

from lightgbm import Booster, LGBMClassifier
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, plot_tree

import dtviewer
from dtviewer.scene.pages.page_setup import PAGE_SIZES
from tests.benchmarks.harness import Comparison, register_case
from tests.benchmarks.tables import create_numeric_frame

_LEAF_COUNT = 60
_DPI = 144
_TIGHT_DPI = 48  # which gives about as many pixels as a slide has
_POINTS_PER_INCH = 72
_SEEDS = count()


def save_plot_tree(estimator, path, feature_names, dpi=_DPI):
    """Save scikit-learn's own picture of `estimator` at the size of a slide."""
    figure = Figure([length / _POINTS_PER_INCH for length in PAGE_SIZES["16:9"]], dpi)
    FigureCanvasAgg(figure)
    plot_tree(estimator, feature_names=list(feature_names), filled=True, ax=figure.add_subplot())
    figure.savefig(path)


def _export_imported_tree(estimator, path, **options):
    dtviewer.import_model(estimator).export(path, **options)


def _fit_trees(frame):
    """Return five trees of `_LEAF_COUNT` leaves, on samples of `frame` that no earlier call has drawn."""
    samples = [frame.sample(frac=0.8, random_state=next(_SEEDS)) for _ in range(5)]
    estimator = DecisionTreeClassifier(max_leaf_nodes=_LEAF_COUNT, random_state=0)
    return [clone(estimator).fit(sample.drop(columns="y"), sample["y"]) for sample in samples]


def _call_with_next(function, estimators):
    return function(next(estimators))


@register_case("importing")
def measure_imported_models(bench):
    """Compare a picture of a fitted tree with `plot_tree`'s, and importing an ensemble with its own library's work."""
    frame = create_numeric_frame(5_000)
    for suffix in (".png", ".svg"):
        path = bench.directory / f"tree{suffix}"
        functions = [
            partial(save_plot_tree, path=path, feature_names=frame.columns.drop("y")),
            partial(_export_imported_tree, path=path),
            partial(_export_imported_tree, path=path, shape="tight", dpi=_TIGHT_DPI),
        ]
        # Each run draws another tree, so that no cached text flatters either side.
        calls = [partial(_call_with_next, function, iter(_fit_trees(frame))) for function in functions]
        (baseline, _), (slide_seconds, _), (tight_seconds, _) = bench.measure_alternately(calls)
        label = f"Importing a tree of {_LEAF_COUNT} leaves, and saving"
        yield Comparison(f"{label} its slide as {suffix}", slide_seconds, "plot_tree", baseline, 5)
        yield Comparison(f"{label} every leaf as {suffix}", tight_seconds, "plot_tree", baseline, 5)

    frame = create_numeric_frame(bench.scale_row_count(100_000))
    x = frame.drop(columns="y")
    forest = RandomForestClassifier(20, n_jobs=-1, random_state=0).fit(x, frame["y"])
    (seconds, _), (baseline, _) = bench.measure_alternately(
        [lambda: dtviewer.import_model(forest).predict(x), partial(forest.predict, x)]
    )
    yield Comparison("Importing 20 full trees, and predicting 100,000 rows", seconds, "its own predict", baseline)

    path = bench.directory / "booster.txt"
    LGBMClassifier(n_estimators=500, verbose=-1).fit(x, frame["y"]).booster_.save_model(path)
    (seconds, _), (baseline, _) = bench.measure_alternately(
        [lambda: dtviewer.import_model(path).predict(x), lambda: Booster(model_file=path).predict(x)]
    )
    yield Comparison("Reading a file of 500 rounds, and predicting 100,000 rows", seconds, "LightGBM", baseline)
