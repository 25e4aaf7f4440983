"""Building a lecture's slides, and reading their text."""

from dtviewer.document.document import DisplayOptions
from dtviewer.export.contents import EXPORT_CONTENTS
from dtviewer.export.context import ExportContext
from dtviewer.model.fit_pipeline import FitPipeline
from tests.helpers.models import NULL_PROGRESS, create_config
from tests.helpers.scene_builders import build_all_pages
from tests.helpers.scene_checks import list_box_lines


def create_context(frame, **settings):
    """Return the export context of the last column of `frame`, fitted with `settings`."""
    pipeline = FitPipeline(frame)
    return ExportContext(pipeline, pipeline.fit(create_config(frame, **settings), NULL_PROGRESS), DisplayOptions())


def build_slides(content, context):
    """Return one complete scene for each slide of the lecture `content`."""
    return build_all_pages(EXPORT_CONTENTS[content].build(context, NULL_PROGRESS))


def get_title(slide):
    """Return the title of `slide`."""
    return " ".join(list_box_lines(slide, "title")[0])
