"""The panel that plots the decision boundary, in sync with the selection, the growth step and the pruning."""

from functools import partial

from PySide6.QtWidgets import QComboBox

from dtviewer.errors import Error
from dtviewer.formatting import elide_middle, format_count
from dtviewer.gui.canvas.tree_controller import TreeController
from dtviewer.gui.common.widgets import (
    ElidedLabel,
    create_narrow_combo_box,
    create_row_layout,
    set_combo_box_items,
    with_accessible_name,
    wrap_layout,
)
from dtviewer.gui.style.spacing import SPACE_S, SPACE_XS
from dtviewer.gui.views.caption_label import CaptionLabel
from dtviewer.gui.views.panel import ChartFactory, ChartPanel, PanelContext
from dtviewer.gui.views.view import Page, View
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.inspection.decision_boundary import Plane, choose_default_plane, is_valid_axis
from dtviewer.scene.charts.decision_boundary_chart import build_decision_boundary_chart

_MAX_LISTED_ATTRIBUTES = 200
_MIN_AXIS_NAME_LENGTH = 4
_SO_FAR_INDEX = 1  # in the box of the rounds
_MAX_AXIS_BOX_WIDTH_LINES = 13


def list_applied_splits(tree_controller: TreeController) -> set[int] | None:
    """Return the nodes that have been split so far in step mode, or None outside it."""
    step = tree_controller.current_step
    return None if step is None else {node_ref.node for node_ref in tree_controller.step_nodes[:step]}


class DecisionBoundaryPanel(ChartPanel):
    """Plots the rows on two selectable axes, over the model's decision regions."""

    can_show_while_answer_hidden = True

    def __init__(self, context: PanelContext, title: str) -> None:
        tree_controller = context.tree_controller
        super().__init__(
            context,
            title,
            tree_controller.scene_updated,
            context.selection.node_changed,
            tree_controller.round_state.changed,
        )
        self._tree_controller = tree_controller
        self._round_state = tree_controller.round_state
        # The x and y column names, which persist across refits. A y name of None means the target.
        self._axis_names: tuple[str, str | None] | None = None
        self.x_axis_box = with_accessible_name(create_narrow_combo_box(), "X axis")
        self.y_axis_box = with_accessible_name(create_narrow_combo_box(), "Y axis")
        self.caption = CaptionLabel()
        axes_row = create_row_layout(spacing=SPACE_S)
        for text, box in (("X", self.x_axis_box), ("Y", self.y_axis_box)):
            box.setMinimumContentsLength(_MIN_AXIS_NAME_LENGTH)
            box.setMaximumWidth(_MAX_AXIS_BOX_WIDTH_LINES * self.fontMetrics().height())
            axes_row.addWidget(ElidedLabel(text, muted=True, fits_text=True))
            axes_row.addWidget(box, stretch=1)
        axes_row.addStretch()
        self.rounds_box = with_accessible_name(create_narrow_combo_box(), "Rounds shown")
        self.rounds_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.rounds_box.activated.connect(self._on_rounds_activated)
        self._rounds_row = wrap_layout(create_row_layout(self.rounds_box, None))
        self._rounds_row.setContentsMargins(0, SPACE_XS, 0, 0)
        self._rounds_row.hide()
        self.body_layout.insertLayout(0, axes_row)
        self.body_layout.insertWidget(1, self._rounds_row)
        self.body_layout.addWidget(self.caption)
        self.chart.enable_keyboard_selection()
        for box in (self.x_axis_box, self.y_axis_box):
            box.activated.connect(self._on_axis_activated)
        self.chart.region_clicked.connect(self._reveal_node)
        self.session.opened.connect(self._reset_axes)

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the chart, limited to the splits applied so far in step mode."""
        fitted_model = self.session.fitted_model
        if fitted_model is None:
            raise Error(self.session.error_message or "Growing the tree…")
        return partial(
            build_decision_boundary_chart,
            fitted_model,
            self.session.display_options,
            plane=self._resolve_plane(fitted_model),
            selected_node=self.selection.node,
            applied_splits=list_applied_splits(self._tree_controller),
            round_count=self._round_state.shown_round_count,
        )

    def refresh(self) -> None:
        """Rebuild the chart, and update the axis combo boxes."""
        super().refresh()
        fitted_model = self.session.fitted_model
        if not fitted_model:
            return
        self._update_rounds_box()
        plane = self._resolve_plane(fitted_model)
        if plane:
            self._populate_axis_boxes(fitted_model, plane)

    def _update_rounds_box(self) -> None:
        """Offer the whole boosted model, or its rounds up to the displayed one. Any other model has no choice."""
        boosting_round = self._round_state.displayed_round
        self._rounds_row.setVisible(boosting_round is not None)
        if boosting_round:
            round_count = boosting_round.ensemble.round_count
            whole_text = f"Whole model: {format_count(round_count, 'round')}"
            partial_text = f"So far: round {boosting_round.number:,} of {round_count:,}"
            set_combo_box_items(self.rounds_box, [(whole_text, None), (partial_text, None)])
            self.rounds_box.setCurrentIndex(_SO_FAR_INDEX if self._round_state.is_following_slider else 0)

    def _on_rounds_activated(self, item_index: int) -> None:
        self._round_state.set_following_slider(is_following=item_index == _SO_FAR_INDEX)

    def _populate_axis_boxes(self, fitted_model: FittedModel, plane: Plane) -> None:
        """List the attributes that can be axes, and select those of `plane`."""
        dataset = fitted_model.training.dataset
        attributes = dataset.attributes
        valid_indices = [index for index in range(len(attributes)) if is_valid_axis(dataset, index)]
        used_indices = fitted_model.used_attributes[:_MAX_LISTED_ATTRIBUTES]
        listed_indices = sorted({*valid_indices[:_MAX_LISTED_ATTRIBUTES], *used_indices} & set(valid_indices))
        items: list[tuple[str, str | None]] = [
            (elide_middle(attributes[index].display_name), attributes[index].name) for index in listed_indices
        ]
        target_item = (f"{elide_middle(dataset.target.display_name)} (target)", None)
        set_combo_box_items(self.x_axis_box, items)
        set_combo_box_items(self.y_axis_box, [*items, target_item])
        for box, index in zip((self.x_axis_box, self.y_axis_box), plane, strict=True):
            item_index = box.count() - 1 if index is None else box.findData(attributes[index].name)
            box.setCurrentIndex(item_index)

    def _resolve_plane(self, fitted_model: FittedModel) -> Plane | None:
        """Return the axes that the user chose if they are valid for `fitted_model`, or else the default plane."""
        dataset = fitted_model.training.dataset
        x_name, y_name = self._axis_names or ("", None)
        x_index = dataset.find_attribute_index(x_name)
        y_index = dataset.find_attribute_index(y_name) if y_name else None
        axis_indices = [index for index in (x_index, y_index) if index is not None]
        if x_index is None or not all(is_valid_axis(dataset, index) for index in axis_indices):
            if self._tree_controller.is_revealing:  # the most important attributes would give away the root's
                valid_indices = [index for index in range(len(dataset.attributes)) if is_valid_axis(dataset, index)]
                if len(valid_indices) > 1:
                    return Plane(valid_indices[0], valid_indices[1])
            return choose_default_plane(fitted_model)
        if y_index == x_index:
            return Plane(x_index, None)
        return Plane(x_index, y_index)

    def _on_axis_activated(self) -> None:
        self._axis_names = self.x_axis_box.currentData(), self.y_axis_box.currentData()
        self.invalidate()

    def _reset_axes(self) -> None:
        self._axis_names = None

    def _reveal_node(self, node: int) -> None:
        if not self.is_chart_pending:
            self._tree_controller.reveal_node(node)


DECISION_BOUNDARY_VIEW = View(
    id="decision boundary",
    title="Decision boundary",
    description="The rows on two attributes, over the model's predictions",
    page=Page.EXPLAIN,
    create_panel=DecisionBoundaryPanel,
)
