"""The labels of the decision boundary's regions."""

import numpy as np
import pandas as pd

from dtviewer.document.document import DisplayOptions
from dtviewer.model.inspection.decision_boundary import Plane
from dtviewer.scene.charts.decision_boundary_chart import build_decision_boundary_chart
from dtviewer.scene.shapes import Markers, Text
from dtviewer.scene.theme import THEMES
from tests.helpers.models import NULL_PROGRESS, fit_frame


def list_shapes(frame, shape_type):
    model = fit_frame(frame, max_depth=2)
    chart = build_decision_boundary_chart(model, DisplayOptions(), NULL_PROGRESS, Plane(0, 1))
    scene = chart.draw((800, 400), THEMES["light"])
    return [shape for item in scene.items for shape in item.drawing.shapes if isinstance(shape, shape_type)]


def create_frame():
    """Return rows that churn if they are old, unless they are among the 30% on a contract, which is on no axis."""
    index = np.arange(1000)
    has_contract = index % 10 < 3
    return pd.DataFrame(
        {
            "age": index // 10,
            "height": np.random.default_rng(0).normal(size=1000),
            "contract": np.where(has_contract, "long", "short"),
            "churn": np.where((index >= 500) & ~has_contract, "yes", "no"),
        }
    )


def test_region_label_describes_rows_in_view():
    labels = [text.text for text in list_shapes(create_frame(), Text) if text.bold]
    assert sorted(labels) == ["0% churn", "70% churn"]


def test_region_label_avoids_points():
    frame = create_frame()
    points = np.concatenate([markers.points for markers in list_shapes(frame, Markers)])
    labels = [text for text in list_shapes(frame, Text) if text.bold]
    assert labels
    assert not any(label.rect.contains(x, y) for label in labels for x, y in points)
