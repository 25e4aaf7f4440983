"""Full-screen presentation mode: the tree, its rows and a side panel, controlled by keys or a presentation remote."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QFont, QKeyEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QSlider, QWidget

from dtviewer.formatting import capitalize_first_letter
from dtviewer.gui.canvas.canvas import Canvas
from dtviewer.gui.canvas.step_bar import format_step_caption
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widget_host import WidgetHost
from dtviewer.gui.common.widgets import (
    PlainTextLabel,
    create_column_layout,
    create_row_layout,
    wrap_layout,
)
from dtviewer.gui.layout.presentation_hints import KeyHint, KeyHints
from dtviewer.gui.layout.presentation_side_panel import RowsPanel, SidePanel, SidePanelContent
from dtviewer.gui.pages.compared_trees import TEXT_MARGIN, ComparedTrees
from dtviewer.gui.style.spacing import SPACE_L, SPACE_S, SPACE_XS
from dtviewer.gui.style.typography import REFERENCE_FONT_PIXELS
from dtviewer.gui.views.view import Page
from dtviewer.gui.views.view_manager import ViewManager
from dtviewer.scene.pages.page_setup import PAGE_SIZES
from dtviewer.teaching.live.reveal_content import format_revealed_scores
from dtviewer.teaching.live.reveal_steps import QUESTION_STEP
from dtviewer.text.diagnostics.slide_text import build_slide_text
from dtviewer.text.round_text import describe_round, format_round_title
from dtviewer.text.split_reason import explain_split
from dtviewer.text.weight_text import format_node_weight

_Key = Qt.Key
_TREE_STRETCH = 11
_SIDE_PANEL_STRETCH = 10
# The widths of the tree, the rows and the side panel together. The tree's is constant, so that it stays still.
_WIDE_ROWS_STRETCHES = (31, 48, 21)
_NARROW_ROWS_STRETCHES = (31, 25, 44)
# What Tab shows in turn: whether the rows are visible, and the side panel.
_PANEL_CYCLE = (
    (False, SidePanelContent.NONE),
    (True, SidePanelContent.NONE),
    (False, SidePanelContent.SCORES),
    (False, SidePanelContent.DERIVATION),
    (True, SidePanelContent.DERIVATION),
)
_HEADING_FONT_SCALE = 1.6
_CAPTION_LINE_COUNT = 2
_POINTS_PER_INCH = 72
_SHIFTED_KEYS = (_Key.Key_Plus, _Key.Key_F5)  # a keyboard or a presentation remote may send these with Shift
_SliderAction = QSlider.SliderAction


class PresentationView(QWidget):
    """A slide-like page with a heading, a caption, the tree or the two compared trees, the rows and the side panel.

    `size_slider` is the one on the tree's canvas.
    """

    exit_requested = Signal()

    def __init__(
        self, view_manager: ViewManager, size_slider: QSlider, get_compared_trees: Callable[[], ComparedTrees]
    ) -> None:
        super().__init__()
        context = view_manager.context
        tree_controller = context.tree_controller
        self._view_manager = view_manager
        self._session = context.session
        self._selection = context.selection
        self._evaluation_state = context.evaluation_state
        self._tree_controller = tree_controller
        self._round_state = tree_controller.round_state
        self._size_slider = size_slider
        self._get_compared_trees = get_compared_trees
        self._compared_trees: ComparedTrees | None = None  # while they are presented
        self._shows_rows = False
        self._is_revealing = False  # the last value of the controller's that the panels followed
        self._are_panels_automatic = False  # they were opened for a reveal, and no key has changed them
        self.rows_panel = RowsPanel(context)
        self.side_panel = SidePanel(context, view_manager)
        self.heading = PlainTextLabel(bold=True)
        self.caption = PlainTextLabel(muted=True)
        self.caption.setAlignment(Qt.AlignmentFlag.AlignTop)
        for label in (self.heading, self.caption):
            label.setContentsMargins(TEXT_MARGIN, 0, TEXT_MARGIN, 0)
        self.key_hints = KeyHints()
        self._tree_host = WidgetHost(lambda: self._compared_trees or tree_controller.canvas)
        self._content_layout = create_row_layout(self._tree_host, self.rows_panel, self.side_panel, spacing=SPACE_L)
        for widget in (self._tree_host, self.rows_panel, self.side_panel):
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        page_layout = create_column_layout(
            self.heading, self.caption, self._content_layout, self.key_hints, stretch_item=self._content_layout
        )
        page_layout.setContentsMargins(SPACE_L, SPACE_L, SPACE_L, SPACE_S)
        self.page = wrap_layout(page_layout)
        banner_host = WidgetHost(lambda: context.services.banner)
        self.setLayout(create_column_layout(banner_host, self.page, stretch_item=self.page, spacing=0))
        self.setAccessibleName("Presentation")
        self.setProperty("presentation", "true")
        self.setBackgroundRole(QPalette.ColorRole.Base)
        self.setAutoFillBackground(True)
        self.setMinimumSize(1, 1)

        selection = self._selection
        for signal in (
            tree_controller.scene_updated,
            selection.scores_changed,
            selection.scores_hidden_changed,
            selection.decimals_changed,
            selection.notation_changed,
            self._evaluation_state.changed,
        ):
            signal.connect(self._update_labels)
        for signal in (selection.node_changed, selection.scores_hidden_changed):
            signal.connect(self._clear_attribute_request)
        for signal in (tree_controller.scene_updated, selection.scores_changed, selection.attribute_changed):
            signal.connect(self._arrange_panels)
        tree_controller.scene_updated.connect(self._follow_reveal)
        self._selection.add_scores_observer(self)
        self._session.changed.connect(self._update_trees)
        view_manager.page_changed.connect(self._follow_page)
        application = QApplication.instance()
        assert isinstance(application, QApplication), "there is no QApplication"
        application.focusChanged.connect(self._restore_focus, Qt.ConnectionType.QueuedConnection)
        for key_target in (self, tree_controller.canvas):
            key_target.installEventFilter(self)

    @property
    def is_comparing(self) -> bool:
        """Whether the two trees of the Compare page are the ones to present."""
        is_compare_page = self._view_manager.current_page is Page.COMPARE and not self._view_manager.enlarged_view
        return is_compare_page and self._session.document.pinned is not None

    @property
    def canvas(self) -> Canvas:
        """The canvas of the current tree."""
        return self._get_compared_trees().current_canvas if self.is_comparing else self._tree_controller.canvas

    def prepare_content(self, *, shows_chart: bool) -> None:
        """Set the side panel for a presentation that is about to start. It keeps what a key has put there."""
        if shows_chart:
            self._show_panels(SidePanelContent.CHART, shows_rows=False)
        elif self.is_comparing:
            self._show_panels(SidePanelContent.NONE, shows_rows=False)
        else:
            if self.side_panel.content is SidePanelContent.CHART:
                self._show_panels(SidePanelContent.NONE, shows_rows=self._shows_rows)
            self._is_revealing = False
            self._follow_reveal()
        self._select_trees(is_comparing=self.is_comparing)

    def toggle_side_panel(self, content: SidePanelContent) -> None:
        """Show `content` in the side panel, or hide the panel if it already shows `content`."""
        next_content = SidePanelContent.NONE if content is self.side_panel.content else content
        self._show_panels(next_content, shows_rows=self._shows_rows)

    def _toggle_rows(self) -> None:
        self._show_panels(self.side_panel.content, shows_rows=not self._shows_rows)

    def _show_panels(self, content: SidePanelContent, *, shows_rows: bool) -> None:
        """Show `content` in the side panel, and the rows between it and the tree if `shows_rows`."""
        self.side_panel.show_content(content)
        self._shows_rows = shows_rows
        self._are_panels_automatic = False
        self._arrange_panels()

    def _arrange_panels(self) -> None:
        """Share out the width. Beside the side panel, the rows have all their columns only for the opening question."""
        side_panel = self.side_panel
        is_question = self._selection.reveal_step == QUESTION_STEP
        needs_width = not (side_panel.shows_scores_table and is_question)
        # When the scores are compared in place of a calculation, the tree gets the rows' width to show its new split.
        is_comparing_scores = side_panel.content is SidePanelContent.DERIVATION and side_panel.shows_scores_table
        shows_rows = self._shows_rows and (is_question or not is_comparing_scores)
        has_both_panels = shows_rows and side_panel.content is not SidePanelContent.NONE
        self.rows_panel.set_narrow(is_narrow=has_both_panels and needs_width)
        self.rows_panel.setVisible(shows_rows)
        stretches = (_TREE_STRETCH, _SIDE_PANEL_STRETCH, _SIDE_PANEL_STRETCH)
        if has_both_panels:
            stretches = _NARROW_ROWS_STRETCHES if needs_width else _WIDE_ROWS_STRETCHES
        tree_count = 2 if self._compared_trees else 1
        for index, stretch in enumerate(stretches):
            self._content_layout.setStretch(index, stretch if index else tree_count * stretch)

    def _follow_reveal(self) -> None:
        """Open the rows and the calculation beside a lone tree when a reveal starts, and close them after the steps."""
        tree_controller = self._tree_controller
        has_started = tree_controller.is_revealing and not self._is_revealing
        self._is_revealing = tree_controller.is_revealing
        is_tree_alone = not self._shows_rows and self.side_panel.content is SidePanelContent.NONE
        if has_started and is_tree_alone and not self.is_comparing:
            self._show_panels(SidePanelContent.DERIVATION, shows_rows=True)
            self._are_panels_automatic = True
        elif self._are_panels_automatic and tree_controller.current_step is None:
            self._show_panels(SidePanelContent.NONE, shows_rows=False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handle the presentation keys before the menus and the canvas do. Shift+arrows still navigate the tree."""
        is_key = event.type() in (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride)
        if not (is_key and isinstance(event, QKeyEvent) and self.isVisible()):
            return False
        modifiers = event.modifiers() & ~Qt.KeyboardModifier.KeypadModifier
        is_shifted_key = modifiers == Qt.KeyboardModifier.ShiftModifier and event.key() in _SHIFTED_KEYS
        if modifiers and not is_shifted_key:
            return False
        handler = self._create_key_handlers().get(event.key())
        if handler is None:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            if self.page.isHidden():
                self._set_blank(is_blank=False)
            else:
                handler()
        return True

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Rescale the fonts."""
        self._scale_fonts()

    def showEvent(self, event: QEvent) -> None:
        """Update the fonts and the labels, which are not maintained while the view is hidden."""
        self._scale_fonts()
        self._select_trees(is_comparing=self.is_comparing)
        self._set_blank(is_blank=False)
        self._update_labels()

    def hideEvent(self, event: QEvent) -> None:
        """Restore the borrowed widgets for their pages."""
        self.page.setFont(QFont())  # with a style sheet, a reparented widget keeps the font that it had inherited
        self._select_trees(is_comparing=False)

    def _scale_fonts(self) -> None:
        """Scale the fonts to the size that they would have on a slide of this height."""
        font_pixels = REFERENCE_FONT_PIXELS * self.height() / PAGE_SIZES["16:9"][1]
        point_size = font_pixels * _POINTS_PER_INCH / self.logicalDpiY()
        self.page.setFont(QFont())  # a widget that has just been adopted inherits only a change of font
        for widget, scale in ((self.page, 1.0), (self.heading, _HEADING_FONT_SCALE)):
            font = QFont(widget.font())
            font.setPointSizeF(max(1.0, scale * point_size))
            widget.setFont(font)
        self._fit_caption()

    def _fit_caption(self) -> None:
        """Fix the caption's height, so that the tree does not move from step to step. A conclusion takes one line."""
        line_count = 1 if self._compared_trees else _CAPTION_LINE_COUNT
        self.caption.setFixedHeight(line_count * self.caption.fontMetrics().lineSpacing() + SPACE_XS)

    def _select_trees(self, *, is_comparing: bool) -> None:
        """Choose between the compared trees and the tree's own canvas, for `_tree_host` to take."""
        if is_comparing == (self._compared_trees is not None):
            return
        compared_trees = self._get_compared_trees()
        compared_trees.set_presenting(is_presenting=is_comparing)
        if is_comparing:
            self._compared_trees = compared_trees
            compared_trees.current_canvas.installEventFilter(self)
            compared_trees.comparison_state.changed.connect(self._update_labels)
        else:
            self._compared_trees = None
            compared_trees.comparison_state.changed.disconnect(self._update_labels)
        self._arrange_panels()
        self._fit_caption()

    def _update_trees(self) -> None:
        """Follow a model being pinned or unpinned, or a change of page."""
        if self.isVisible() and self.is_comparing != (self._compared_trees is not None):
            self._select_trees(is_comparing=self.is_comparing)
            self._tree_host.adopt_widget()
            self._scale_fonts()
            self._update_labels()
            self._restore_focus()

    def _follow_page(self) -> None:
        """Show the chart that Ctrl+1, 2 or 3 has chosen, or the comparison that Ctrl+K has started."""
        if self.isVisible():
            is_compare_page = self._view_manager.current_page is Page.COMPARE
            self._show_panels(SidePanelContent.NONE if is_compare_page else SidePanelContent.CHART, shows_rows=False)
            self._update_trees()

    def _restore_focus(self) -> None:
        """Take the focus back from any control in the window, such as the slider, which would consume the keys."""
        focus_widget = QApplication.focusWidget()
        if self.isVisible() and (focus_widget is None or focus_widget.window() is self.window()):
            key_target = self if self.page.isHidden() else self.canvas
            key_target.setFocus()

    def _move_slider(self, offset: int) -> None:
        """Move by one round of a boosted model in the direction of `offset`, or else by one size of the tree."""
        if self._round_state.displayed_round:
            self._round_state.move_by(offset)
        elif self._size_slider.isEnabled():
            action = _SliderAction.SliderSingleStepAdd if offset > 0 else _SliderAction.SliderSingleStepSub
            self._size_slider.triggerAction(action)

    def _create_key_handlers(self) -> dict[int, Callable[[], object]]:
        """Return the handler of each presentation key, by key code."""
        forward_keys = _Key.Key_Right, _Key.Key_Down, _Key.Key_PageDown, _Key.Key_Space, _Key.Key_Return, _Key.Key_Enter
        backward_keys = _Key.Key_Left, _Key.Key_Up, _Key.Key_PageUp, _Key.Key_Backspace
        return {
            **dict.fromkeys(forward_keys, partial(self._step_by, 1)),
            **dict.fromkeys(backward_keys, partial(self._step_by, -1)),
            **dict.fromkeys((_Key.Key_B, _Key.Key_Period), partial(self._set_blank, is_blank=True)),
            **dict.fromkeys((_Key.Key_Tab, _Key.Key_F5), self._cycle_side_panel),
            **{
                content.value: partial(self.toggle_side_panel, content) for content in SidePanelContent if content.value
            },
            **{_Key.Key_1 + index: partial(self._select_attribute, index) for index in range(9)},
            **dict.fromkeys((_Key.Key_Plus, _Key.Key_Equal), partial(self._move_slider, 1)),
            _Key.Key_Minus: partial(self._move_slider, -1),
            _Key.Key_C: self._round_state.show_next_class,
            _Key.Key_Home: partial(
                self._tree_controller.go_to_step, 0, select_next_split=self._tree_controller.is_hiding_answers
            ),
            _Key.Key_End: partial(self._tree_controller.go_to_step, None),
            _Key.Key_R: self._toggle_rows,
            _Key.Key_H: self._tree_controller.toggle_answer_hiding,
            _Key.Key_Escape: self.exit_requested.emit,
        }

    def _step_by(self, offset: int) -> None:
        """Move by `offset` steps. The whole tree comes after the last and, unless it is hidden, before the first."""
        tree_controller = self._tree_controller
        last_step = len(tree_controller.step_nodes)
        if offset > 0:
            leaves_steps = not tree_controller.is_tree_unfinished
        else:
            leaves_steps = tree_controller.current_step == 0 and not tree_controller.is_hiding_answers
        if tree_controller.current_step is None:
            entry_step = 0 if offset > 0 else last_step
            tree_controller.go_to_step(entry_step, select_next_split=tree_controller.is_hiding_answers)
        elif leaves_steps:
            tree_controller.go_to_step(None)
        else:
            tree_controller.step_by(offset)

    def _cycle_side_panel(self) -> None:
        current_panels = (self._shows_rows, self.side_panel.content)
        next_index = _PANEL_CYCLE.index(current_panels) + 1 if current_panels in _PANEL_CYCLE else 0
        shows_rows, content = _PANEL_CYCLE[next_index % len(_PANEL_CYCLE)]
        self._show_panels(content, shows_rows=shows_rows)

    def _select_attribute(self, attribute: int) -> None:
        """Select `attribute`, unless the node has no such attribute or its score is still hidden."""
        split_scores = self._selection.split_scores
        reveal_step = self._selection.reveal_step
        is_revealed = reveal_step is None or attribute in reveal_step.attributes
        if split_scores and attribute < len(split_scores.scores.candidates) and is_revealed:
            self.side_panel.has_attribute_request = True
            self._selection.select_attribute(attribute)

    def _clear_attribute_request(self) -> None:
        self.side_panel.has_attribute_request = False

    def _set_blank(self, *, is_blank: bool) -> None:
        self.page.setVisible(not is_blank)
        self._restore_focus()

    def _update_labels(self) -> None:
        if not self.isVisible():
            return
        self.key_hints.show_hints(self._list_key_hints())
        heading, caption = self._format_heading_and_caption()
        self.heading.setText(heading)
        self.caption.setText(caption)

    def _list_key_hints(self) -> list[KeyHint]:
        fitted_model = self._session.fitted_model
        size_hints = [KeyHint("− +", "Leaves")]
        if (fitted_model and fitted_model.ensemble) or not self._session.satisfies(Requirement.GROWN_MODEL):
            size_hints = []
        if self._round_state.displayed_round:
            size_hints = [KeyHint("− +", "Rounds")]
        if self._round_state.has_class_trees:
            size_hints.append(KeyHint("C", "Class"))
        answer_text = "Show the answer" if self._tree_controller.is_hiding_answers else "Hide the answer"
        hint_requirements = {
            KeyHint("← →", "Steps"): Requirement.GROWN_MODEL,
            **dict.fromkeys(size_hints, Requirement.NONE),
            KeyHint("R", "Rows"): Requirement.TARGET,
            KeyHint("S", "Scores"): Requirement.TARGET,
            KeyHint("A", "Calculation"): Requirement.TARGET,
            KeyHint("T", "Chart"): Requirement.NONE,
            KeyHint("H", answer_text): Requirement.GROWN_MODEL,
            KeyHint("B", "Blank"): Requirement.NONE,
            KeyHint("Esc", "Leave"): Requirement.NONE,
        }
        return [hint for hint, requirement in hint_requirements.items() if self._session.satisfies(requirement)]

    def _format_heading_and_caption(self) -> tuple[str, str]:
        """Return the slide text of the whole tree or the comparison, or else a description of the current step."""
        fitted_model = self._session.fitted_model
        if fitted_model is None:
            return "", ""
        current_step = self._tree_controller.current_step
        if current_step is None and self._compared_trees:
            comparison = self._compared_trees.comparison_state.comparison
            return (comparison.title, comparison.caption) if comparison else ("", "")
        boosting_round = self._round_state.displayed_round
        if current_step is None and boosting_round:
            heading = f"{boosting_round.ensemble.ensemble_type.title}: {format_round_title(boosting_round).lower()}"
            return heading, describe_round(fitted_model, boosting_round)
        if current_step is None:
            evaluation_state = self._evaluation_state
            slide_text = build_slide_text(fitted_model, evaluation_state.evaluation, evaluation_state.unstable_splits)
            options = self._session.display_options
            heading = slide_text.title
            if options.title:
                heading = options.title.resolve_text(slide_text.title, slide_text.earlier_titles)
            caption = options.caption.resolve_text(slide_text.caption) if options.caption else slide_text.caption
            return heading, caption
        selection = self._selection
        split_scores = selection.current_split_scores
        reveal_step = selection.reveal_step
        reason = ""
        if split_scores and current_step and reveal_step is None:
            reason = explain_split(split_scores, selection.decimals, compare_criteria=False)
        elif split_scores and reveal_step:
            reason = format_revealed_scores(split_scores.scores, reveal_step, selection.decimals, selection.notation)
        row_count_text = capitalize_first_letter(
            format_node_weight(fitted_model.tree_model, fitted_model.tree.get_weight(selection.node))
        )
        separator = "\n" if reveal_step else " "
        caption = f"{row_count_text} at {selection.node_path_text}.{separator}{reason}"
        return format_step_caption(self._tree_controller), caption
