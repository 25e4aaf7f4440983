"""The editor of an expression, which completes names and underlines a fault."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from PySide6.QtCore import QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QStandardItem, QStandardItemModel, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import (
    QCompleter,
    QListView,
    QPlainTextEdit,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTextEdit,
)

from dtviewer.data.column_names import fold_name
from dtviewer.data.expressions.functions import FUNCTIONS, format_signature
from dtviewer.data.expressions.tokens import CONSTANTS, KEYWORDS, MAX_CHARACTERS, NAME_PATTERN, NAME_QUOTE, quote_name
from dtviewer.gui.common.frame_model import ModelIndex
from dtviewer.gui.style.colours import get_window_colours
from dtviewer.gui.style.spacing import SPACE_M, SPACE_S

_VISIBLE_LINE_COUNT = 3
_POPUP_WIDTH_LINES = 28
_MAX_VISIBLE_COMPLETIONS = 8
_INSERTION_ROLE = Qt.ItemDataRole.UserRole
_DETAIL_ROLE = Qt.ItemDataRole.AccessibleDescriptionRole
_ENTER_KEYS = (Qt.Key.Key_Return, Qt.Key.Key_Enter)
# Text in quotes is matched too, so that what it contains is skipped.
_WORD_PATTERN = re.compile(rf"""`[^`]*`?|"[^"]*"?|'[^']*'?|[0-9][\w.]*|{NAME_PATTERN.pattern}\.?""")


class Completion(NamedTuple):
    """A row of the popup, which is searched by `name` and puts `insertion` in the editor."""

    name: str
    text: str
    detail: str
    insertion: str


class _CompletionDelegate(QStyledItemDelegate):
    """Adds a completion's muted detail at the right of its row."""

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        super().paint(painter, option, index)
        name_width = option.fontMetrics.horizontalAdvance(index.data())
        rectangle = option.rect.adjusted(name_width + 2 * SPACE_M, 0, -SPACE_S, 0)
        detail = option.fontMetrics.elidedText(index.data(_DETAIL_ROLE), Qt.TextElideMode.ElideRight, rectangle.width())
        painter.save()
        painter.setPen(QColor(get_window_colours().muted_text))
        painter.drawText(rectangle, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, detail)
        painter.restore()


class ExpressionEdit(QPlainTextEdit):
    """Edits `text`, and completes functions and the columns in `type_labels`, which has each one's type by name."""

    return_pressed = Signal()

    def __init__(self, text: str, type_labels: Mapping[str, str]) -> None:
        super().__init__(text)
        self._columns = [Completion(name, name, label, quote_name(name)) for name, label in type_labels.items()]
        self._functions = [
            Completion(name, format_signature(name), function.description, f"{name}()")
            for name, function in FUNCTIONS.items()
        ]
        self._replaced_text = ""  # before the cursor; a completion takes its place
        self.setAccessibleName("Expression")
        self.setTabChangesFocus(True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.moveCursor(QTextCursor.MoveOperation.End)
        self.completion_model = QStandardItemModel(self)
        self._completer = QCompleter(self.completion_model, self)
        self._completer.setWidget(self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setMaxVisibleItems(_MAX_VISIBLE_COMPLETIONS)
        self.popup = QListView(uniformItemSizes=True)
        self._completer.setPopup(self.popup)
        self.popup.setAccessibleName("Completions")
        self.popup.setItemDelegate(_CompletionDelegate(self.popup))
        self.textChanged.connect(lambda: self.setExtraSelections([]))
        self.popup.clicked.connect(self._insert_completion)

    def sizeHint(self) -> QSize:
        """Return the height of a few lines."""
        return QSize(super().sizeHint().width(), _VISIBLE_LINE_COUNT * self.fontMetrics().height() + SPACE_M)

    def minimumSizeHint(self) -> QSize:
        """Return the same as `sizeHint`."""
        return self.sizeHint()

    def show_columns(self) -> None:
        """List every column, for insertion at the cursor."""
        self._show_completions(self._columns, "")

    def show_functions(self) -> None:
        """List every function, for insertion at the cursor."""
        self._show_completions(self._functions, "")

    def underline_range(self, start: int, end: int) -> None:
        """Mark the characters from `start` up to `end` as a fault. The next edit clears the mark."""
        text = self.toPlainText()
        colours = get_window_colours()
        selection = QTextEdit.ExtraSelection()
        cursor = self.textCursor()
        cursor.setPosition(_count_code_units(text[:start]))
        cursor.setPosition(_count_code_units(text[:end]), QTextCursor.MoveMode.KeepAnchor)
        character_format = QTextCharFormat()
        character_format.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        character_format.setUnderlineColor(QColor(colours.error))
        character_format.setBackground(QColor(colours.error_fill))
        selection.cursor = cursor
        selection.format = character_format
        self.setExtraSelections([selection])

    def focusNextPrevChild(self, is_forward: bool) -> bool:  # noqa: FBT001
        """Keep the focus while completions are listed, so that Tab reaches `keyPressEvent`."""
        return not self.popup.isVisible() and super().focusNextPrevChild(is_forward)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Accept a completion with Enter or Tab, and otherwise list those for the word that is being typed."""
        key = event.key()
        if self.popup.isVisible() and key in (*_ENTER_KEYS, Qt.Key.Key_Tab):
            self._insert_completion(self.popup.currentIndex())
        elif self.popup.isVisible() and key == Qt.Key.Key_Escape:
            self.popup.hide()
        elif key in _ENTER_KEYS:
            self.return_pressed.emit()
        elif key == Qt.Key.Key_Space and event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._show_completions([*self._columns, *self._functions], "")
        else:
            super().keyPressEvent(event)
            if event.text():
                self._complete_word()
            elif key != Qt.Key.Key_Shift:
                self.popup.hide()

    def _complete_word(self) -> None:
        """List the names that contain the word before the cursor, unless it is complete."""
        cursor = self.textCursor()
        cursor.movePosition(QTextCursor.MoveOperation.Start, QTextCursor.MoveMode.KeepAnchor)
        text = cursor.selectedText()[:MAX_CHARACTERS]
        word = next((match[0] for match in _WORD_PATTERN.finditer(text) if match.end() == len(text)), "")
        is_open_name = word.count(NAME_QUOTE) == 1 and word.startswith(NAME_QUOTE)
        candidates = []
        if is_open_name:
            candidates = self._columns
        elif NAME_PATTERN.match(word) and word.lower() not in (*KEYWORDS, *CONSTANTS):
            candidates = [*self._columns, *self._functions]
        key = fold_name(word.removeprefix(NAME_QUOTE))
        matches = [completion for completion in candidates if key in fold_name(completion.name)]
        matches.sort(key=lambda completion: _rank_match(fold_name(completion.name), key))
        is_complete = any(completion.insertion == word for completion in matches)
        self._show_completions([] if is_complete else matches, word)

    def _show_completions(self, completions: Sequence[Completion], replaced_text: str) -> None:
        self._replaced_text = replaced_text
        self.completion_model.clear()
        for completion in completions:
            item = QStandardItem(completion.text)
            item.setData(completion.detail, _DETAIL_ROLE)
            item.setData(completion.insertion, _INSERTION_ROLE)
            self.completion_model.appendRow(item)
        if not completions:
            self.popup.hide()
            return
        self.setFocus()
        rectangle = self.cursorRect()
        rectangle.setWidth(min(self.width(), _POPUP_WIDTH_LINES * self.fontMetrics().height()))
        rectangle.moveLeft(min(rectangle.left(), self.width() - rectangle.width()))
        self._completer.complete(rectangle.adjusted(0, 0, 0, SPACE_S))
        self.popup.setCurrentIndex(self._completer.completionModel().index(0, 0))

    def _insert_completion(self, index: QModelIndex) -> None:
        """Replace the word before the cursor, and leave the cursor inside a function's parentheses."""
        insertion = index.data(_INSERTION_ROLE)
        self.popup.hide()
        if not insertion:
            return
        cursor = self.textCursor()
        if self._replaced_text:
            start = cursor.position() - _count_code_units(self._replaced_text)
            cursor.setPosition(start, QTextCursor.MoveMode.KeepAnchor)
        cursor.insertText(insertion)
        if insertion.endswith("()"):
            cursor.movePosition(QTextCursor.MoveOperation.PreviousCharacter)
        self.setTextCursor(cursor)


def _rank_match(name: str, key: str) -> tuple[bool, bool]:
    """Return a sort key that puts the names that start with `key` first, and then those with a word that does."""
    return not name.startswith(key), f" {key}" not in name


def _count_code_units(text: str) -> int:
    """Return the length of `text` in UTF-16, in which Qt counts positions."""
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2
