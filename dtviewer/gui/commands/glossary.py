"""The command that shows the glossary."""

from dtviewer.gui.commands.context import CommandContext, WorkspaceCommand
from dtviewer.gui.common.menu_layout import MenuGroup
from dtviewer.gui.dialogs.text_dialog import create_definition_list, show_text_dialog
from dtviewer.text.glossary import DEFINITIONS


def _show_terms(context: CommandContext) -> None:
    show_text_dialog(context.services.window, "Terms", create_definition_list(DEFINITIONS))


GLOSSARY_COMMANDS = (
    WorkspaceCommand(
        id="terms",
        menu=MenuGroup.GLOSSARY,
        text="&Terms",
        run=_show_terms,
    ),
)
