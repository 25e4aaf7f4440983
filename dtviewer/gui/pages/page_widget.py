"""The base class of the pages."""

from PySide6.QtWidgets import QWidget


class PageWidget(QWidget):
    """A page. It is created when it is first shown, and it must start no job while it is hidden."""

    @property
    def side_width(self) -> int:
        """The width of the card along the right edge, which the settings form covers exactly; 0 if there is none."""
        return 0

    def list_panes(self) -> list[QWidget]:
        """Return the visible panes, in the order in which F6 visits them."""
        raise NotImplementedError
