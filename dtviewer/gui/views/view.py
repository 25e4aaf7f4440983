"""The window's pages, and the declaration of a view, from which cards, the dock, Copy and Export are built."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Generic, TypeVar

from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.views.panel import Panel, PanelContext
from dtviewer.model.fitted_model import FittedModel

PanelT_co = TypeVar("PanelT_co", bound=Panel, covariant=True)


class Page(Enum):
    """A page of the window. Each value is a stable id, and the order is that of the page buttons."""

    TREE = "tree"
    DATA = "data"
    RULES = "rules"
    EVALUATE = "evaluate"
    EXPLAIN = "explain"
    COMPARE = "compare"
    PLAYGROUND = "playground"


@dataclass(frozen=True, kw_only=True, eq=False)
class View(Generic[PanelT_co]):
    """One view of the fitted model.

    Attributes:
        id: The stable name.
        title: The text of its card or tab.
        description: The tooltip of its title.
        page: The page that lists it. The Tree page lists its views as tabs under the gain panel.
        create_panel: Creates its widget, given the context and `title`. It is called when the view is first needed.
        is_applicable: Returns whether the view is listed for a model that satisfies `requirement`.
        requirement: What it needs, without which it is not listed.
    """

    id: str
    title: str
    description: str
    page: Page
    create_panel: Callable[[PanelContext, str], PanelT_co]
    is_applicable: Callable[[FittedModel], bool] = lambda _: True
    requirement: Requirement = Requirement.TARGET


def has_positive_class(fitted_model: FittedModel) -> bool:
    """Return whether `fitted_model` has a positive class, which every view of a ranking needs."""
    return fitted_model.positive_class is not None
