"""Work that runs only while a widget that shows its result is visible."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QWidget


class DeferredUpdate(QObject):
    """Calls `update` on request if an observer is visible, and otherwise when one is next shown."""

    def __init__(self, update: Callable[[], object], parent: QObject) -> None:
        super().__init__(parent)
        self._update = update
        self._observers: list[QWidget] = []
        self.is_pending = False

    def add_observer(self, widget: QWidget) -> None:
        """Register `widget` as one that shows the result. It must live as long as this object."""
        self._observers.append(widget)
        widget.installEventFilter(self)

    def request(self) -> None:
        """Run the update now, or leave it pending if every observer is hidden."""
        self.is_pending = not any(observer.isVisible() for observer in self._observers)
        if not self.is_pending:
            self._update()

    def cancel(self) -> None:
        """Drop a pending update."""
        self.is_pending = False

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Run a pending update when an observer is shown."""
        if event.type() == QEvent.Type.Show and self.is_pending:
            self.request()
        return False
