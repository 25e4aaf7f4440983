"""User preferences that persist between runs. Their stored keys and values are fixed here."""

from enum import Enum
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

from dtviewer.directories import get_state_directory
from dtviewer.errors import Error
from dtviewer.gui.common.export_options import ExportOptions, parse_export_options, serialize_export_options
from dtviewer.text.lecture_notation import DEFAULT_NOTATION, Notation

TEXT_SIZE_PERCENTAGES = (100, 115, 130, 150, 175, 200)
_DEFAULT_TEXT_SIZE_PERCENT = 100
_MAX_RECENT_FILES = 8
_MAX_INTEGER_DIGITS = 8

_APPEARANCE_KEY = "appearance"
_TEXT_SIZE_KEY = "text size"
_DECIMALS_KEY = "decimals"
_GAIN_NOTATION_KEY = "notation/gain"
_COUNT_NOTATION_KEY = "notation/counts"
_ANIMATION_KEY = "motion"
_GEOMETRY_KEY = "geometry"
_RECENT_FILES_KEY = "recent"
_LAST_DIRECTORY_KEY = "folder"
_EXPORT_OPTIONS_KEY = "export"
_TABLE_POSITION_KEY = "layout/table position"


class Appearance(Enum):
    """The colour scheme. Each value is stored."""

    SYSTEM = "system"
    LIGHT = "light"
    DARK = "dark"


class TablePosition(Enum):
    """Where the Tree page shows the table. Each value is stored."""

    AUTOMATIC = "automatic"
    BESIDE = "beside"
    BELOW = "below"


class PaneId(Enum):
    """A resizable pane of the Tree page. Each value is part of a stored key."""

    TABLE = "table"
    INSPECTOR = "inspector"
    SCORES = "scores"
    DOCK = "dock"


class Preferences:
    """Typed access to preferences.ini, in the state directory. A missing or invalid value reads as the default."""

    def __init__(self) -> None:
        self._settings = QSettings(str(get_state_directory() / "preferences.ini"), QSettings.Format.IniFormat)

    @property
    def appearance(self) -> Appearance:
        """The colour scheme."""
        try:
            return Appearance(self._read_string(_APPEARANCE_KEY))
        except ValueError:
            return Appearance.SYSTEM

    @appearance.setter
    def appearance(self, appearance: Appearance) -> None:
        self._settings.setValue(_APPEARANCE_KEY, appearance.value)

    @property
    def text_size(self) -> int:
        """The text size in percent: one of `TEXT_SIZE_PERCENTAGES`."""
        percent = self._read_integer(_TEXT_SIZE_KEY)
        if percent is None or percent not in TEXT_SIZE_PERCENTAGES:
            return _DEFAULT_TEXT_SIZE_PERCENT
        return percent

    @text_size.setter
    def text_size(self, percent: int) -> None:
        self._settings.setValue(_TEXT_SIZE_KEY, str(percent))

    @property
    def decimals(self) -> int | None:
        """The number of decimal places of scores, or None if the user has not chosen one."""
        return self._read_integer(_DECIMALS_KEY)

    @decimals.setter
    def decimals(self, decimals: int) -> None:
        self._settings.setValue(_DECIMALS_KEY, str(decimals))

    @property
    def notation(self) -> Notation:
        """The notation of gains and class counts."""
        try:
            return Notation(gain=self._read_string(_GAIN_NOTATION_KEY), counts=self._read_string(_COUNT_NOTATION_KEY))
        except Error:
            return DEFAULT_NOTATION

    @notation.setter
    def notation(self, notation: Notation) -> None:
        self._settings.setValue(_GAIN_NOTATION_KEY, notation.gain)
        self._settings.setValue(_COUNT_NOTATION_KEY, notation.counts)

    @property
    def is_animation_enabled(self) -> bool:
        """Whether the canvas animates changes."""
        return self._read_string(_ANIMATION_KEY) != "off"

    @is_animation_enabled.setter
    def is_animation_enabled(self, is_enabled: bool) -> None:
        stored_text = "on" if is_enabled else "off"
        self._settings.setValue(_ANIMATION_KEY, stored_text)

    @property
    def window_geometry(self) -> QByteArray:
        """The window's saved geometry, which is empty if there is none."""
        geometry = self._settings.value(_GEOMETRY_KEY)
        return geometry if isinstance(geometry, QByteArray) else QByteArray()

    @window_geometry.setter
    def window_geometry(self, geometry: QByteArray) -> None:
        self._settings.setValue(_GEOMETRY_KEY, geometry)

    @property
    def last_directory(self) -> Path:
        """The last directory used, or the home directory if there is none."""
        return Path(self._read_string(_LAST_DIRECTORY_KEY) or Path.home())

    @last_directory.setter
    def last_directory(self, directory: Path) -> None:
        self._settings.setValue(_LAST_DIRECTORY_KEY, str(directory))

    @property
    def export_options(self) -> ExportOptions:
        """The options of the last export, in this run or an earlier one, with the current `notation`."""
        options = parse_export_options(self._read_string(_EXPORT_OPTIONS_KEY))
        return options._replace(setup=options.setup.with_notation(self.notation))

    @export_options.setter
    def export_options(self, options: ExportOptions) -> None:
        self._settings.setValue(_EXPORT_OPTIONS_KEY, serialize_export_options(options))

    @property
    def recent_files(self) -> list[Path]:
        """The recently used files, newest first."""
        return [Path(line) for line in self._read_string(_RECENT_FILES_KEY).split("\n") if line]

    def add_recent_file(self, path: Path) -> None:
        """Put `path` first in `recent_files`, dropping the oldest if the list is full."""
        unique_paths = list(dict.fromkeys([path.absolute(), *self.recent_files]))
        self._settings.setValue(_RECENT_FILES_KEY, "\n".join(map(str, unique_paths[:_MAX_RECENT_FILES])))

    @property
    def table_position(self) -> TablePosition:
        """Where the Tree page shows the table."""
        try:
            return TablePosition(self._read_string(_TABLE_POSITION_KEY))
        except ValueError:
            return TablePosition.AUTOMATIC

    @table_position.setter
    def table_position(self, position: TablePosition) -> None:
        self._settings.setValue(_TABLE_POSITION_KEY, position.value)

    def get_pane_size(self, pane_id: PaneId, *, is_table_beside_tree: bool) -> int | None:
        """Return a pane's size in thousandths of its splitter's length, or None if the user has not resized it."""
        return self._read_integer(_get_pane_key(pane_id, is_table_beside_tree=is_table_beside_tree))

    def set_pane_size(self, pane_id: PaneId, size: int | None, *, is_table_beside_tree: bool) -> None:
        """Store a pane's `size` in thousandths of its splitter's length. None clears it."""
        key = _get_pane_key(pane_id, is_table_beside_tree=is_table_beside_tree)
        stored_text = "" if size is None else str(size)
        self._settings.setValue(key, stored_text)

    def _read_string(self, key: str) -> str:
        return str(self._settings.value(key, "", str))

    def _read_integer(self, key: str) -> int | None:
        """Return the non-negative integer under `key`, or None if it is missing, invalid or too long."""
        text = self._read_string(key)
        return int(text) if text.isdecimal() and len(text) <= _MAX_INTEGER_DIGITS else None


def _get_pane_key(pane_id: PaneId, *, is_table_beside_tree: bool) -> str:
    """Return the key of a pane's size, which each of the two layouts has separately."""
    layout_name = "beside" if is_table_beside_tree else "below"
    return f"layout/{layout_name}-{pane_id.value}"
