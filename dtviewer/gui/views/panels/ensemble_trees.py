"""The view of an ensemble's members."""

from functools import partial

from PySide6.QtCore import QModelIndex, QSignalBlocker

from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import ElidedLabel, create_column_layout, create_row_layout
from dtviewer.gui.style.colours import get_current_theme
from dtviewer.gui.style.spacing import SPACE_S
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.gui.views.panel import ChartFactory, Panel, PanelContext
from dtviewer.gui.views.tree_gallery import TreeGallery
from dtviewer.gui.views.view import Page, View
from dtviewer.model.ensembles.boosting import get_boosted_ensemble
from dtviewer.model.ensembles.forest import get_bagged_ensemble
from dtviewer.model.inspection import importance
from dtviewer.scene.charts.forest_charts import build_gallery_chart
from dtviewer.scene.theme import get_class_colours

_BAGGED_CAPTION = "Root split, size and out-of-bag score"


class EnsembleTreesPanel(Panel):
    """A gallery of the ensemble's members, in which the user selects the one to display."""

    def __init__(self, context: PanelContext, title: str) -> None:
        super().__init__(context, title, context.session.model_settled, context.session.member_settled)
        self.gallery = TreeGallery()
        self._caption = ElidedLabel(_BAGGED_CAPTION, muted=True)
        tooltip = "Select the tree that agrees most with the whole forest, on its out-of-bag rows"
        self.typical_tree_button = create_button(
            "Most typical tree", self._find_representative_member, tooltip, variant=ButtonVariant.OUTLINE
        )
        self.setLayout(
            create_column_layout(
                self.gallery,
                create_row_layout(self._caption, self.typical_tree_button, stretch_item=self._caption),
                stretch_item=self.gallery,
                spacing=SPACE_S,
            )
        )
        self.gallery.selectionModel().currentChanged.connect(lambda index: self._on_current_changed(index))

    def create_figure_factory(self) -> ChartFactory:
        """Return a factory for the gallery as a chart."""
        _, fitted_model = self.session.require_final_model()
        display_options = self.session.display_options
        return lambda _: build_gallery_chart(fitted_model, display_options)

    def refresh(self) -> None:
        """Show the current ensemble, with the displayed member selected."""
        fitted_model = self.session.final_model
        colours: list[str] = []
        if fitted_model:
            colours = get_class_colours(
                fitted_model.tree.target,
                fitted_model.tree_model.positive_class,
                self.session.display_options.colours,
                get_current_theme(),
            )
        self.gallery.set_fitted_model(fitted_model, colours)
        if fitted_model and fitted_model.ensemble:
            is_bagged = get_bagged_ensemble(fitted_model) is not None
            caption = _BAGGED_CAPTION if is_bagged else "Root split and size"
            if get_boosted_ensemble(fitted_model):
                caption = "Each tree's round, root split and size"
            self._caption.setText(caption)
            self.typical_tree_button.setVisible(is_bagged)
            with QSignalBlocker(self.gallery.selectionModel()):
                self.gallery.setCurrentIndex(self.gallery.member_model.index(fitted_model.member_index))
            self.gallery.viewport().update()

    def _on_current_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self.session.show_member(index.row())

    def _find_representative_member(self) -> None:
        """Start a job that finds the member that agrees most with the forest, and then displays it."""
        fitted_model = self.session.final_model
        forest = get_bagged_ensemble(fitted_model) if fitted_model else None
        if forest is None:
            return

        def on_success(oob_curve: importance.OobCurve | None) -> None:
            current_model = self.session.final_model
            current_forest = get_bagged_ensemble(current_model) if current_model else None
            if oob_curve and current_forest and current_forest.resolved_config == forest.resolved_config:
                self.session.show_member(oob_curve.representative_member_index)

        task = partial(importance.compute_oob_curve, forest)
        self.session.jobs.start_job(JobKind.FIND_REPRESENTATIVE_MEMBER, "Comparing the trees", task, on_success)


ENSEMBLE_TREES_VIEW = View(
    id="ensemble trees",
    title="Trees",
    description="The ensemble's trees. The selected one is on the Tree page",
    page=Page.EXPLAIN,
    create_panel=EnsembleTreesPanel,
    is_applicable=lambda fitted_model: fitted_model.ensemble is not None,
    requirement=Requirement.NONE,
)
