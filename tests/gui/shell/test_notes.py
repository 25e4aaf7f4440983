"""The banner, the command line and the Python API report the same notes."""

import pytest

import dtviewer
from dtviewer.cli import main
from tests.helpers.models import create_random_frame


@pytest.fixture
def flawed_path(tmp_path):
    frame = create_random_frame(1, 200, 2)
    frame = frame.assign(copy=frame["y"].str.upper(), name=[f"n{row}" for row in range(200)])
    frame["y"] = frame["y"].map({"a": 1, "b": 2}).mask(frame.index < 3)
    frame[["name", "size", "copy", "flag", "y"]].to_csv(tmp_path / "flawed.csv", index=False)
    return tmp_path / "flawed.csv"


def read_cli_notes(capsys, *arguments):
    assert main(["tree", *map(str, arguments)]) == 0
    return [line.removeprefix("dtviewer: note: ") for line in capsys.readouterr().err.splitlines()]


@pytest.mark.slow
def test_banner_cli_and_api_report_same_notes(flawed_path, capsys, app):
    notes = read_cli_notes(capsys, flawed_path)
    for text in (
        "read as classes",
        "“name” looks like an identifier",
        "3 rows with a missing “y”",
        "“copy” alone predicts",
    ):
        assert any(text in note for note in notes)
    app.drop_file(flawed_path)
    assert app.notice_texts == notes
    inference_texts = "as classes", "was inferred"  # the API's caller passes the target explicitly
    expected = [note for note in notes if not any(text in note for text in inference_texts)]
    with pytest.warns(UserWarning, match="“name”"):
        assert dtviewer.fit(dtviewer.read_table(flawed_path), "y").notes == expected


def test_notes_depend_on_target(flawed_path, capsys):
    assert not any("“y”" in note for note in read_cli_notes(capsys, flawed_path, "--target", "flag"))
