"""The commands that are available before the workspace is loaded. This module must import quickly."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from dtviewer.gui.common.appearance import AppearanceController
from dtviewer.gui.common.commands import Command, DynamicSubmenu, MenuEntry
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.common.preferences import TEXT_SIZE_PERCENTAGES, Appearance
from dtviewer.gui.common.widgets import format_menu_text
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.dialogs.about_dialog import AboutDialog
from dtviewer.sample_datasets import SampleDataset, list_sample_datasets

if TYPE_CHECKING:
    from dtviewer.gui.commands.context import CommandContext


class StartupContext(Protocol):
    """What the startup commands act on."""

    services: WindowServices
    appearance_controller: AppearanceController

    def open_file(self, path: Path) -> None:
        """Open the table or project at `path`."""

    def run_with_workspace(self, callback: Callable[["CommandContext"], object]) -> None:
        """Call `callback` once the workspace is loaded."""

    def show_manual_page(self, name: str) -> None:
        """Show the manual at the page `name`."""

    def show_command_palette(self) -> None:
        """Open the search over the commands."""


StartupCommand = Command[StartupContext]


def list_startup_commands() -> list[MenuEntry[StartupContext]]:
    """Return the startup commands, including one for each sample dataset."""
    return [*_FIXED_COMMANDS, *map(_create_sample_command, list_sample_datasets())]


def _create_sample_command(sample: SampleDataset) -> StartupCommand:
    return StartupCommand(
        id=f"sample {sample.path.stem}",
        menu=MenuGroup.SAMPLES,
        text=sample.title,
        run=lambda context: context.open_file(sample.path),
    )


def _create_appearance_command(appearance: Appearance, text: str) -> StartupCommand:
    return StartupCommand(
        id=appearance.value,
        menu=MenuGroup.APPEARANCE,
        text=text,
        run=lambda context: context.appearance_controller.set_appearance(appearance),
        is_checked=lambda context: context.services.preferences.appearance is appearance,
    )


def _create_text_size_command(percent: int) -> StartupCommand:
    return StartupCommand(
        id=f"text {percent}",
        menu=MenuGroup.TEXT_SIZES,
        text=f"{percent}%",
        run=lambda context: context.appearance_controller.set_text_size(percent),
        is_checked=lambda context: context.services.preferences.text_size == percent,
    )


def _create_recent_menu(context: StartupContext) -> QMenu:
    menu = QMenu("Open &recent", context.services.window)

    def populate_menu() -> None:
        menu.clear()
        for path in context.services.preferences.recent_files:
            menu.addAction(format_menu_text(str(path)), partial(context.open_file, path))
        if menu.isEmpty():
            menu.addAction("No recent files").setEnabled(False)

    menu.aboutToShow.connect(populate_menu)
    return menu


_FIXED_COMMANDS = (
    StartupCommand(
        id="new",
        menu=MenuGroup.OPEN,
        text="&New table…",
        shortcut=QKeySequence.StandardKey.New,
        run=lambda context: context.run_with_workspace(lambda workspace: workspace.file_actions.prompt_new_table()),
    ),
    StartupCommand(
        id="open",
        menu=MenuGroup.OPEN,
        text="&Open…",
        shortcut=QKeySequence.StandardKey.Open,
        run=lambda context: context.run_with_workspace(lambda workspace: workspace.file_actions.prompt_open_file()),
    ),
    DynamicSubmenu[StartupContext](
        id="recent",
        menu=MenuGroup.OPEN,
        get_menu=_create_recent_menu,
    ),
    StartupCommand(
        id="quit",
        menu=MenuGroup.QUIT,
        text="&Quit",
        shortcut="Ctrl+Q",
        run=lambda context: context.services.window.close(),
    ),
    StartupCommand(
        id="paste",
        menu=MenuGroup.PASTE,
        text="&Paste a table",
        shortcut=QKeySequence.StandardKey.Paste,
        run=lambda context: context.run_with_workspace(lambda workspace: workspace.file_actions.open_clipboard()),
    ),
    _create_appearance_command(Appearance.SYSTEM, "&System"),
    _create_appearance_command(Appearance.LIGHT, "&Light"),
    _create_appearance_command(Appearance.DARK, "&Dark"),
    *map(_create_text_size_command, TEXT_SIZE_PERCENTAGES),
    StartupCommand(
        id="larger text",
        menu=MenuGroup.TEXT_SIZE_STEPS,
        text="&Larger",
        shortcut="Ctrl+]",
        run=lambda context: context.appearance_controller.step_text_size(1),
    ),
    StartupCommand(
        id="smaller text",
        menu=MenuGroup.TEXT_SIZE_STEPS,
        text="&Smaller",
        shortcut="Ctrl+[",
        run=lambda context: context.appearance_controller.step_text_size(-1),
    ),
    StartupCommand(
        id="course",
        menu=MenuGroup.COURSE,
        text="&Slides for every topic…",
        run=lambda context: context.run_with_workspace(
            lambda workspace: workspace.teaching_exports.open_course_dialog()
        ),
    ),
    StartupCommand(
        id="playground",
        menu=MenuGroup.COURSE,
        text="Pla&yground",
        run=lambda context: context.run_with_workspace(lambda workspace: workspace.show_playground()),
    ),
    StartupCommand(
        id="search commands",
        menu=MenuGroup.SEARCH,
        text="&Search commands…",
        shortcut="Ctrl+Shift+P",
        run=lambda context: context.show_command_palette(),
    ),
    StartupCommand(
        id="manual",
        menu=MenuGroup.MANUAL,
        text="&Manual",
        shortcut="F1",
        run=lambda context: context.show_manual_page("README.md"),
    ),
    StartupCommand(
        id="lesson",
        menu=MenuGroup.MANUAL,
        text="Teaching a &course",
        run=lambda context: context.show_manual_page("teaching.md"),
    ),
    StartupCommand(
        id="about",
        menu=MenuGroup.ABOUT,
        text="&About dtviewer",
        run=lambda context: AboutDialog(context.services.window).open(),
    ),
)
