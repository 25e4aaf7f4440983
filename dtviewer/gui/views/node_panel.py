"""The base class of the panels that chart the selected node."""

from dataclasses import replace

from dtviewer.errors import Error
from dtviewer.gui.views.panel import ANSWER_HIDDEN_MESSAGE, ChartPanel, PanelContext
from dtviewer.model.inspection.split_scores import NodeScores, NodeSplitScores
from dtviewer.model.tree.split import Split


class NodePanel(ChartPanel):
    """A chart of the selected node."""

    shows_one_attribute = False  # True if it reveals nothing but the selected attribute's split

    def __init__(self, context: PanelContext, title: str) -> None:
        selection = context.selection
        super().__init__(
            context,
            title,
            selection.scores_changed,
            selection.attribute_changed,
            selection.decimals_changed,
            selection.notation_changed,
        )
        selection.add_scores_observer(self)
        selection.scores_hidden_changed.connect(self._discard_unseen_chart)

    @property
    def location_text(self) -> str:
        """The caption that names the selected node."""
        return f"At {self.selection.node_path_text}"

    def get_withheld_message(self, *, is_beside_tree: bool) -> str:
        """Withhold the chart until the node's split is revealed, or with `shows_one_attribute` that attribute."""
        if self.shows_one_attribute and self.selection.is_attribute_revealed:
            return ""
        return ANSWER_HIDDEN_MESSAGE if self.selection.are_scores_hidden else ""

    def _discard_unseen_chart(self) -> None:
        """Clear a chart from before the answer was hidden, which would show until its replacement is built."""
        if self.selection.are_scores_hidden and not self.isVisible():
            self.show_chart(None)

    def require_visible_scores(self) -> NodeSplitScores:
        """Return the selected node's split scores, with no chosen split while that is hidden."""
        split_scores = self.require_split_scores()
        return replace(split_scores, chosen_index=None) if self.selection.are_scores_hidden else split_scores

    def get_selected_split(self, criterion: str = "") -> tuple[NodeScores, Split]:
        """Return the node's scores, and the selected attribute's best split by `criterion`.

        An empty `criterion` means the tree's. Raises `Error` if the attribute cannot split the node.
        """
        scores = self.require_split_scores().scores
        candidate = scores.candidates[self.selection.attribute]
        split = candidate.splits.get(criterion or scores.resolved_config.criterion)
        if split is None:
            raise Error(f"{candidate.column.display_name} cannot split these rows.")
        return scores, split
