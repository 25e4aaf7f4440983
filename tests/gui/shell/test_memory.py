"""Memory use over repeated operations."""

import gc
import tracemalloc

import pytest
from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtWidgets import QAbstractButton, QMessageBox


@pytest.mark.slow
def test_memory_does_not_grow_with_use(app, dialog_stub):
    dialog_stub.response = QMessageBox.StandardButton.Discard

    def run_cycle():
        for name in ("penguins", "cpu", "weather"):
            app.open_sample(name)
            assert app.session.document.table.name == f"{name}.csv"
            app.set_setting("max_depth", 2)
            app.set_setting("algorithm", "C4.5")
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()
        return tracemalloc.get_traced_memory()[0], len(app.window.findChildren(QAbstractButton))

    run_cycle()
    tracemalloc.start()
    try:
        first_size, first_button_count = run_cycle()
        second_size, _ = run_cycle()
        last_size, last_button_count = run_cycle()
    finally:
        tracemalloc.stop()
    # A leak shows in every cycle. An occasional resize of the interpreter's hash tables shows in only one.
    assert min(second_size - first_size, last_size - second_size) < 150_000
    assert last_button_count == first_button_count
