"""The status bar, which shows a temporary message, or the progress of a job with a Cancel button."""

import time

from PySide6.QtCore import QPointF, Qt, QTimer
from PySide6.QtGui import QColor, QEnterEvent, QHideEvent, QPalette
from PySide6.QtWidgets import QFrame, QGraphicsDropShadowEffect, QProgressBar, QWidget

from dtviewer.gui.common.buttons import create_button
from dtviewer.gui.common.jobs import JobRunner
from dtviewer.gui.common.widgets import PlainTextLabel, create_column_layout, create_row_layout, wrap_layout
from dtviewer.gui.style.spacing import SPACE_L, SPACE_M, SPACE_S, SPACE_XL, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant, Surface, set_surface

_MESSAGE_TIMEOUT_MS = 5000
_REFRESH_INTERVAL_MS = 80
_PROGRESS_DELAY_SECONDS = 0.2  # the progress bar of a shorter job would only flicker
_PROGRESS_STEP_COUNT = 100
_PROGRESS_WIDTH_PIXELS = 140
_SHADOW_OPACITY = 0.25


class StatusBar(QFrame):
    """A toast that floats at the bottom of the window, visible only while it has content."""

    def __init__(self, jobs: JobRunner, window: QWidget) -> None:
        super().__init__(window)
        self._jobs = jobs
        self._window = window
        set_surface(self, Surface.POPUP)
        self._shadow = _create_shadow(window)
        self.message_label = PlainTextLabel()
        self._activity_label = PlainTextLabel()
        self._activity_label.setWordWrap(False)
        self._progress_bar = QProgressBar(textVisible=False)
        self._progress_bar.setFixedWidth(_PROGRESS_WIDTH_PIXELS)
        self._progress_bar.setAccessibleName("Progress")
        self.cancel_button = create_button(
            "Cancel", jobs.stop_visible_jobs, "Stop the work in progress (Esc)", variant=ButtonVariant.OUTLINE
        )
        progress_layout = create_row_layout(
            self._activity_label,
            self._progress_bar,
            self.cancel_button,
            stretch_item=self._activity_label,
            spacing=SPACE_M,
        )
        self._progress_widget = wrap_layout(progress_layout)
        # Opaque, so that the bar's animation does not repaint the widgets under the toast.
        self._progress_widget.setBackgroundRole(QPalette.ColorRole.Base)
        self._progress_widget.setAutoFillBackground(True)
        self._layout = create_column_layout(self.message_label, self._progress_widget, spacing=SPACE_S)
        self._layout.setContentsMargins(SPACE_L, SPACE_S, SPACE_L, SPACE_S)
        self.setLayout(self._layout)
        self.setAccessibleName("Status")
        self.hide()

        self._message_timer = QTimer(self, singleShot=True, interval=_MESSAGE_TIMEOUT_MS)
        self._message_timer.timeout.connect(lambda: self.show_message(""))
        self._refresh_timer = QTimer(self, interval=_REFRESH_INTERVAL_MS)
        self._refresh_timer.timeout.connect(self._refresh_status)
        jobs.changed.connect(self._refresh_status)
        jobs.stopped.connect(lambda: self.show_message("Stopped"))

    @property
    def is_progress_visible(self) -> bool:
        """Whether a job's progress and the Cancel button are shown."""
        return self._progress_widget.isVisible()

    def show_message(self, text: str) -> None:
        """Show `text` until it times out. An empty `text` clears the message."""
        self.message_label.setText(text)
        if text:
            self._message_timer.start()
        else:
            self._message_timer.stop()
        self._refresh_status()

    def update_position(self) -> None:
        """Fit the content, wrapping a long message, and move to the bottom centre, above the other children."""
        self.ensurePolished()
        self._layout.activate()
        message_width = self.message_label.fontMetrics().size(0, self.message_label.text()).width() + 1
        progress_width = 0 if self._progress_widget.isHidden() else self._progress_widget.sizeHint().width()
        padding = 2 * (SPACE_L + self.frameWidth())
        width = min(max(message_width, progress_width) + padding, self._window.width() - 2 * SPACE_XL)
        height = max(self.heightForWidth(width), self.minimumSizeHint().height())
        self.setGeometry((self._window.width() - width) // 2, self._window.height() - height - SPACE_XL, width, height)
        self._shadow.setGeometry(self.geometry())
        self.raise_()
        self._shadow.stackUnder(self)
        self._shadow.setVisible(not self.isHidden())

    def hideEvent(self, event: QHideEvent) -> None:
        """Hide the shadow too."""
        self._shadow.hide()

    def enterEvent(self, event: QEnterEvent) -> None:
        """Clear a message on hover, so that the pointer can reach the widgets under it."""
        if not self._progress_widget.isVisible():
            self.show_message("")

    def _refresh_status(self) -> None:
        """Show the message and the progress of the first slow job, and poll while any job has an activity."""
        visible_jobs = [job for job in self._jobs.running_jobs.values() if job.activity]
        slow_jobs = [job for job in visible_jobs if time.monotonic() - job.start_time > _PROGRESS_DELAY_SECONDS]
        self._progress_widget.setVisible(bool(slow_jobs))
        if slow_jobs:
            activity = slow_jobs[0].activity
            fraction = slow_jobs[0].fraction
            self._activity_label.setText(f"{activity}…")
            maximum = 0 if fraction is None else _PROGRESS_STEP_COUNT  # 0 shows a busy indicator
            self._progress_bar.setMaximum(maximum)
            self._progress_bar.setValue(round(_PROGRESS_STEP_COUNT * (fraction or 0)))
        has_message = bool(self.message_label.text())
        self.message_label.setVisible(has_message)
        self.setVisible(bool(slow_jobs) or has_message)
        if self.isVisible():
            self.update_position()
        if not visible_jobs:
            self._refresh_timer.stop()
        elif not self._refresh_timer.isActive():
            self._refresh_timer.start()


def _create_shadow(window: QWidget) -> QFrame:
    """Return a hidden frame that casts the toast's shadow. On the toast itself, each repaint would blur it again."""
    colour = QColor(Qt.GlobalColor.black)
    colour.setAlphaF(_SHADOW_OPACITY)
    frame = QFrame(window)
    set_surface(frame, Surface.POPUP)
    frame.setGraphicsEffect(
        QGraphicsDropShadowEffect(frame, color=colour, blurRadius=SPACE_XL, offset=QPointF(0, SPACE_XS))
    )
    frame.hide()
    return frame
