"""The card that shows a view, with the buttons and the menu that enlarge, dock, copy and export it."""

from enum import Enum, auto
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QWidget

from dtviewer.gui.common.buttons import attach_menu, create_icon_button
from dtviewer.gui.common.card import Card, CardHeader
from dtviewer.gui.common.widget_host import WidgetHost
from dtviewer.gui.common.widgets import PlainTextLabel, create_column_layout, format_tooltip, wrap_layout
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_M, SPACE_S, SPACE_XS
from dtviewer.gui.views.panel import Panel
from dtviewer.gui.views.view import View
from dtviewer.gui.views.view_manager import ViewManager

_DOCK_TEXT = "Dock beside the tree"
_ENLARGE_TEXT = "Enlarge"


class CardPlacement(Enum):
    """Where a card is, which decides its buttons."""

    PAGE = auto()
    DOCK = auto()
    ENLARGED = auto()


class ViewBody(WidgetHost):
    """Shows the panel of `view`, or a message in its place while the panel would reveal a later step."""

    def __init__(self, view_manager: ViewManager, *, is_beside_tree: bool) -> None:
        super().__init__(self._get_content)
        self._view_manager = view_manager
        self._is_beside_tree = is_beside_tree
        self.view: View[Panel] | None = None
        self._hidden_answer_label = PlainTextLabel(muted=True)
        self._hidden_answer_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._hidden_answer_label.setParent(self)
        self._hidden_answer_label.hide()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setContentsMargins(SPACE_M - CARD_INSET, SPACE_XS, SPACE_M - CARD_INSET, SPACE_S - CARD_INSET)
        context = view_manager.context
        for signal in (
            context.selection.scores_hidden_changed,
            context.selection.attribute_changed,
            context.tree_controller.scene_updated,
        ):
            signal.connect(self.adopt_widget)

    def set_view(self, view: View[Panel] | None) -> None:
        """Show `view`, or nothing if it is None."""
        self.view = view
        self.adopt_widget()

    def create_menu(self, *, has_layout_actions: bool = False) -> QMenu:
        """Return a menu that copies and exports the view. With `has_layout_actions`, it also enlarges and docks it."""
        menu = QMenu(self)
        menu.aboutToShow.connect(partial(self._populate_menu, menu, has_layout_actions=has_layout_actions))
        return menu

    def _get_withheld_message(self, panel: Panel) -> str:
        return panel.get_withheld_message(is_beside_tree=self._is_beside_tree)

    def _get_content(self) -> QWidget | None:
        if self.view is None:
            return None
        panel = self._view_manager.get_panel(self.view)
        message = self._get_withheld_message(panel)
        self._hidden_answer_label.setText(message)
        return self._hidden_answer_label if message else panel

    def _populate_menu(self, menu: QMenu, *, has_layout_actions: bool) -> None:
        menu.clear()
        view = self.view
        if view is None:
            return
        view_manager = self._view_manager
        exporter = view_manager.context.exporter
        panel = view_manager.get_panel(view)
        if has_layout_actions:
            menu.addAction(_ENLARGE_TEXT, partial(view_manager.enlarge_view, view))
            menu.addAction(_DOCK_TEXT, partial(view_manager.dock_view, view))
            menu.addSeparator()
        export_figure = partial(exporter.export_figure, panel.create_export_factory, f"view:{view.id}", view.title)
        figure_actions = [
            menu.addAction("Copy as a &picture", partial(exporter.copy_figure, panel.create_export_factory))
        ]
        figure_actions += [menu.addAction(copy_action.text, copy_action.run) for copy_action in panel.copy_actions]
        figure_actions.append(menu.addAction("&Export…", export_figure))
        for action in figure_actions:
            action.setEnabled(panel.has_figure and not self._get_withheld_message(panel))


class ViewCard(Card):
    """A card with the title, the buttons and the panel of a view."""

    def __init__(self, view_manager: ViewManager, placement: CardPlacement, view: View[Panel] | None = None) -> None:
        body = ViewBody(view_manager, is_beside_tree=placement is CardPlacement.DOCK)
        if placement is CardPlacement.DOCK:
            dock_button = create_icon_button("x", "Undock", lambda: view_manager.dock_view(None))
        else:
            dock_button = create_icon_button("panel-right", _DOCK_TEXT, lambda: view_manager.dock_view(body.view))
        if placement is CardPlacement.ENLARGED:
            size_button = create_icon_button("minimize-2", "Restore", lambda: view_manager.enlarge_view(None))
        else:
            size_button = create_icon_button("maximize-2", _ENLARGE_TEXT, lambda: view_manager.enlarge_view(body.view))
        menu_button = attach_menu(create_icon_button("ellipsis", "Copy or export"), body.create_menu())
        buttons = [dock_button, size_button, menu_button]
        if placement is CardPlacement.DOCK:
            buttons = [size_button, menu_button, dock_button]
        header = CardHeader("", *buttons)
        super().__init__(wrap_layout(create_column_layout(body)), header)
        self.header = header
        self.body = body
        self.dock_button = dock_button
        self.size_button = size_button
        self.menu_button = menu_button
        self.header_controls: list[QWidget] = [*buttons]  # from left to right
        # With a focus proxy the card would be a tab stop that cannot be ordered, and Tab would skip or repeat controls.
        self.setFocusProxy(None)  # type: ignore[arg-type]
        self._entry_control: QWidget = buttons[0]
        self.set_view(view)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """Pass the focus to the first button, or to the current tab if the card has tabs."""
        self._entry_control.setFocus(event.reason())

    def set_view(self, view: View[Panel] | None) -> None:
        """Show `view`, or nothing if it is None."""
        self.body.set_view(view)
        if view:
            self.setAccessibleName(f"{view.title} card")
            self.header.title_label.setText(view.title)
            self.header.title_label.setToolTip(format_tooltip(view.description))
