"""The dialog with the version and the credits."""

from PySide6.QtWidgets import QWidget

from dtviewer import __version__
from dtviewer.gui.common.app_heading import AppHeading
from dtviewer.gui.common.widgets import create_column_layout
from dtviewer.gui.dialogs.text_dialog import TextDialog, create_definition_list
from dtviewer.sample_datasets import list_sample_datasets

_DESIGN_CREDITS = {
    "Inter font": "By the Inter Project Authors, under the SIL Open Font License 1.1.",
    "Carlito font": "By Łukasz Dziedzic, under the SIL Open Font License 1.1.",
    "Lucide icons": "By Lucide Icons and Contributors, under the ISC License.",
}


class AboutDialog(TextDialog):
    """Shows the version, and the credits for the fonts, the icons and the samples."""

    def __init__(self, parent: QWidget) -> None:
        sample_credits = {f"{sample.title} sample": sample.credit for sample in list_sample_datasets()}
        credits_view = create_definition_list(_DESIGN_CREDITS | sample_credits)
        heading = create_column_layout(AppHeading(f"dtviewer {__version__}"))
        super().__init__(parent, "About dtviewer", credits_view, heading)
