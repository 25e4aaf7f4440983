"""The empty state that stands in for whatever an imported model cannot show."""

from typing import NamedTuple

from dtviewer.document.edits.model_rebinding import list_target_choices
from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.card import EmptyState
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.window_services import WindowServices
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.style_sheet import ButtonVariant


class _Remedy(NamedTuple):
    """What the model lacks, and the command that supplies it."""

    title: str
    message: str  # `{purpose}` completes "To …,"
    button_text: str
    command_id: str


_OPEN_TABLE = _Remedy(
    "The model has no table",
    "To {purpose}, open or drop a table with the model's columns.",
    "Open table…",
    "open table",
)
_OPEN_LABELLED_TABLE = _Remedy(
    "The table has no target",
    "To {purpose}, open a table with the column that the model predicts.",
    "Open table…",
    "open table",
)
_CHOOSE_TARGET = _Remedy(
    "No column is the target",
    "To {purpose}, choose the column that the model predicts.",
    "Choose the target…",
    "choose target",
)
_REGROW = _Remedy("The model is imported", "To {purpose}, grow one like it on this table.", "Regrow here", "regrow")


class RequirementState(EmptyState):
    """Names the first requirement that the session does not satisfy, with the one button that helps.

    `purpose` is what the user could then do, as in "see scores and charts".
    """

    def __init__(self, services: WindowServices, session: Session, icon_name: str, purpose: str) -> None:
        self.button = create_button(_OPEN_TABLE.button_text, variant=ButtonVariant.OUTLINE)
        super().__init__(icon_name, "", "", self.button)
        self._commands = services.commands
        self._session = session
        self._purpose = purpose
        self.setFocusProxy(self.button)
        self.button.clicked.connect(self._run_remedy)
        session.changed.connect(self._refresh)
        session.availability_changed.connect(self._refresh)
        self._refresh()

    def _select_remedy(self) -> _Remedy:
        session = self._session
        if not session.satisfies(Requirement.ROWS):
            return _OPEN_TABLE
        if session.satisfies(Requirement.TARGET) or session.document.config.imported_model is None:
            return _REGROW
        return _CHOOSE_TARGET if list_target_choices(session.document) else _OPEN_LABELLED_TABLE

    def _run_remedy(self) -> None:
        self._commands.actions[self._select_remedy().command_id].trigger()

    def _refresh(self) -> None:
        remedy = self._select_remedy()
        self.title_label.setText(remedy.title)
        self.message_label.setText(remedy.message.format(purpose=self._purpose))
        self.button.setText(remedy.button_text)
        self.button.setAccessibleName(remedy.button_text)
