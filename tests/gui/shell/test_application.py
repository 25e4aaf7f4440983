"""The startup check on which the bundle's smoke test relies."""

import pytest

from dtviewer.gui.shell import application


def test_check_icons_reports_unreadable_image(qapp, tmp_path, monkeypatch):
    application.check_icons()
    monkeypatch.setattr(application, "RESOURCES_DIRECTORY", tmp_path)
    with pytest.raises(RuntimeError, match="qsvg"):
        application.check_icons()
