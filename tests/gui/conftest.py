"""Fixtures that open windows, stub modal dialogs and write input tables."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from tests.helpers.datasets import create_rare_buyers_frame
from tests.helpers.gui_actions import SIZES_CSV
from tests.helpers.gui_driver import Driver, write_csv
from tests.helpers.loan_models import MODEL_FILE_NAMES, write_loan_model
from tests.helpers.models import create_random_frame


class DialogStub:
    """Supplies the results of file dialogs and message boxes, and records the prompts."""

    def __init__(self):
        self.save_path = ""
        self.open_path = ""
        self.response = None
        self.prompts = []
        self.unexpected_prompts = []

    def handle_message_box(self, message_box):
        """Return `response`. If it is None, record the prompt as unexpected and return Cancel."""
        self.prompts.append(message_box.text())
        if self.response is None:
            self.unexpected_prompts.append(message_box.text())
            return QMessageBox.StandardButton.Cancel
        return self.response


@pytest.fixture
def dialog_stub(monkeypatch):
    """Replace modal dialogs with a `DialogStub`. A message box fails the test unless `response` is set."""
    stub = DialogStub()
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(stub.save_path), ""))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(stub.open_path), ""))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(stub.save_path))
    monkeypatch.setattr(QMessageBox, "exec", lambda message_box: stub.handle_message_box(message_box))
    yield stub
    # Cancelling the unsaved-changes prompt keeps the previous table, on which a test could pass by accident.
    assert not stub.unexpected_prompts, f"dialog_stub.response was not set for {stub.unexpected_prompts}"


@pytest.fixture
def open_window(qtbot, dialog_stub, tmp_path, monkeypatch):
    """Return a function that opens a window, optionally of a given size, and returns its `Driver`."""
    monkeypatch.setenv("DTVIEWER_STATE", str(tmp_path / "state"))
    drivers = []

    def create_driver(*arguments):
        driver = Driver(*arguments)
        drivers.append(driver)
        return driver

    yield create_driver
    for driver in drivers:
        driver.close()
    # MIME data left on the offscreen clipboard causes a segmentation fault at interpreter exit.
    QApplication.clipboard().clear()


@pytest.fixture
def app(open_window):
    """The driver of a window with no document."""
    return open_window()


@pytest.fixture
def sizes_app(app, tmp_path):
    """`app` with `SIZES_CSV` open."""
    app.drop_file(write_csv(tmp_path, SIZES_CSV))
    return app


@pytest.fixture
def buyers_app(app, tmp_path):
    """`app` with a table open whose positive class is rare."""
    create_rare_buyers_frame().to_csv(tmp_path / "buyers.csv", index=False)
    app.drop_file(tmp_path / "buyers.csv")
    return app


@pytest.fixture
def project_path(app, dialog_stub, tmp_path):
    """The path of the weather sample, opened in `app` and saved as a project."""
    app.open_sample("weather")
    dialog_stub.save_path = tmp_path / "weather.dtree"
    app.trigger_command("save")
    return dialog_stub.save_path


@pytest.fixture
def wide_table_path(tmp_path):
    """The path of a table of 4,000 rows that starts with 20 noise columns."""
    frame = create_random_frame(0, 4000, 0, missing_fraction=0).round(3)
    noise = pd.DataFrame(np.random.default_rng(0).random((4000, 20)).round(2)).add_prefix("measurement ")
    pd.concat([noise, frame], axis=1).to_csv(tmp_path / "wide.csv", index=False)
    return tmp_path / "wide.csv"


@pytest.fixture(scope="session")
def model_paths(tmp_path_factory):
    """The paths of other programs' models of the loans, by file name."""
    directory = tmp_path_factory.mktemp("models")
    return {name: write_loan_model(directory, name) for name in MODEL_FILE_NAMES}


@pytest.fixture(scope="session")
def noise_path(tmp_path_factory):
    """The path of a table of 200,000 random rows, large enough to interrupt its jobs."""
    random = np.random.default_rng(0)
    path = tmp_path_factory.mktemp("noise") / "noise.csv"
    frame = pd.DataFrame(random.random((200_000, 5)).round(5), columns=list("abcde"))
    frame.assign(y=random.choice(["p", "q"], len(frame))).to_csv(path, index=False)
    return path
