"""Which files a homework writes, refuses to replace, and replaces."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import dtviewer
from dtviewer.api import Model
from dtviewer.cli import main
from dtviewer.data.encoding.column import DisplayNames
from dtviewer.data.options import ReadOptions
from dtviewer.document.edits.value_edits import apply_display_names
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.progress import CancelledError, Progress
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.storage.opening import open_document
from dtviewer.teaching.assignments.worksheet import Worksheet
from dtviewer.teaching.homework import write_homework
from dtviewer.teaching.homework_files import HomeworkFiles
from tests.helpers.models import NULL_PROGRESS, SAMPLES_DIRECTORY, load_sample_frame
from tests.helpers.quiz_files import read_pdf_pages

pytestmark = pytest.mark.slow

WEATHER_PATH = SAMPLES_DIRECTORY / "weather.csv"
UNNUMBERED_NAMES = {
    "table.csv",
    "sheet.pdf",
    "sheets.pdf",
    "keys",
    "keys/key.pdf",
    "keys/answers.csv",
    "keys/answers.pdf",
}


def read_directory(directory):
    """Return the bytes of each file, or None for a directory, by relative path."""
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() if path.is_file() else None
        for path in directory.rglob("*")
    }


def create_files(directory, names):
    for name in names:
        (directory / name).parent.mkdir(exist_ok=True)
        (directory / name).write_text(name)


def count_pages(path):
    return len(read_pdf_pages(path))


def write_with_listener(directory, listener, *, overwrite):
    """Write one variant, calling `listener(progress, fraction)` at each report of the writing phase."""

    def report_progress(activity, fraction):
        if activity == "Writing the homework":
            listener(progress, fraction)

    progress = Progress(report_progress)
    document = open_document(WEATHER_PATH, ReadOptions(), NULL_PROGRESS)
    model = FitPipeline(document.prepare_frame()).fit(document.config, NULL_PROGRESS)
    files = HomeworkFiles(directory, 1, "pdf", WEATHER_PATH)
    write_homework(document, model, files, PageSetup("a4"), progress, overwrite=overwrite)


@pytest.fixture(scope="module")
def model():
    return dtviewer.fit(load_sample_frame("weather"), "Play")


@pytest.fixture(scope="module")
def two_variants(model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("homework")
    model.homework(directory, 2)
    return directory


@pytest.fixture
def earlier_homework(two_variants, tmp_path):
    return shutil.copytree(two_variants, tmp_path / "week")


def test_keys_and_answers_are_in_keys_directory(two_variants):
    assert set(read_directory(two_variants)) == {
        *("table-01.csv", "table-02.csv", "sheet-01.pdf", "sheet-02.pdf", "sheets.pdf"),
        *("keys", "keys/key-01.pdf", "keys/key-02.pdf", "keys/answers.csv", "keys/answers.pdf"),
    }


def test_homework_returns_every_file(model, tmp_path):
    paths = model.homework(tmp_path)
    assert sorted(paths) == sorted(path for path in tmp_path.rglob("*") if path.is_file())


def test_sheets_pdf_has_every_sheet(two_variants):
    expected = sum(map(count_pages, two_variants.glob("sheet-*.pdf")))
    assert count_pages(two_variants / "sheets.pdf") == expected >= 6


def test_each_sheet_starts_on_new_leaf(model, tmp_path):
    model.homework(tmp_path, 2, exercises=["prune"])
    first_sheet, second_sheet = (read_pdf_pages(tmp_path / f"sheet-0{number}.pdf") for number in (1, 2))
    assert len(first_sheet) == 3
    assert read_pdf_pages(tmp_path / "sheets.pdf") == [*first_sheet, "", *second_sheet, ""]


def test_overwriting_removes_earlier_quiz(model, tmp_path):
    model.homework(tmp_path, format="qti")
    model.homework(tmp_path, overwrite=True)
    assert set(read_directory(tmp_path)) == UNNUMBERED_NAMES


def test_each_sheet_is_laid_out_once(model, tmp_path, monkeypatch):
    calls = []
    build_pages = Worksheet.build_pages

    def record_and_build_pages(*arguments, **options):
        calls.append(arguments)
        return build_pages(*arguments, **options)

    monkeypatch.setattr(Worksheet, "build_pages", record_and_build_pages)
    model.homework(tmp_path)
    assert len(calls) == 1


def test_answers_match_each_table(two_variants):
    answers = pd.read_csv(two_variants / "keys" / "answers.csv", index_col="variant")
    assert answers.index.tolist() == [1, 2]
    for number, row in answers.iterrows():
        gains = dtviewer.scores(dtviewer.read_table(two_variants / f"table-0{number}.csv"), "Play")["gain"]
        assert row["root"] == gains.idxmax()
        assert [row[f"gain({name})"] for name in gains.index] == pytest.approx(gains.tolist(), abs=5e-5)


def test_answers_have_tree_on_one_line(model, tmp_path):
    model.homework(tmp_path)
    assert pd.read_csv(tmp_path / "keys" / "answers.csv")["tree"].tolist() == [
        "Outlook = Overcast: Yes; Outlook = Rainy: (Windy = False: Yes; Windy = True: No); "
        "Outlook = Sunny: (Humidity = High: No; Humidity = Normal: Yes)"
    ]


def test_answers_keep_attributes_with_same_display_name(tmp_path):
    document = apply_display_names(
        open_document(WEATHER_PATH, ReadOptions(), NULL_PROGRESS), "Windy", DisplayNames("Outlook")
    )
    Model.from_document(document).homework(tmp_path, 2)
    assert pd.read_csv(tmp_path / "keys" / "answers.csv").shape == (2, 13)


def test_answers_hold_no_formula(tmp_path):
    dtviewer.fit(load_sample_frame("weather").rename(columns={"Outlook": "=1+1"}), "Play").homework(tmp_path)
    cells = pd.read_csv(tmp_path / "keys" / "answers.csv").iloc[0]
    assert cells["root"] == "'=1+1"
    assert cells["tree"].startswith("'=1+1")


@pytest.mark.parametrize("name", ["table.csv", "sheet-07.pptx", "key-120.pdf", "sheets.pdf", "keys/answers.csv"])
def test_existing_homework_file_is_refused(tmp_path, capsys, name):
    create_files(tmp_path, [name])
    expected = read_directory(tmp_path)
    assert main(["homework", str(WEATHER_PATH), "-o", str(tmp_path)]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert read_directory(tmp_path) == expected


def test_overwrite_removes_every_stale_file(earlier_homework):
    create_files(earlier_homework, ["key-03.pdf", "table-03.csv", "sheet-100.pptx", "keys/key.pptx"])
    assert main(["homework", str(WEATHER_PATH), "-o", str(earlier_homework), "--overwrite"]) == 0
    assert set(read_directory(earlier_homework)) == UNNUMBERED_NAMES


def test_overwrite_keeps_unrelated_files(model, earlier_homework):
    names = ["notes.txt", "table-2024.csv", "table-31.csv", "sheet-01.docx", "key-notes.pdf", "keys/marks.csv"]
    create_files(earlier_homework, names)
    model.homework(earlier_homework, overwrite=True)
    assert [(earlier_homework / name).read_text() for name in names] == names


def test_overwrite_keeps_source_table(earlier_homework):
    source = earlier_homework / "table-02.csv"
    expected = source.read_bytes()
    assert main(["homework", str(source), "-o", str(earlier_homework), "--overwrite"]) == 0
    assert source.read_bytes() == expected


def test_overwrite_refuses_to_replace_source_table(tmp_path, capsys):
    source = shutil.copy(WEATHER_PATH, tmp_path / "table.csv")
    assert main(["homework", str(source), "-o", str(tmp_path), "--overwrite"]) == 1
    assert "never written to" in capsys.readouterr().err


@pytest.mark.parametrize("cancel_fraction", [0.0, 1.0])
def test_cancel_keeps_earlier_homework(earlier_homework, cancel_fraction):
    def cancel_at_fraction(progress, fraction):
        if fraction == cancel_fraction:
            raise CancelledError

    expected = read_directory(earlier_homework)
    with pytest.raises(CancelledError):
        write_with_listener(earlier_homework, cancel_at_fraction, overwrite=True)
    assert read_directory(earlier_homework) == expected


def test_cancel_removes_new_directories(tmp_path):
    with pytest.raises(CancelledError):
        write_with_listener(tmp_path / "term" / "week", lambda progress, _: progress.cancel(), overwrite=False)
    assert read_directory(tmp_path) == {}


def test_file_created_during_writing_is_not_replaced(tmp_path):
    with pytest.raises(dtviewer.Error, match="already has"):
        write_with_listener(tmp_path, lambda *_: create_files(tmp_path, ["sheets.pdf"]), overwrite=False)
    assert read_directory(tmp_path) == {"sheets.pdf": b"sheets.pdf"}


# The earlier homework has 8 files to move out, and the new one has 5 to move in.
@pytest.mark.parametrize("failing_index", [0, 5, 12])
def test_failed_rename_restores_earlier_homework(model, earlier_homework, monkeypatch, failing_index):
    rename = Path.rename
    sources = []

    def rename_or_fail(source, destination):
        sources.append(source)
        if len(sources) - 1 == failing_index:
            raise PermissionError(13, "Permission denied")
        return rename(source, destination)

    expected = read_directory(earlier_homework)
    monkeypatch.setattr(Path, "rename", rename_or_fail)
    with pytest.raises(dtviewer.Error, match="Permission denied"):
        model.homework(earlier_homework, overwrite=True)
    assert read_directory(earlier_homework) == expected


@pytest.mark.parametrize("name", ["keys", "sheet.pdf/notes.txt"])
def test_conflicting_file_or_directory_is_kept(model, tmp_path, name):
    create_files(tmp_path, [name])
    expected = read_directory(tmp_path)
    with pytest.raises(dtviewer.Error, match="directory"):
        model.homework(tmp_path, overwrite=True)
    assert read_directory(tmp_path) == expected
