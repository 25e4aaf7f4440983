"""The base class of the panels that chart the whole model."""

from dtviewer.gui.common.widgets import create_row_layout
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.views.caption_label import CaptionLabel
from dtviewer.gui.views.panel import ChartPanel, PanelContext


class ModelPanel(ChartPanel):
    """A chart of the whole model, above its caption. Subclasses add their controls to `footer_layout`."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title, context.session.model_settled)
        self.caption = CaptionLabel()
        self.footer_layout = create_row_layout(self.caption, stretch_item=self.caption, spacing=SPACE_S)
        self.body_layout.addLayout(self.footer_layout)
