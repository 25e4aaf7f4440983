"""The actions that open the playground and regenerate its table."""

from dataclasses import replace

from dtviewer.data.synthetic import DEFAULT_ROW_COUNT, MAX_SEED, MOONS, Problem, SampleSpec, create_default_spec
from dtviewer.document.edits.playground import create_playground_document, regenerate_table
from dtviewer.gui.actions.document_guard import DocumentGuard
from dtviewer.gui.state.session import Session


class PlaygroundActions:
    """Another table is replaced only through the document guard. A change to a generated one is an undo step."""

    def __init__(self, session: Session, document_guard: DocumentGuard) -> None:
        self._session = session
        self._guard = document_guard

    @property
    def sample_spec(self) -> SampleSpec | None:
        """What the open table was generated from, or None if it was not generated or none is open."""
        return self._session.document.table.sample_spec if self._session.history else None

    def open_playground(self, problem: Problem = MOONS) -> None:
        """Replace the open document by the default sample of `problem`."""
        document = create_playground_document(create_default_spec(problem))
        self._guard.guard_replace(lambda _: self._guard.replace_document(document, None))

    def choose_problem(self, problem: Problem) -> None:
        """Generate the table from `problem`. The noise is kept unless its meaning changes."""
        sample_spec = self.sample_spec
        if sample_spec is None:
            self.open_playground(problem)
            return
        has_same_task = problem.is_regression == sample_spec.problem.is_regression
        noise = sample_spec.noise if has_same_task else problem.default_noise
        row_count = sample_spec.row_count or DEFAULT_ROW_COUNT
        new_spec = replace(sample_spec, problem=problem, noise=noise, row_count=row_count)
        if new_spec != sample_spec:
            self._regenerate_table(new_spec, "Choose a dataset", is_adjustment=False)

    def set_row_count(self, row_count: int) -> None:
        """Generate `row_count` points, and keep those that the user added."""
        if sample_spec := self.sample_spec:
            self._regenerate_table(replace(sample_spec, row_count=row_count), "Sample size", is_adjustment=True)

    def set_noise(self, noise: float) -> None:
        """Generate the same points with `noise`, and keep those that the user added."""
        if sample_spec := self.sample_spec:
            self._regenerate_table(replace(sample_spec, noise=noise), "Noise", is_adjustment=True)

    def draw_new_sample(self) -> None:
        """Replace every point by the sample of the next seed. A cleared plane returns to the default size."""
        if sample_spec := self.sample_spec:
            seed = (sample_spec.seed + 1) % (MAX_SEED + 1)
            new_spec = replace(sample_spec, seed=seed, row_count=sample_spec.row_count or DEFAULT_ROW_COUNT)
            self._regenerate_table(new_spec, "New sample", is_adjustment=False)

    def clear_points(self) -> None:
        """Remove every point."""
        if sample_spec := self.sample_spec:
            self._regenerate_table(replace(sample_spec, row_count=0), "Clear the plane", is_adjustment=False)

    def _regenerate_table(self, sample_spec: SampleSpec, undo_label: str, *, is_adjustment: bool) -> None:
        """Apply `sample_spec`. An adjustment keeps the added points, and a quick series of them is one undo step."""
        document = regenerate_table(self._session.document, sample_spec, keep_added_points=is_adjustment)
        self._session.apply_change(document, undo_label, mergeable=is_adjustment)
