"""A container for a widget that appears in several parts of the window, of which only one is visible at a time."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from dtviewer.gui.common.widgets import create_column_layout


class WidgetHost(QWidget):
    """Takes the widget from `get_widget` whenever it is shown, so that the widget keeps its state as it moves.

    `get_widget` is not called until then, so it may create the widget. It returns None to leave the host empty.
    """

    def __init__(self, get_widget: Callable[[], QWidget | None]) -> None:
        super().__init__()
        self._get_widget = get_widget
        self._layout = create_column_layout()
        self.setLayout(self._layout)

    def adopt_widget(self) -> None:
        """Show the widget that `get_widget` now returns, or wait until the host is visible. Hide any other."""
        widget = self._get_widget() if self.isVisible() else None
        for index in range(self._layout.count()):
            item = self._layout.itemAt(index)
            other_widget = item.widget() if item else None
            if other_widget and other_widget is not widget:
                other_widget.hide()
        if widget:
            if self._layout.indexOf(widget) < 0:
                self._layout.addWidget(widget)
            widget.show()
            self._layout.activate()
            self.setFocusProxy(widget)

    def showEvent(self, event: QShowEvent) -> None:
        """Take the widget from its previous host."""
        self.adopt_widget()
