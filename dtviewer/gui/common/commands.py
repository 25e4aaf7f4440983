"""Commands as data, and the registry that turns them into the actions of a window's menus."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Generic, NamedTuple, TypeVar

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from dtviewer.gui.common.menu_layout import MENU_BAR, Menu, MenuGroup
from dtviewer.gui.common.requirement import Requirement

ContextT = TypeVar("ContextT")


@dataclass(frozen=True, kw_only=True)
class MenuEntry(Generic[ContextT]):
    """What a command and a dynamic submenu have in common.

    Each callback takes the context that the entry is registered with. A predicate's result is tested for truth.

    Attributes:
        id: The stable name, by which toolbars, context menus and tests refer to the entry.
        menu: The group that lists it.
        requirement: What it needs, without which it is disabled whatever `is_enabled` returns.
    """

    id: str
    menu: MenuGroup
    requirement: Requirement = Requirement.NONE
    is_enabled: Callable[[ContextT], object] = lambda _: True
    is_visible: Callable[[ContextT], object] = lambda _: True


@dataclass(frozen=True, kw_only=True)
class Command(MenuEntry[ContextT]):
    """Something that the user can run.

    Attributes:
        text: The menu text, with "&" before its mnemonic.
        shortcut: A standard key, or key sequences separated by "; ".
        is_checked: None means that the command is not checkable.
        get_text_suffix: Returns words to show after `text`, such as the step that Undo would revert.
    """

    text: str
    run: Callable[[ContextT], object]
    shortcut: str | QKeySequence.StandardKey = ""
    is_checked: Callable[[ContextT], object] | None = None
    get_text_suffix: Callable[[ContextT], str] | None = None


@dataclass(frozen=True, kw_only=True)
class DynamicSubmenu(MenuEntry[ContextT]):
    """A submenu whose items depend on the data. `get_menu` returns a menu that fills itself when it opens."""

    get_menu: Callable[[ContextT], QMenu]


class MenuItem(NamedTuple):
    """An item of a menu. `text` and the titles in `menu_path` have no mnemonics."""

    action: QAction
    text: str
    menu_path: tuple[str, ...]


class _GroupPosition(NamedTuple):
    menus: tuple[QMenu, ...]  # from the menu bar's menu down to the one that holds the group
    end_marker: QAction  # invisible


class CommandRegistry:
    """Builds the menu bar of a window, and holds the action of each registered entry by id."""

    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self.actions: dict[str, QAction] = {}
        self.is_satisfied: Callable[[Requirement], bool] = lambda _: True  # the workspace replaces it
        self._refresh_callbacks: list[Callable[[], None]] = []
        self._group_positions: dict[MenuGroup, _GroupPosition] = {}
        self._top_menus: list[QMenu] = []
        for declaration in MENU_BAR:
            menu = window.menuBar().addMenu(declaration.title)
            self._top_menus.append(menu)
            self._add_menu_items(declaration, (menu,))

    def register_entries(self, entries: Iterable[MenuEntry[ContextT]], context: ContextT) -> None:
        """Append each of `entries` to its menu group, bound to `context`. Raises `ValueError` for a duplicate id."""
        for entry in entries:
            if entry.id in self.actions:
                raise ValueError(f"id={entry.id!r} is already registered")
            action = self._create_action(entry, context)
            position = self._group_positions[entry.menu]
            position.menus[-1].insertAction(position.end_marker, action)
            for menu in position.menus:
                menu.menuAction().setVisible(True)
            self.actions[entry.id] = action
            self._refresh_callbacks.append(partial(self._refresh_action, action, entry, context))
        self.refresh_actions()

    def refresh_actions(self) -> None:
        """Update every action from the predicates of its entry."""
        for refresh_action in self._refresh_callbacks:
            refresh_action()

    def list_menu_items(self) -> list[MenuItem]:
        """Return the visible items of every menu in order, including the current ones of the dynamic submenus."""
        self.refresh_actions()
        return [item for menu in self._top_menus for item in _iter_menu_items(menu, ())]

    def _add_menu_items(self, declaration: Menu, menus: tuple[QMenu, ...]) -> None:
        """Add the items of `declaration` to the last of `menus`. Qt hides the separators around an empty group."""
        menu = menus[-1]
        for item in declaration.items:
            if isinstance(item, Menu):
                submenu = menu.addMenu(item.title)
                submenu.menuAction().setVisible(False)  # until it has an entry
                self._add_menu_items(item, (*menus, submenu))
            elif isinstance(item, MenuGroup):
                end_marker = QAction(menu, visible=False)
                menu.addAction(end_marker)
                self._group_positions[item] = _GroupPosition(menus, end_marker)
            else:
                menu.addSeparator()

    def _create_action(self, entry: MenuEntry[ContextT], context: ContextT) -> QAction:
        if isinstance(entry, DynamicSubmenu):
            return entry.get_menu(context).menuAction()
        assert isinstance(entry, Command), f"entry {entry.id!r} is neither a Command nor a DynamicSubmenu"

        def run_if_enabled() -> None:
            if self._is_entry_enabled(entry, context):
                entry.run(context)
            self.refresh_actions()

        action = QAction(entry.text, self._window, checkable=entry.is_checked is not None)
        if isinstance(entry.shortcut, str):
            action.setShortcuts(QKeySequence.listFromString(entry.shortcut))
        else:
            action.setShortcuts(QKeySequence.keyBindings(entry.shortcut))
        action.triggered.connect(run_if_enabled)
        self._window.addAction(action)  # so that its shortcuts work while the menu bar is hidden
        return action

    def _is_entry_enabled(self, entry: MenuEntry[ContextT], context: ContextT) -> bool:
        return self.is_satisfied(entry.requirement) and bool(entry.is_enabled(context))

    def _refresh_action(self, action: QAction, entry: MenuEntry[ContextT], context: ContextT) -> None:
        action.setVisible(bool(entry.is_visible(context)))
        action.setEnabled(self._is_entry_enabled(entry, context))
        if isinstance(entry, Command):
            if entry.is_checked:
                action.setChecked(bool(entry.is_checked(context)))
            if entry.get_text_suffix:
                action.setText(f"{entry.text} {entry.get_text_suffix(context)}".strip())


def _iter_menu_items(menu: QMenu, parent_path: tuple[str, ...]) -> Iterator[MenuItem]:
    """Yield the items of `menu` and of its submenus. A disabled submenu is one item."""
    menu.aboutToShow.emit()  # a dynamic submenu fills itself
    menu_path = (*parent_path, _strip_mnemonic(menu.title()))
    for action in menu.actions():
        if action.isSeparator() or not action.isVisible():
            continue
        submenu = QMenu.menuInAction(action)
        if submenu and action.isEnabled():
            yield from _iter_menu_items(submenu, menu_path)
        else:
            yield MenuItem(action, _strip_mnemonic(action.text()), menu_path)


def _strip_mnemonic(text: str) -> str:
    """Return the menu text `text` without the "&" before its mnemonic, and with each "&&" as "&"."""
    return re.sub("&(.)", r"\1", text)
