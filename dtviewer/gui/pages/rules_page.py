"""The Rules page."""

from dtviewer.gui.pages.card_page import CardPage
from dtviewer.gui.views.view import Page
from dtviewer.gui.views.view_manager import ViewManager


class RulesPage(CardPage):
    """The cards of the Rules page."""

    def __init__(self, view_manager: ViewManager) -> None:
        super().__init__(view_manager, Page.RULES)
