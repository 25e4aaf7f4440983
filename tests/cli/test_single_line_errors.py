"""Unusable paths and unexpected exceptions end in a one-line error message."""

import os

import pytest

import dtviewer
from dtviewer.cli import main
from tests.helpers.models import SAMPLES_DIRECTORY
from tests.helpers.resource_limits import is_handled_error

WEATHER_PATH = SAMPLES_DIRECTORY / "weather.csv"


@pytest.mark.skipif(os.name != "posix", reason="requires symbolic links")
@pytest.mark.parametrize("name", ["n" * 300, "loop", "loop.d/tree"], ids=["too-long", "link-loop", "parent-link-loop"])
def test_unusable_path_gives_single_line_error(tmp_path, capsys, name):
    for link_name in ("loop.png", "loop.csv", "loop.dtree", "loop.d"):
        (tmp_path / link_name).symlink_to(link_name)
    for arguments in (
        ["export", WEATHER_PATH, "-o", tmp_path / f"{name}.png"],
        ["predict", WEATHER_PATH, WEATHER_PATH, "-o", tmp_path / f"{name}.csv"],
        ["predict", WEATHER_PATH, tmp_path / f"{name}.csv", "-o", tmp_path / "out.csv"],
        ["tree", tmp_path / f"{name}.dtree"],
    ):
        assert main(list(map(str, arguments))) == 1
        assert is_handled_error(capsys.readouterr().err)
    with pytest.raises(dtviewer.Error, match="Could not write"):
        dtviewer.fit(dtviewer.read_table(WEATHER_PATH), "Play").save(tmp_path / f"{name}.dtree")


def test_unexpected_exception_gives_single_line_error(monkeypatch, capsys):
    monkeypatch.setattr(dtviewer.Model, "to_dict", lambda _: 1 / 0)
    assert main(["tree", str(WEATHER_PATH), "--json"]) == 1
    expected = "dtviewer: Something went wrong in dtviewer (ZeroDivisionError: division by zero).\n"
    assert capsys.readouterr().err == expected
