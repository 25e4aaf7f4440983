"""The playground's controls: the dataset, its size and noise, and the tree's depth."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QSlider, QWidget

from dtviewer.data.synthetic import MAX_NOISE, MAX_ROW_COUNT, PROBLEMS, Problem
from dtviewer.gui.actions.playground_actions import PlaygroundActions
from dtviewer.gui.common.buttons import Button, create_button
from dtviewer.gui.common.requirement import Requirement
from dtviewer.gui.common.widgets import ElidedLabel, create_column_layout, create_row_layout, format_tooltip
from dtviewer.gui.state.session import Session
from dtviewer.gui.style.spacing import CARD_INSET, SPACE_L, SPACE_M, SPACE_S, SPACE_XL, SPACE_XS
from dtviewer.gui.style.style_sheet import ButtonVariant
from dtviewer.model.playground.depth_errors import MAX_DEPTH
from dtviewer.model.settings import SETTINGS

_ROW_COUNT_STEP = 10
_NOISE_STEPS_PER_UNIT = 100
_NOISE_PAGE_STEP = 5
_ROW_COUNT_PAGE_STEP = 5


class LabelledSlider(QWidget):
    """A slider under its name and its value. `on_change` receives each position that the user chooses."""

    def __init__(self, name: str, positions: range, on_change: Callable[[int], object], page_step: int = 1) -> None:
        super().__init__()
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setAccessibleName(name)
        self.slider.setRange(positions[0], positions[-1])
        self.slider.setPageStep(page_step)
        self.slider.valueChanged.connect(on_change)
        self.value_label = ElidedLabel(bold=True, fits_text=True)
        name_label = ElidedLabel(name, muted=True)
        self.setLayout(
            create_column_layout(create_row_layout(name_label, self.value_label, stretch_item=name_label), self.slider)
        )

    def show_value(self, position: int, text: str) -> None:
        """Move the handle to `position` without calling `on_change`, and show `text` as the value."""
        with QSignalBlocker(self.slider):
            self.slider.setValue(position)
        self.slider.setAccessibleDescription(text)
        self.value_label.setText(text)


class PlaygroundControls(QWidget):
    """Follows the document. For a table that was not generated, only the depth can be changed."""

    def __init__(self, session: Session, playground_actions: PlaygroundActions) -> None:
        super().__init__()
        self._session = session
        self._playground_actions = playground_actions
        self.problem_tabs = {problem.id: self._create_tab(problem) for problem in PROBLEMS}
        self.new_sample_button = create_button(
            "New sample",
            playground_actions.draw_new_sample,
            "Replace every point by another sample of this dataset",
            icon_name="dices",
            variant=ButtonVariant.OUTLINE,
        )
        self.clear_button = create_button(
            "Clear", playground_actions.clear_points, "Remove every point, and add your own by clicking"
        )
        self.size_slider = LabelledSlider(
            "Sample size",
            range(MAX_ROW_COUNT // _ROW_COUNT_STEP + 1),
            lambda position: playground_actions.set_row_count(position * _ROW_COUNT_STEP),
            _ROW_COUNT_PAGE_STEP,
        )
        self.noise_slider = LabelledSlider(
            "Noise",
            range(round(MAX_NOISE * _NOISE_STEPS_PER_UNIT) + 1),
            lambda position: playground_actions.set_noise(position / _NOISE_STEPS_PER_UNIT),
            _NOISE_PAGE_STEP,
        )
        self.noise_slider.setToolTip(
            format_tooltip("The probability that a point's class is flipped, or the standard deviation added to y")
        )
        self.depth_slider = LabelledSlider(SETTINGS["max_depth"].title, range(1, MAX_DEPTH + 1), self._set_depth)
        tab_row = create_row_layout(*self.problem_tabs.values(), spacing=SPACE_L)
        slider_row = create_row_layout(spacing=SPACE_XL)
        for slider in (self.size_slider, self.noise_slider, self.depth_slider):
            slider_row.addWidget(slider, stretch=1)
        layout = create_column_layout(
            create_row_layout(tab_row, None, self.clear_button, self.new_sample_button, spacing=SPACE_XS),
            slider_row,
            spacing=SPACE_S,
        )
        layout.setContentsMargins(SPACE_M - CARD_INSET, SPACE_XS, SPACE_M - CARD_INSET, SPACE_S)
        self.setLayout(layout)
        self.setFocusProxy(next(iter(self.problem_tabs.values())))
        session.changed.connect(self._refresh)
        session.model_changed.connect(self._refresh)
        self._refresh()

    def _create_tab(self, problem: Problem) -> Button:
        tab = create_button(problem.title, partial(self._choose_problem, problem), variant=ButtonVariant.TAB)
        tab.setCheckable(True)
        return tab

    def _choose_problem(self, problem: Problem) -> None:
        self._playground_actions.choose_problem(problem)
        self._refresh()  # the click has toggled the tab, even if the document is unchanged

    def _set_depth(self, max_depth: int) -> None:
        self._session.update_settings(SETTINGS["max_depth"].title, mergeable=True, max_depth=max_depth)

    def _refresh(self) -> None:
        sample_spec = self._playground_actions.sample_spec
        for problem_id, tab in self.problem_tabs.items():
            tab.setChecked(sample_spec is not None and sample_spec.problem.id == problem_id)
        for control in (self.new_sample_button, self.clear_button, self.size_slider, self.noise_slider):
            control.setEnabled(sample_spec is not None)
        if sample_spec:
            noise = sample_spec.noise
            noise_text = f"σ = {noise:.2f}" if sample_spec.problem.is_regression else f"{noise:.0%}"
            size_text = f"{sample_spec.row_count:,}"
            if added_row_count := self._session.document.edits.added_row_count:
                size_text += f" + {added_row_count:,}"
            self.size_slider.show_value(sample_spec.row_count // _ROW_COUNT_STEP, size_text)
            self.noise_slider.show_value(round(noise * _NOISE_STEPS_PER_UNIT), noise_text)
        else:
            self.size_slider.show_value(0, "")
            self.noise_slider.show_value(0, "")
        max_depth = self._session.document.config["max_depth"]
        if max_depth is None and self._session.fitted_model and self._session.satisfies(Requirement.GROWN_MODEL):
            max_depth = self._session.fitted_model.training.resolved_config.max_depth
        if max_depth is None:
            self.depth_slider.show_value(MAX_DEPTH, "None")
        else:
            self.depth_slider.show_value(min(max_depth, MAX_DEPTH), f"{max_depth:,}")
