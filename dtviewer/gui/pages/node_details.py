"""What an imported model itself records about the selected node, shown while there are no rows to score."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from dtviewer.gui.common.card import create_divider
from dtviewer.gui.common.deferred_update import DeferredUpdate
from dtviewer.gui.common.widgets import PlainTextLabel, create_column_layout, create_scroll_area, wrap_layout
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_M, SPACE_S
from dtviewer.gui.views.panel import PanelContext
from dtviewer.gui.views.requirement_state import RequirementState
from dtviewer.text.imported_node_text import format_imported_node_details


class NodeDetails(QWidget):
    """Stands in for the gain panel: the selected node's path and details, above what the gain panel needs."""

    def __init__(self, context: PanelContext) -> None:
        super().__init__()
        self._selection = context.selection
        self._session = context.session
        self.title_label = PlainTextLabel(bold=True)
        self.details_label = PlainTextLabel(muted=True)
        self.details_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.requirement_state = RequirementState(
            context.services, context.session, "table-2", "score each attribute at a node"
        )
        text_layout = create_column_layout(
            self.title_label, self.details_label, None, margin=SPACE_M - CARD_INSET, spacing=SPACE_S
        )
        scroll_area = create_scroll_area(wrap_layout(text_layout))
        scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = create_column_layout(scroll_area, create_divider(), self.requirement_state, spacing=0)
        for widget in (scroll_area, self.requirement_state):
            layout.setStretchFactor(widget, 1)
        self.setLayout(layout)
        self.setAccessibleName("Node details")
        self.setFocusProxy(self.requirement_state)
        self._update = DeferredUpdate(self._refresh, self)
        self._update.add_observer(self)
        for signal in (context.selection.node_changed, self._session.model_settled, self._session.member_settled):
            signal.connect(self._update.request)
        self._update.request()

    def _refresh(self) -> None:
        node = self._selection.node
        fitted_model = self._session.fitted_model
        if fitted_model is None or fitted_model.model_import is None:
            self.title_label.setText("")
            self.details_label.setText("")
            return
        self.title_label.setText(self._selection.node_path_text if node else "Root")
        lines = format_imported_node_details(fitted_model, node)
        self.details_label.setText("\n".join(lines[1:] if node else lines))  # the title has the node's branch
