"""An ensemble on one slide: its finding, its score, and the importance beside the partial dependence."""

from dataclasses import dataclass, replace
from typing import Self

from dtviewer.data.encoding.column import Floats
from dtviewer.model.evaluation.evaluation import Evaluation
from dtviewer.model.explanation.leading_attributes import LeadingAttributes, compute_leading_attributes
from dtviewer.model.fit_pipeline import FitPipeline
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress
from dtviewer.scene.charts.dependence_chart import draw_dependence_panels
from dtviewer.scene.pages.page_layout import PageLayout
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.scene.pages.page_sharing import MIN_SHARED_PAGE_WIDTH, SHARED_SPACING, draw_heading
from dtviewer.scene.pages.report_sections import build_slide_importance_chart
from dtviewer.scene.shapes import PlacedScene, Scene, build_paragraph, combine_scenes, flatten_scene, stack_scenes
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.text import ensemble_finding
from dtviewer.text.diagnostics.slide_text import SlideText

_DEPENDENCE_COUNT = 2
_MAX_IMPORTANCE_ROWS = 10
_IMPORTANCE_WIDTH_FRACTION = 0.42
_MIN_PANEL_HEIGHT = 155.0
_MIN_CURVES_HEIGHT = 250.0  # one panel under its headings
_TOP_SPACING = 6.0
_HEADING_SPACING = 4.0
_TIGHT_CONTENT_SIZE = (916.0, 420.0)


@dataclass(frozen=True)
class EnsembleSlide:
    """The exportable slide of a whole ensemble. `leading` is None until `prepare` has computed it."""

    model: FittedModel
    fit_pipeline: FitPipeline | None
    evaluation: Evaluation | None
    slide_text: SlideText
    leading: LeadingAttributes | None = None
    needs_multiple_pages: bool = False

    @property
    def title(self) -> str:
        """The finding, or before `prepare` a title that names only the target."""
        if self.leading is None:
            return self.slide_text.title
        return ensemble_finding.describe_ensemble_finding(self.model, self.evaluation, self.leading)

    @property
    def caption(self) -> str:
        """The score, with its baseline."""
        return self.slide_text.caption

    def prepare(self, progress: Progress, dependence_count: int = _DEPENDENCE_COUNT) -> Self:
        """Return the slide with its importances, and with the partial dependence on `dependence_count` attributes."""
        if self.leading is not None:
            return self
        leading = compute_leading_attributes(self.fit_pipeline, self.model, dependence_count, progress)
        return replace(self, leading=leading)

    def build_pages(self, setup: PageSetup, *, multi_page: bool, progress: Progress) -> list[Scene]:
        """Return the one page. A page that is too small for two charts has only the importance."""
        if self.leading is None:
            return self.prepare(progress).build_pages(setup, multi_page=multi_page, progress=progress)
        page_layout = PageLayout(setup, self.title, self.caption, footnote=self.slide_text.footnote)
        available_size = _TIGHT_CONTENT_SIZE if setup.shape == "tight" else page_layout.available_size
        content = self._draw_charts(self.leading, available_size, page_layout.theme)
        importance_note = build_slide_importance_chart(self.model, self.leading.importances).caption
        return [page_layout.compose_page(content, [*self.slide_text.speaker_notes, importance_note])]

    def _draw_charts(self, leading: LeadingAttributes, available_size: Size, theme: Theme) -> Scene:
        """Return the importance, beside as many of the curves as fit."""
        width, page_height = available_size
        height = page_height - _TOP_SPACING
        importance_chart = build_slide_importance_chart(self.model, _keep_leading_importances(leading))
        has_curves = bool(leading.dependences) and width >= MIN_SHARED_PAGE_WIDTH and height >= _MIN_CURVES_HEIGHT
        left_width = _IMPORTANCE_WIDTH_FRACTION * width if has_curves else width
        left_heading = draw_heading(ensemble_finding.format_importance_heading(self.model), left_width, theme)
        bars = importance_chart.draw_on_slide((left_width, height - left_heading.height - _HEADING_SPACING), theme)
        left_column = stack_scenes([left_heading, bars], _HEADING_SPACING)
        if not has_curves:
            return left_column

        right_x = left_width + SHARED_SPACING
        right_width = width - right_x
        heading_text = ensemble_finding.format_dependence_heading(leading.dependences[0])
        right_heading = draw_heading(heading_text, right_width, theme)
        method = ensemble_finding.describe_dependence_rows(leading.dependences)
        method_line = build_paragraph(method, right_width, theme.muted_foreground)
        panels_height = height - right_heading.height - method_line.height - 2 * _HEADING_SPACING
        dependences = leading.dependences[: max(1, int(panels_height // _MIN_PANEL_HEIGHT))]
        panels = draw_dependence_panels(dependences, (right_width, panels_height), theme, column_count=1)
        described_panels = flatten_scene(panels, f"{heading_text}. {method}.")
        right_column = stack_scenes([right_heading, method_line, described_panels], _HEADING_SPACING)

        parts = [PlacedScene(left_column, y=_TOP_SPACING), PlacedScene(right_column, x=right_x, y=_TOP_SPACING)]
        return combine_scenes(parts, width, _TOP_SPACING + max(height, left_column.height, right_column.height))


def _keep_leading_importances(leading: LeadingAttributes) -> Floats | None:
    """Return the importances with zero for the attributes that the slide leaves out, as those get no bar."""
    if leading.importances is None:
        return None
    importances = leading.importances.copy()
    importances[leading.ranking[_MAX_IMPORTANCE_ROWS:]] = 0
    return importances
