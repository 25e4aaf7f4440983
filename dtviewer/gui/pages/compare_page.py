"""The Compare page: a tree against ensembles, and the current model beside a pinned one."""

from functools import partial

import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QSplitter, QStackedLayout, QWidget

from dtviewer.gui.actions.clipboard import format_table_for_clipboard
from dtviewer.gui.common.buttons import Button, attach_menu, create_button, create_icon_button
from dtviewer.gui.common.card import Card, CardHeader, EmptyState
from dtviewer.gui.common.deferred_update import DeferredUpdate
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widget_host import WidgetHost
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    clear_layout,
    create_column_layout,
    create_row_layout,
    wrap_layout,
)
from dtviewer.gui.pages.compared_trees import TEXT_MARGIN, ComparedTrees
from dtviewer.gui.pages.comparison_table import ComparisonTable, TableCell
from dtviewer.gui.pages.comparison_variants import list_variants
from dtviewer.gui.pages.page_widget import PageWidget
from dtviewer.gui.state.comparison_state import ComparisonState
from dtviewer.gui.style.spacing import CARD_GAP, SPACE_M, SPACE_XL, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.panels.ensemble_comparison import ENSEMBLE_COMPARISON_VIEW, START_TEXT
from dtviewer.gui.views.requirement_state import RequirementState
from dtviewer.gui.views.view_card import CardPlacement, ViewCard
from dtviewer.gui.views.view_manager import ViewManager
from dtviewer.text.model_comparison import ModelComparison
from dtviewer.text.model_scores import ScoreRow

_MIN_SCORES_WIDTH_FRACTION = 0.6
_MAX_SCORES_WIDTH_FRACTION = 0.7
_MAX_TABLES_HEIGHT_FRACTION = 0.48
_TABLE_MARGIN = TEXT_MARGIN - SPACE_XS  # a cell has its own padding
# The text, the icon and the description of each button, by command id.
_COMMAND_BUTTONS = {
    "swap pinned": ("Swap", "arrow-left-right", "Make the pinned model current, and pin this one"),
    "restore pinned": ("Revert", "history", "Go back to the pinned model's settings and data"),
    "pin current": ("Pin current", "pin", "Pin the current model instead"),
}
_PIN_MESSAGE = "See the current model beside another."
_SAME_SETTINGS_MESSAGE = (
    "The two models are the same so far. Change a setting in the toolbar, or prune the current tree."
)


class ComparePage(PageWidget):
    """Has two sections: the ensembles' scores, and below them the comparison with a pinned model.

    One section fills the page, and the other is a single row. The pinned one fills it while a model is pinned.
    """

    def __init__(
        self, view_manager: ViewManager, comparison_state: ComparisonState, compared_trees: ComparedTrees
    ) -> None:
        super().__init__()
        context = view_manager.context
        self._view_manager = view_manager
        self._ensemble_panel = view_manager.get_panel(ENSEMBLE_COMPARISON_VIEW)
        self._session = context.session
        self._exporter = context.exporter
        self._commands = context.services.commands
        self._comparison_state = comparison_state
        self.buttons: dict[str, Button] = {}  # by command id
        self.variant_buttons: list[Button] = []
        self._scores_card = self._create_scores_card()
        self._settings_card = self._create_settings_card()
        self._trees_card = Card(WidgetHost(lambda: compared_trees))
        self._tables_layout = create_row_layout(self._scores_card, self._settings_card, spacing=CARD_GAP)
        self._splitter = QSplitter(Qt.Orientation.Vertical, handleWidth=CARD_GAP, childrenCollapsible=False)
        self._splitter.addWidget(wrap_layout(self._tables_layout))
        self._splitter.addWidget(self._trees_card)
        self._splitter.setFocusProxy(compared_trees)
        self._is_split_by_user = False
        self._splitter.splitterMoved.connect(self._record_splitter_move)
        self.ensemble_card = ViewCard(view_manager, CardPlacement.PAGE, ENSEMBLE_COMPARISON_VIEW)
        self._ensemble_row = self._create_ensemble_row()
        self._pin_row = self._create_pin_row()
        self._unpinned_content = wrap_layout(
            create_column_layout(self.ensemble_card, self._pin_row, stretch_item=self.ensemble_card, spacing=CARD_GAP)
        )
        self._status_card = self._create_status_card()
        self.requirement_state = RequirementState(
            context.services, context.session, "columns-2", "compare this model with others"
        )
        self._requirement_card = Card(self.requirement_state)
        self._stack = QStackedLayout()
        self.setLayout(
            create_column_layout(self._ensemble_row, self._stack, stretch_item=self._stack, spacing=CARD_GAP)
        )
        for widget in (self._unpinned_content, self._status_card, self._requirement_card, self._splitter):
            self._stack.addWidget(widget)

        comparison_state.add_observer(self)
        self._ensemble_panel.state.changed.connect(self._update_ensemble_row)
        self._page_update = DeferredUpdate(self._refresh, self)
        self._page_update.add_observer(self)
        comparison_state.changed.connect(self._page_update.request)
        self._session.availability_changed.connect(self._page_update.request)
        self._page_update.request()

    def list_panes(self) -> list[QWidget]:
        """Return the visible cards."""
        cards = [self.ensemble_card, self._pin_row, self._ensemble_row]
        cards += [self._scores_card, self._settings_card, self._trees_card, self._status_card, self._requirement_card]
        return [card for card in cards if card.isVisible()]

    def copy_score_table(self) -> None:
        """Copy the scores as a table."""
        texts = [[cell.text for cell in row] for row in self.score_table.rows]
        frame = pd.DataFrame(texts, columns=list(self.score_table.headings))
        self._exporter.copy_table(partial(format_table_for_clipboard, frame, 0), "the scores")

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Divide the new size among the cards."""
        self._fit_tables()

    def showEvent(self, event: QShowEvent) -> None:
        """Divide the size, which may have changed while the page was hidden."""
        self._fit_tables()

    def _create_scores_card(self) -> Card:
        self.score_table = ComparisonTable("Model scores")
        self.conclusion_label = PlainTextLabel()
        self.conclusion_label.setContentsMargins(SPACE_XS, SPACE_XS, 0, 0)
        self.menu = QMenu(self)
        self.menu.addAction("Copy as a &picture", self._commands.actions["copy"].trigger)
        self.menu.addAction("Copy the &scores as a table", self.copy_score_table)
        self.menu.addAction("&Export…", self._commands.actions["export"].trigger)
        header = CardHeader("Scores", attach_menu(create_icon_button("ellipsis", "Copy or export"), self.menu))
        self._scores_header = header
        return _create_table_card(header, self.score_table, self.conclusion_label)

    def _create_settings_card(self) -> Card:
        self.settings_table = ComparisonTable("Settings that differ")
        self.settings_table.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._same_settings_label = PlainTextLabel(_SAME_SETTINGS_MESSAGE, muted=True)
        self._same_settings_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._same_settings_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._same_settings_label.setContentsMargins(SPACE_XL, 0, SPACE_XL, 0)
        for command_id, (text, icon_name, description) in _COMMAND_BUTTONS.items():
            self.buttons[command_id] = create_button(text, icon_name=icon_name)
            self.buttons[command_id].bind_action(self._commands.actions[command_id], description)
        self.buttons["pin"] = self._create_unpin_button(ButtonVariant.FLAT)
        self._actions_row = wrap_layout(create_row_layout(*self.buttons.values(), None, spacing=0))
        self._actions_row.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._settings_header = CardHeader("Settings that differ")
        content = wrap_layout(create_column_layout(self.settings_table, self._same_settings_label))
        card = _create_table_card(self._settings_header, content, self._actions_row)
        card.setFocusProxy(self.buttons["pin"])
        return card

    def _create_unpin_button(self, variant: ButtonVariant) -> Button:
        unpin_model = self._comparison_state.unpin_model
        return create_button("Unpin", unpin_model, "Discard the pinned model", icon_name="pin-off", variant=variant)

    def _create_pin_row(self) -> Card:
        """Return the pinned section as it is while nothing is pinned."""
        pin_current_model = self._commands.actions["pin"].trigger
        self.pin_button = create_button(
            "Pin the current model", pin_current_model, icon_name="pin", variant=ButtonVariant.OUTLINE
        )
        self._variants_layout = create_row_layout(spacing=0)
        header = CardHeader("Pinned model", wrap_layout(self._variants_layout), self.pin_button)
        header.subtitle_label.setText(_PIN_MESSAGE)
        return _create_row_card(header, self.pin_button)

    def _create_ensemble_row(self) -> Card:
        """Return the ensembles' section as it is while a model is pinned."""
        self.ensemble_button = create_button(START_TEXT, self._show_ensembles, variant=ButtonVariant.OUTLINE)
        header = CardHeader(ENSEMBLE_COMPARISON_VIEW.title, self.ensemble_button)
        self.ensemble_status_label = header.subtitle_label
        return _create_row_card(header, self.ensemble_button)

    def _update_ensemble_row(self) -> None:
        state = self._ensemble_panel.state
        text = "Show scores" if state.comparison or state.is_running else START_TEXT
        self.ensemble_button.setText(text)
        self.ensemble_button.setAccessibleName(text)
        self.ensemble_status_label.setText(self._ensemble_panel.format_status())

    def _show_ensembles(self) -> None:
        """Enlarge the ensembles' scores, and start scoring them if there are none."""
        state = self._ensemble_panel.state
        if state.comparison is None:
            state.start_comparison()
        self._view_manager.enlarge_view(ENSEMBLE_COMPARISON_VIEW)

    def _create_status_card(self) -> Card:
        """Return the card that stands in for a comparison that is pending or has failed."""
        self.retry_button = create_button("Try again", self._session.start_fit, variant=ButtonVariant.OUTLINE)
        unpin_button = self._create_unpin_button(ButtonVariant.OUTLINE)
        self.status = EmptyState("columns-2", "", "", self.retry_button, unpin_button)
        card = Card(self.status)
        card.setFocusProxy(unpin_button)
        return card

    def _refresh(self) -> None:
        comparison_state = self._comparison_state
        widget: QWidget
        is_pinned = self._session.document.pinned is not None
        can_grow = self._session.satisfies(ENSEMBLE_COMPARISON_VIEW.requirement)
        # A model that is being regrown is pending, and lacks nothing.
        is_imported = self._session.document.config.imported_model is not None
        if is_imported and not (is_pinned and self._session.satisfies(Requirement.TARGET)):
            widget = self._requirement_card
        elif not is_pinned:
            self._show_variants()
            widget = self._unpinned_content
        elif comparison_state.comparison is None:
            error_message = comparison_state.error_message
            self.status.title_label.setText("There is no comparison" if error_message else "Comparing…")
            self.status.message_label.setText(error_message)
            self.retry_button.setVisible(bool(error_message))
            widget = self._status_card
        else:
            self._show_comparison(comparison_state.comparison, is_stale=comparison_state.is_stale)
            widget = self._splitter
        self._update_ensemble_row()
        self._ensemble_row.setVisible(can_grow and widget is not self._unpinned_content)
        if widget is not self._stack.currentWidget():
            self._switch_to(widget)
        self._fit_tables()

    def _switch_to(self, widget: QWidget) -> None:
        """Show `widget`. The page keeps any focus, which must not pass to a button that Space would press."""
        focus_widget = self.window().focusWidget()
        has_focus = focus_widget is not None and self.isAncestorOf(focus_widget)
        self.setFocusProxy(None)  # type: ignore[arg-type]
        if has_focus:
            self.setFocus()
        self._stack.setCurrentWidget(widget)
        if widget is self._splitter:
            self.setFocusProxy(widget)
        if has_focus:
            self.setFocus()

    def _show_variants(self) -> None:
        fitted_model = self._session.fitted_model
        variants = list_variants(fitted_model) if fitted_model and not fitted_model.model_import else []
        clear_layout(self._variants_layout)
        self.variant_buttons = []
        for variant in variants:
            pin_variant = partial(self._comparison_state.pin_variant, **variant.settings)
            tooltip = "Pin this variant. The current model stays as it is."
            button = create_button(f"Pin {variant.title}", pin_variant, tooltip)
            self._variants_layout.addWidget(button)
            self.variant_buttons.append(button)
        self.pin_button.setEnabled(fitted_model is not None)

    def _show_comparison(self, comparison: ModelComparison, *, is_stale: bool) -> None:
        """Fill both tables from `comparison`, in grey if it `is_stale`."""
        has_difference = any(row.difference for row in comparison.score_rows)
        headings = ["Metric", *(compared_model.label for compared_model in comparison.models)]
        if has_difference:
            headings.append("Difference")
        score_rows = [_create_score_cells(row)[: len(headings)] for row in comparison.score_rows]
        setting_rows = [
            [TableCell(difference.title, "muted_text"), *map(TableCell, difference.values)]
            for difference in comparison.differences
        ]
        if is_stale:
            score_rows = [[cell._replace(colour_role="disabled_text") for cell in row] for row in score_rows]
        self.score_table.show_rows(headings, score_rows)
        roles = [compared_model.role.capitalize() for compared_model in comparison.models]
        self.settings_table.show_rows(["Setting", *roles], setting_rows)
        self.settings_table.setVisible(bool(setting_rows))
        self._same_settings_label.setVisible(not setting_rows)
        self._scores_header.subtitle_label.setText(comparison.validation_method)
        self.conclusion_label.setText(comparison.conclusion)
        self.conclusion_label.setEnabled(not is_stale)

    def _record_splitter_move(self) -> None:
        self._is_split_by_user = True

    def _fit_tables(self) -> None:
        """Give the scores the width and height that they need, and drop the buttons' texts if they do not fit."""
        self._settings_header.setMinimumHeight(self._scores_header.sizeHint().height())  # which has a button
        total_width = self.width() - CARD_GAP
        scores_width = max(self.score_table.required_width + 2 * SPACE_M, _MIN_SCORES_WIDTH_FRACTION * total_width)
        scores_width = round(min(scores_width, _MAX_SCORES_WIDTH_FRACTION * total_width))
        settings_width = total_width - scores_width
        self._tables_layout.setStretch(0, scores_width)
        self._tables_layout.setStretch(1, settings_width)
        for button in self.buttons.values():
            button.set_text_visible(is_visible=True)
        buttons_width = sum(button.sizeHint().width() for button in self.buttons.values())
        if buttons_width > settings_width - 2 * SPACE_M:
            for button in self.buttons.values():
                button.set_text_visible(is_visible=False)
        if not self._is_split_by_user:
            total_height = self.height() - self._ensemble_row.sizeHint().height() - CARD_GAP
            preferred_height = self._scores_card.heightForWidth(scores_width)
            height = min(preferred_height, round(_MAX_TABLES_HEIGHT_FRACTION * total_height))
            self._splitter.setSizes([height, total_height - height - CARD_GAP])


def _create_row_card(header: CardHeader, button: Button) -> Card:
    """Return a card that is only `header`, and that gives the focus to `button`."""
    header.setContentsMargins(0, 0, 0, SPACE_XS)
    header.controls_layout.setSpacing(SPACE_XS)
    card = Card(header)
    card.setFocusProxy(button)
    card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
    return card


def _create_table_card(header: QWidget, table: QWidget, footer: QWidget) -> Card:
    layout = create_column_layout(table, footer, stretch_item=table)
    layout.setContentsMargins(_TABLE_MARGIN, 0, _TABLE_MARGIN, _TABLE_MARGIN)
    card = Card(wrap_layout(layout), header)
    card.setFocusProxy(table)
    card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    return card


def _create_score_cells(row: ScoreRow) -> list[TableCell]:
    """Return the title, each model's figure and the difference, which is marked if it is significant."""
    cells = [TableCell(row.title, "muted_text")]
    cells += [TableCell(cell.text, "accent" if cell.is_better else "text", row.is_primary) for cell in row.cells]
    if row.cells[-1].is_better:
        return [*cells, TableCell(f"{row.difference}, better", "accent", is_bold=True)]
    if row.cells[0].is_better:
        return [*cells, TableCell(f"{row.difference}, worse", is_bold=True)]
    return [*cells, TableCell(row.difference, "muted_text")]
