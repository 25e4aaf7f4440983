"""The structure of the menu bar. A command names its group, and this module says where each group appears."""

from dataclasses import dataclass
from enum import Enum, auto

SEPARATOR = None


class MenuGroup(Enum):
    """A run of adjacent menu items, which appear in order of registration."""

    OPEN = auto()
    SAMPLES = auto()
    SOURCE = auto()
    SAVE = auto()
    EXPORT = auto()
    QUIT = auto()
    HISTORY = auto()
    COPY = auto()
    PASTE = auto()
    JOBS = auto()
    COLUMNS = auto()
    ROWS = auto()
    FILTERS = auto()
    PRESENTATION = auto()
    ZOOM = auto()
    NAVIGATION = auto()
    ANNOTATIONS = auto()
    DIRECTION = auto()
    CARD_STYLE = auto()
    NODE_DETAILS = auto()
    COLOURS = auto()
    APPEARANCE = auto()
    TEXT_SIZES = auto()
    TEXT_SIZE_STEPS = auto()
    DECIMALS = auto()
    GAIN_NOTATION = auto()
    COUNT_NOTATION = auto()
    ANIMATION = auto()
    LAYOUT = auto()
    TABLE_POSITION = auto()
    PAGES = auto()
    VIEWS = auto()
    PANE_FOCUS = auto()
    SETTINGS = auto()
    NODE_EDITS = auto()
    TREE_EDITS = auto()
    COMPARISON = auto()
    COURSE = auto()
    STEPS = auto()
    LECTURES = auto()
    PRACTICE = auto()
    SEARCH = auto()
    MANUAL = auto()
    GLOSSARY = auto()
    ABOUT = auto()


@dataclass(frozen=True)
class Menu:
    """A menu or a submenu. Each of `items` is a group, a submenu or `SEPARATOR`."""

    title: str
    items: "tuple[MenuGroup | Menu | None, ...]"


MENU_BAR = (
    Menu(
        "&File",
        (
            MenuGroup.OPEN,
            Menu("Open sa&mple", (MenuGroup.SAMPLES,)),
            SEPARATOR,
            MenuGroup.SOURCE,
            SEPARATOR,
            MenuGroup.SAVE,
            SEPARATOR,
            MenuGroup.EXPORT,
            SEPARATOR,
            MenuGroup.QUIT,
        ),
    ),
    Menu("&Edit", (MenuGroup.HISTORY, SEPARATOR, MenuGroup.COPY, MenuGroup.PASTE, SEPARATOR, MenuGroup.JOBS)),
    Menu("&Data", (MenuGroup.COLUMNS, SEPARATOR, MenuGroup.ROWS, SEPARATOR, MenuGroup.FILTERS)),
    Menu(
        "&View",
        (
            Menu("&Go to", (MenuGroup.PAGES, SEPARATOR, MenuGroup.VIEWS, SEPARATOR, MenuGroup.PANE_FOCUS)),
            MenuGroup.PRESENTATION,
            SEPARATOR,
            MenuGroup.ZOOM,
            Menu("&Fold and find", (MenuGroup.NAVIGATION,)),
            SEPARATOR,
            MenuGroup.ANNOTATIONS,
            Menu("&Direction", (MenuGroup.DIRECTION,)),
            Menu("Nod&e style", (MenuGroup.CARD_STYLE,)),
            Menu("&Nodes show", (MenuGroup.NODE_DETAILS,)),
            MenuGroup.COLOURS,
            SEPARATOR,
            Menu("&Appearance", (MenuGroup.APPEARANCE,)),
            Menu("Text si&ze", (MenuGroup.TEXT_SIZES, SEPARATOR, MenuGroup.TEXT_SIZE_STEPS)),
            Menu("Deci&mals", (MenuGroup.DECIMALS,)),
            Menu("&Lecture notation", (MenuGroup.GAIN_NOTATION, SEPARATOR, MenuGroup.COUNT_NOTATION)),
            MenuGroup.ANIMATION,
            Menu("Layo&ut", (MenuGroup.TABLE_POSITION, SEPARATOR, MenuGroup.LAYOUT)),
        ),
    ),
    Menu(
        "&Tree",
        (
            MenuGroup.SETTINGS,
            SEPARATOR,
            MenuGroup.NODE_EDITS,
            SEPARATOR,
            MenuGroup.TREE_EDITS,
            SEPARATOR,
            MenuGroup.COMPARISON,
        ),
    ),
    Menu(
        "Te&ach",
        (
            MenuGroup.COURSE,
            SEPARATOR,
            MenuGroup.STEPS,
            SEPARATOR,
            MenuGroup.LECTURES,
            SEPARATOR,
            MenuGroup.PRACTICE,
        ),
    ),
    Menu("&Help", (MenuGroup.SEARCH, SEPARATOR, MenuGroup.MANUAL, MenuGroup.GLOSSARY, MenuGroup.ABOUT)),
)
