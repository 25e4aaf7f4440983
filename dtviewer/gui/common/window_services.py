"""The services of a window that all of its components share."""

from typing import NamedTuple

from PySide6.QtWidgets import QMainWindow

from dtviewer.gui.common.banner import Banner
from dtviewer.gui.common.commands import CommandRegistry
from dtviewer.gui.common.jobs import JobRunner
from dtviewer.gui.common.preferences import Preferences
from dtviewer.gui.common.status_bar import StatusBar


class WindowServices(NamedTuple):
    """The main window and its shared components."""

    window: QMainWindow
    jobs: JobRunner
    banner: Banner
    status_bar: StatusBar
    commands: CommandRegistry
    preferences: Preferences
