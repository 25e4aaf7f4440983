"""Fixtures for the export tests."""

import pytest

import dtviewer
from tests.helpers.models import SAMPLES_DIRECTORY


@pytest.fixture(scope="module")
def weather_model():
    """The default model of the weather sample."""
    return dtviewer.fit(dtviewer.read_table(SAMPLES_DIRECTORY / "weather.csv"), "Play")
