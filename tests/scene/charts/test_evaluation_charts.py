"""The chart of a model's evaluation."""

import numpy as np
import pandas as pd
import pytest

from dtviewer.scene.charts.evaluation_charts import build_evaluation_chart
from tests.helpers.scene_builders import build_all_pages, fit_and_evaluate
from tests.helpers.scene_checks import assert_valid_layout, list_scene_texts


@pytest.mark.slow
def test_many_class_names_are_not_truncated():
    names = np.array([f"The department of subject {number}" for number in range(30)])
    frame = pd.DataFrame({"x": np.arange(600) // 20 + 0.5, "y": np.repeat(names, 20)})
    _, evaluation = fit_and_evaluate(frame, pruning="best")
    pages = build_all_pages(build_evaluation_chart(evaluation))
    texts = [text for page in pages for text in list_scene_texts(page)]
    assert all(f"{name} (20)" in texts for name in names)
    assert not any("…" in text for text in texts)
    for page in pages:
        assert_valid_layout(page)
