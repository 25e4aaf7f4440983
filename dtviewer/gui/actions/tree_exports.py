"""Exports and copies the registered contents of the tree that the window shows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from dtviewer.export.contents import EXPORT_CONTENTS, PINNED_COMPARISON, REPORT, WHOLE_MODEL, WHOLE_TREE, ExportContent
from dtviewer.export.context import ExportContext, WindowState
from dtviewer.gui.actions.exporter import Exporter
from dtviewer.gui.canvas.tree_controller import TreeController
from dtviewer.gui.common.jobs import JobKind
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.dialogs.export_dialog import ExportChoice
from dtviewer.gui.state.comparison_state import ComparisonState
from dtviewer.gui.state.evaluation_state import EvaluationState
from dtviewer.gui.state.selection import Selection
from dtviewer.gui.state.session import Session
from dtviewer.progress import Progress
from dtviewer.scene.pages.comparison import TreeComparison
from dtviewer.scene.pages.ensemble_slide import EnsembleSlide
from dtviewer.scene.pages.page_layout import Exportable, ExportableFactory
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.tree_slides import TreeSlides
from dtviewer.scene.tree.tree_scene import TreeScene
from dtviewer.text.diagnostics.slide_text import build_slide_text


class TreeExports:
    """Builds the export contents from the window's state, and passes them to the exporter."""

    def __init__(
        self,
        services: WindowServices,
        *,
        session: Session,
        selection: Selection,
        evaluation_state: EvaluationState,
        comparison_state: ComparisonState,
        tree_controller: TreeController,
        exporter: Exporter,
    ) -> None:
        self._services = services
        self._session = session
        self._selection = selection
        self._evaluation_state = evaluation_state
        self._comparison_state = comparison_state
        self._tree_controller = tree_controller
        self._exporter = exporter
        self._guard = exporter.document_guard
        self._dragged_slide: EnsembleSlide | None = None

    def create_export_context(self) -> ExportContext | None:
        """Return a snapshot of the current tree and of what is shown of it, or None if there is no tree."""
        fit_pipeline = self._session.fit_pipeline
        fitted_model = self._session.fitted_model
        if fit_pipeline is None or fitted_model is None:
            return None
        evaluation_state = self._evaluation_state
        tree_controller = self._tree_controller
        tree_scene = tree_controller.tree_scene
        node_notes = tree_controller.node_annotations if tree_controller.is_labelling_parts else {}
        tree_slides = TreeSlides(
            fitted_model,
            self._session.display_options,
            build_slide_text(
                fitted_model,
                evaluation_state.evaluation,
                evaluation_state.unstable_splits,
                evaluation_state.larger_tree,
            ),
            node_notes=node_notes,
            halo_nodes=tree_controller.shaded_nodes,
            unstable_nodes=evaluation_state.unstable_splits,
            annotated_edge=tree_controller.labelled_edge,
        )
        viewport_slides = _restrict_to_viewport(tree_slides, tree_scene, tree_controller) if tree_scene else None
        comparison = self._comparison_state.current_comparison
        window_state = WindowState(
            evaluation=evaluation_state.evaluation,
            larger_tree=evaluation_state.larger_tree,
            tree_slides=tree_slides,
            viewport_slides=viewport_slides,
            selected_node=self._selection.node,
            comparison=TreeComparison(comparison, self._session.display_options) if comparison else None,
        )
        return ExportContext(
            fit_pipeline=fit_pipeline,
            model=fitted_model,
            display_options=self._session.display_options,
            decimals=self._selection.decimals,
            window=window_state,
            measures=self._session.document.measures,
        )

    def open_export_dialog(self, selected_content: ExportContent | None = None) -> None:
        """Open the export dialog with `selected_content` selected, or the default content if that is None."""

        def open_dialog(context: ExportContext) -> None:
            choices = [
                self._create_choice(content, content.dialog_title, context)
                for content in EXPORT_CONTENTS
                if content.dialog_title is not None and content.is_available(context)
            ]
            self._exporter.open_export_dialog(choices, (selected_content or self._get_default_content(context)).id)

        self._run_with_context(open_dialog, needs_comparison=True)

    def save_report(self) -> None:
        """Save the report deck."""
        self._exporter.save_deck(partial(self._create_figure_factory, REPORT), REPORT.id)

    def repeat_last_export(self) -> None:
        """Repeat the last export, or open the export dialog if there is none to repeat."""
        if not self._exporter.repeat_last_export():
            self.open_export_dialog()

    def copy_tree_image(self) -> None:
        """Copy the default content to the clipboard as an image."""

        def copy_image(context: ExportContext) -> None:
            exportable, setup = self._build_default_picture(context)
            self._exporter.copy_image(exportable, setup)

        self._run_with_context(copy_image, needs_comparison=self._comparison_state.is_observed)

    def get_drag_content(self) -> tuple[Exportable, PageSetup] | None:
        """Return the content and the page setup for a drag from the Copy button, or None if there is nothing."""
        context = self.create_export_context() if self._guard.can_export() else None
        if context is None:
            return None
        exportable, setup = self._build_default_picture(context)
        if not isinstance(exportable, EnsembleSlide):
            return exportable, setup
        # A drag is rendered on this thread, so the slide's slow work must be done by a job first.
        slide = self._dragged_slide
        if slide and slide.model is exportable.model and slide.evaluation is exportable.evaluation:
            return slide, setup
        if not self._services.jobs.has_running_job(JobKind.COPY_TO_CLIPBOARD):
            self._services.jobs.start_job(
                JobKind.COPY_TO_CLIPBOARD, "Preparing the slide", exportable.prepare, self._store_dragged_slide
            )
        return None

    def _store_dragged_slide(self, slide: EnsembleSlide) -> None:
        self._dragged_slide = slide
        self._services.status_bar.show_message("The slide is ready to drag")

    def _build_default_picture(self, context: ExportContext) -> tuple[Exportable, PageSetup]:
        """Return what Copy takes. In a lesson that is the canvas's tree, even if it is a member of an ensemble."""
        content = self._get_default_content(context, prefers_tree=context.model.uses_lesson_presentation)
        return content.build(context, Progress()), self._services.preferences.export_options.setup

    def _get_default_content(self, context: ExportContext, *, prefers_tree: bool = False) -> ExportContent:
        """Return the comparison while it is on screen, or else an ensemble's slide unless `prefers_tree`.

        Otherwise it is the last exported picture of the tree, or the whole tree.
        """
        if self._comparison_state.is_observed and PINNED_COMPARISON.is_available(context):
            return PINNED_COMPARISON
        if WHOLE_MODEL.is_available(context) and not prefers_tree:
            return WHOLE_MODEL
        last_id = self._services.preferences.export_options.choice_id
        for content in EXPORT_CONTENTS:
            is_single_tree = content.is_tree_picture and content not in (PINNED_COMPARISON, WHOLE_MODEL)
            if content.id == last_id and is_single_tree and content.is_available(context):
                return content
        return WHOLE_TREE

    def _create_choice(self, content: ExportContent, title: str, context: ExportContext) -> ExportChoice:
        file_stem = self._guard.file_stem
        if not content.is_tree_picture:
            file_stem = f"{file_stem}-{content.id}"
        elif content is WHOLE_TREE and context.model.ensemble:
            title = "Displayed tree only"
            file_stem = f"{file_stem}-{content.id}-{context.model.member_index + 1}"
        return ExportChoice(
            id=content.id,
            title=title,
            description=content.help,
            exportable=content.build(context, Progress()),
            figure_provider=partial(self._create_figure_factory, content),
            file_stem=file_stem,
        )

    def _create_figure_factory(self, content: ExportContent) -> ExportableFactory:
        """Return a factory for `content`, or for the whole model if `content` is no longer available."""
        self._session.require_final_model()
        if content is PINNED_COMPARISON and self._session.document.pinned:
            compare_models = self._comparison_state.create_comparison_task()
            display_options = self._session.display_options
            return lambda progress: TreeComparison(compare_models(progress), display_options)
        context = self.create_export_context()
        assert context, "create_export_context returned None for a final model"
        available_content = content if content.is_available(context) else WHOLE_MODEL
        return partial(available_content.build, context)

    def _run_with_context(self, callback: Callable[[ExportContext], object], *, needs_comparison: bool) -> None:
        """Call `callback` with the export context once the document guard allows, or report that there is no tree.

        With `needs_comparison`, it also waits for the comparison with any pinned tree.
        """

        def run_callback() -> None:
            if needs_comparison and self._comparison_state.start_comparison():
                self._guard.guard_export(run_callback)
            elif context := self.create_export_context():
                callback(context)
            else:
                self._services.banner.show_error(f"There is no tree to export. {self._session.error_message}")

        self._guard.guard_export(run_callback)


def _restrict_to_viewport(whole_tree: TreeSlides, tree_scene: TreeScene, tree_controller: TreeController) -> TreeSlides:
    """Return `whole_tree` limited to the nodes in the viewport, and rooted at their lowest common ancestor."""
    tree = whole_tree.model.tree
    viewport = tree_controller.canvas.visible_rect
    visible_refs = {
        node_ref
        for node_ref in tree_controller.canvas.selectable_nodes
        if tree_scene.get_body_rect(node_ref).intersects(viewport)
    }
    paths = [tree.get_path_nodes(node_ref.node) for node_ref in visible_refs if node_ref.kind == "node"]
    if not paths:
        paths = [[tree_scene.view.root.node]]
    common_ancestors = [nodes[0] for nodes in zip(*paths, strict=False) if len(set(nodes)) == 1]
    ancestors = {node for path in paths for node in path[:-1]}
    expandable_refs = {
        node_ref
        for node_ref in (*tree_scene.expanded_branches, *tree_scene.merged_split_cards)
        if node_ref.kind == "pruned"
        or node_ref.node in ancestors
        or (node_ref in visible_refs and tree.is_leaf[node_ref.node])
    }
    if tree_scene.view.is_horizontal:
        display_options = replace(whole_tree.display_options, direction="right")
    else:
        display_options = replace(whole_tree.display_options, direction="down")
    return replace(
        whole_tree,
        display_options=display_options,
        root=common_ancestors[-1],
        expandable_nodes=expandable_refs,
        highlighted_path=tree_controller.highlighted_path,
    )
