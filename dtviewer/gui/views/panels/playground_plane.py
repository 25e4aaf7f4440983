"""The playground's plane, on which a click adds or removes a point."""

import math
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QButtonGroup

from dtviewer.data.synthetic import CLASS_LABELS
from dtviewer.document.edits.playground import add_point, can_edit_points, has_points, remove_point
from dtviewer.errors import Error
from dtviewer.gui.common.buttons import Button, create_button
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import ElidedLabel, create_row_layout, format_tooltip, wrap_layout
from dtviewer.gui.style.spacing import SPACE_XS
from dtviewer.gui.views.caption_label import CaptionLabel
from dtviewer.gui.views.panel import ChartFactory, ChartPanel, PanelContext
from dtviewer.gui.views.panels.decision_boundary import list_applied_splits
from dtviewer.gui.views.view import Page, View
from dtviewer.model.playground.plane_sample import is_plane_model
from dtviewer.scene.charts.playground.plane_chart import (
    PlotAreaKey,
    PointKey,
    build_blank_plane_chart,
    build_plane_chart,
)
from dtviewer.scene.shapes import Point
from dtviewer.scene.theme import PALETTE

_CLASS_COLOURS = dict(zip((*CLASS_LABELS, "C"), PALETTE, strict=False))


class _ClassButton(Button):
    """The button that selects the class of new points. Its icon is a point in `colour`."""

    def __init__(self, class_label: str) -> None:
        super().__init__(class_label, "circle-filled")
        self.colour = _CLASS_COLOURS[class_label]
        self.setAccessibleName(f"Add class {class_label}")
        self.setToolTip(format_tooltip(f"A click on the plane adds a point of class {class_label}"))

    def _get_icon_colour(self) -> str:
        return self.colour


class PlanePanel(ChartPanel):
    """The points and the model's predictions, under the tools that edit a generated table."""

    can_show_while_answer_hidden = True

    def __init__(self, context: PanelContext, title: str) -> None:
        session = context.session
        tree_controller = context.tree_controller
        super().__init__(
            context, title, session.model_changed, session.display_options_changed, tree_controller.scene_updated
        )
        self._tree_controller = tree_controller
        self.class_buttons = {class_label: _ClassButton(class_label) for class_label in _CLASS_COLOURS}
        self.add_button = create_button("Add", tooltip="A click on the plane adds a point", icon_name="plus")
        self.remove_button = create_button(
            "Remove", tooltip="A click on a point removes it, as a right click always does", icon_name="eraser"
        )
        self._tool_group = QButtonGroup(self)
        tool_buttons = [*self.class_buttons.values(), self.add_button, self.remove_button]
        for button in tool_buttons:
            button.setCheckable(True)
            self._tool_group.addButton(button)
        tools_label = ElidedLabel("On click", muted=True, fits_text=True)
        tools_label.setContentsMargins(0, 0, SPACE_XS, 0)
        self.tool_row = wrap_layout(create_row_layout(tools_label, *tool_buttons, None))
        self.caption = CaptionLabel()
        self.body_layout.insertWidget(0, self.tool_row)
        self.body_layout.addWidget(self.caption)
        self.chart.enable_keyboard_selection()
        self.chart.region_clicked.connect(self._remove_point)  # by keyboard, as `eventFilter` takes the clicks
        self.chart.installEventFilter(self)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the plane, which is blank if a generated table has no points."""
        document = self.session.document
        sample_spec = document.table.sample_spec
        if sample_spec and not has_points(document):
            return lambda _: build_blank_plane_chart(sample_spec.problem)
        fitted_model = self.session.fitted_model  # it may be outdated, which keeps the plane in view during a drag
        if fitted_model is None:
            raise Error(self.session.error_message or "Growing the tree…")
        return partial(
            build_plane_chart,
            fitted_model,
            sample_spec,
            document.display_options,
            applied_splits=list_applied_splits(self._tree_controller),
        )

    def refresh(self) -> None:
        """Rebuild the chart, and show the tools that suit the table."""
        super().refresh()
        document = self.session.document
        is_editable = can_edit_points(document)
        self.tool_row.setVisible(is_editable)
        self.chart.setCursor(Qt.CursorShape.CrossCursor if is_editable else Qt.CursorShape.ArrowCursor)
        if not is_editable:
            return
        self.add_button.setVisible(document.is_regression)
        colours = self._get_class_colours()
        for class_label, button in self.class_buttons.items():
            button.setVisible(not document.is_regression)
            button.colour = colours[class_label]
            button.update()
        checked_button = self._tool_group.checkedButton()
        if (
            checked_button is None
            or checked_button.isHidden()
            or (self.remove_button.isChecked() and not has_points(document))
        ):
            default_button = self.add_button if document.is_regression else self.class_buttons[CLASS_LABELS[0]]
            default_button.setChecked(True)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Add or remove a point for each press on the chart, including the second of a double click."""
        is_press = event.type() in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick)
        if not is_press or not isinstance(event, QMouseEvent):
            return False
        scene_point = self.chart.map_to_scene(event.position())
        is_left_button = event.button() == Qt.MouseButton.LeftButton
        if event.button() == Qt.MouseButton.RightButton or (is_left_button and self.remove_button.isChecked()):
            self._remove_point(self._find_nearest_point(scene_point))
        elif is_left_button:
            self._add_point(scene_point)
        return True

    def _get_class_colours(self) -> dict[str, str]:
        """Return the colour of each class that is displayed or can be added."""
        return {**_CLASS_COLOURS, **self.session.pin_class_colours().display_options.colours}

    def _find_nearest_point(self, scene_point: Point) -> object:
        """Return the key of the nearest point whose hit region contains `scene_point`, or None."""
        regions = [
            region
            for region in self.chart.scene.hit_regions
            if isinstance(region.key, PointKey) and region.rect.contains(*scene_point)
        ]
        return min(regions, key=lambda region: math.dist(region.rect.centre, scene_point)).key if regions else None

    def _add_point(self, scene_point: Point) -> None:
        document = self.session.document
        area = next((region for region in self.chart.scene.hit_regions if isinstance(region.key, PlotAreaKey)), None)
        if area is None or not area.rect.contains(*scene_point) or not can_edit_points(document):
            return
        assert isinstance(area.key, PlotAreaKey), f"area.key={area.key!r} is not a PlotAreaKey"
        x, y = area.key.to_data_point(area.rect, scene_point)
        class_label = next((label for label, button in self.class_buttons.items() if button.isChecked()), "")
        if not document.is_regression:  # so that a new class changes no other's colour
            document = document.with_display_options(colours=self._get_class_colours())
        self.session.apply_change(add_point(document, x, y, class_label), "Add a point")

    def _remove_point(self, key: object) -> None:
        document = self.session.document
        if isinstance(key, PointKey) and can_edit_points(document):
            self.session.apply_change(remove_point(document, key.x, key.y), "Remove a point")


PLANE_VIEW = View(
    id="plane",
    title="Points and predictions",
    description="The training points, with the model's regions or its step function",
    page=Page.PLAYGROUND,
    create_panel=PlanePanel,
    is_applicable=is_plane_model,
    requirement=Requirement.GROWN_MODEL,
)
