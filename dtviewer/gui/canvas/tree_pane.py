"""The canvas with its surrounding widgets: breadcrumb, legend, size controls and view controls."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QMenu, QWidget

from dtviewer.data.condition import NodePath
from dtviewer.formatting import format_count
from dtviewer.gui.canvas.canvas_footer import CanvasFooter
from dtviewer.gui.canvas.round_controls import RoundHeading
from dtviewer.gui.canvas.step_bar import StepBar
from dtviewer.gui.canvas.tree_controller import TreeController
from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.widget_host import WidgetHost
from dtviewer.gui.common.widgets import (
    add_checkable_action,
    clear_layout,
    create_column_layout,
    create_row_layout,
    format_menu_text,
    wrap_layout,
)
from dtviewer.gui.state.pruning_state import PruningState
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.style.spacing import SPACE_XS
from dtviewer.scene.legend import build_tree_legend
from dtviewer.scene.shapes import Scene
from dtviewer.scene.theme import Theme, get_class_colours
from dtviewer.scene.tree.node_content import NodeContentProvider
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text.labels.condition_text import format_path

ALL_LEVELS = 1_000_000
_MAX_BREADCRUMB_COUNT = 3
_MAX_MENU_ITEM_COUNT = 40
_MAX_LISTED_LEVELS = 12
_MAX_BREADCRUMB_CHARS = 32


class TreePane(QWidget):
    """Lays out the canvas of `tree_controller`, and keeps the widgets around it up to date."""

    def __init__(
        self,
        session: Session,
        tree_controller: TreeController,
        pruning_state: PruningState,
        export_deck: Callable[[], None],
    ) -> None:
        super().__init__()
        self._session = session
        self._tree_controller = tree_controller
        self._focus: NodePath | None = None
        self._legend_key: object = None
        canvas = tree_controller.canvas
        self.step_bar = StepBar(tree_controller, export_deck)
        self.levels_menu = QMenu("L&evels", self)
        self.find_menu = QMenu("&Find an attribute", self)
        self.colour_menu = QMenu("Class co&lours", self)
        self.footer = CanvasFooter(
            session, pruning_state, tree_controller.round_state, self.levels_menu, self.find_menu
        )
        self.legend = self.footer.legend
        canvas.set_footer(self.footer)
        self._breadcrumb_layout = create_row_layout(margin=SPACE_XS, spacing=0)
        self.breadcrumb = wrap_layout(self._breadcrumb_layout)
        self.round_heading = RoundHeading(session, tree_controller.round_state)
        canvas_host = WidgetHost(lambda: canvas)  # presentation mode borrows the canvas
        self.setLayout(
            create_column_layout(
                self.round_heading, self.breadcrumb, canvas_host, self.step_bar, stretch_item=canvas_host, spacing=0
            )
        )
        self.setFocusProxy(canvas)

        self.levels_menu.aboutToShow.connect(self._populate_levels_menu)
        self.find_menu.aboutToShow.connect(self._populate_find_menu)
        self.colour_menu.aboutToShow.connect(self._populate_colour_menu)
        self.legend.region_clicked.connect(self.prompt_class_colour)
        tree_controller.scene_updated.connect(self._update_legend)
        tree_controller.scene_updated.connect(self._update_breadcrumb)
        tree_controller.scene_updated.connect(
            lambda: self.footer.set_leaf_count_hidden(is_hidden=tree_controller.has_hidden_splits)
        )

    def prompt_class_colour(self, class_title: str) -> None:
        """Open a colour dialog for the class displayed as `class_title`, and apply the chosen colour."""
        fitted_model = self._session.fitted_model
        if not fitted_model:
            return
        target = fitted_model.target
        if class_title not in target.display_labels:
            return
        label = target.labels[target.display_labels.index(class_title)]
        custom_colours = self._session.display_options.colours
        current_colours = get_class_colours(target, fitted_model.positive_class, custom_colours, get_current_theme())
        class_colours = dict(zip(target.labels, current_colours, strict=True))
        colour = QColorDialog.getColor(QColor(class_colours[label]), self, f"Colour of {class_title}")
        if colour.isValid():
            colours = {**custom_colours, **class_colours, label: colour.name()}
            self._session.update_display_options("Colour", colours=colours)

    def _update_legend(self) -> None:
        tree_scene = self._tree_controller.tree_scene
        content_provider = tree_scene.view.content_provider if tree_scene else None
        has_bars = tree_scene is not None and tree_scene.view.is_horizontal
        has_badges = self._tree_controller.shows_fold_counts
        legend_key = None
        draw_legend = None
        if content_provider:
            legend_key = (content_provider.model.unpruned_tree, content_provider.colour_cache_key, has_bars, has_badges)
            draw_legend = partial(_build_legend, content_provider, has_bars=has_bars, has_badges=has_badges)
        if legend_key != self._legend_key:
            self._legend_key = legend_key
            self.footer.show_legend(draw_legend)

    def _update_breadcrumb(self) -> None:
        tree_scene = self._tree_controller.tree_scene
        focus = tree_scene.view.content_provider.tree.get_path(tree_scene.view.root.node) if tree_scene else ()
        if focus == self._focus:
            return
        self._focus = focus
        clear_layout(self._breadcrumb_layout)
        self.breadcrumb.setVisible(bool(focus))
        first_depth = max(1, len(focus) - _MAX_BREADCRUMB_COUNT + 1)
        for depth in (0, *range(first_depth, len(focus) + 1)):
            if depth:
                condition_text = format_path(focus[depth - 1 : depth])
                text = f"› {condition_text[:_MAX_BREADCRUMB_CHARS]}"
            else:
                text = "Whole tree"
            set_focus = partial(self._session.update_display_options, "Focus", focus=focus[:depth])
            self._breadcrumb_layout.addWidget(
                create_button(format_menu_text(text), set_focus, format_path(focus[:depth]))
            )
        self._breadcrumb_layout.addStretch(1)

    def _populate_levels_menu(self) -> None:
        self.levels_menu.clear()
        if fitted_model := self._session.fitted_model:
            level_labels = {
                count: format_count(count, "level")
                for count in range(1, min(fitted_model.tree.depth, _MAX_LISTED_LEVELS) + 1)
            }
            for levels, text in [(None, "As many as fit"), *level_labels.items(), (ALL_LEVELS, "All levels")]:
                show_levels = partial(
                    self._session.update_display_options,
                    "Levels shown",
                    visible_level_count=levels,
                    visible_branch_counts={},
                )
                add_checkable_action(
                    self.levels_menu,
                    text,
                    show_levels,
                    is_checked=levels == self._session.display_options.visible_level_count,
                )

    def _populate_colour_menu(self) -> None:
        self.colour_menu.clear()
        if fitted_model := self._session.fitted_model:
            for label in fitted_model.target.display_labels[:_MAX_MENU_ITEM_COUNT]:
                self.colour_menu.addAction(f"{format_menu_text(label)}…", partial(self.prompt_class_colour, label))
            self.colour_menu.addSeparator()
            self.colour_menu.addAction(
                "Use the standard colours", partial(self._session.update_display_options, "Colours", colours={})
            )

    def _populate_find_menu(self) -> None:
        self.find_menu.clear()
        fitted_model = self._session.fitted_model
        tree_controller = self._tree_controller
        split_counts = np.empty(0, int)
        if fitted_model:
            partial_model = tree_controller.partial_model if tree_controller.has_hidden_splits else None
            tree = partial_model.model.tree if partial_model else fitted_model.tree
            split_counts = np.bincount(tree.split_attributes[~tree.is_leaf])
        item_count = min(_MAX_MENU_ITEM_COUNT, np.count_nonzero(split_counts))
        for attribute in np.argsort(-split_counts, kind="stable")[:item_count].tolist():
            assert fitted_model, f"attribute={attribute} has splits, but session.fitted_model is None"
            name = fitted_model.attributes[attribute].name
            text = f"{format_menu_text(name)}\t{format_count(split_counts[attribute], 'node')}"
            is_searched = name == tree_controller.search_attribute
            toggled_name = None if is_searched else name
            toggle_search = partial(tree_controller.search_for_attribute, toggled_name)
            add_checkable_action(self.find_menu, text, toggle_search, is_checked=is_searched)
        if self.find_menu.isEmpty():
            self.find_menu.addAction("The tree has no splits").setEnabled(False)


def _build_legend(
    content_provider: NodeContentProvider, available_size: Size, _: Theme, *, has_bars: bool, has_badges: bool
) -> Scene:
    """Return the legend, with a note on the fold counts if `has_badges`."""
    notes = ["7/10: folds with the split"] if has_badges else []
    return build_tree_legend(content_provider, available_size[0], 2, notes, has_bars=has_bars)
