"""The limit on the leaves of an exported ensemble."""

from collections.abc import Iterable
from typing import NamedTuple

from dtviewer.errors import Error
from dtviewer.model.ensembles.additive_form import AdditiveForm, ScoreTerm
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress


class LeafLimit(NamedTuple):
    """The greatest number of leaves that a format holds. `subject` starts a sentence, as in "An SQL query"."""

    subject: str
    max_leaf_count: int

    def check_rounds(self, model: FittedModel, leaf_counts: Iterable[int], round_count: int) -> None:
        """Raise `Error` as soon as `leaf_counts`, one for each of the rounds of `model`, exceed the limit."""
        total_count = 0
        for round_index, leaf_count in enumerate(leaf_counts):
            total_count += leaf_count
            if total_count > self.max_leaf_count:
                raise Error(self._describe_excess(model, round_index, round_count))

    def _describe_excess(self, model: FittedModel, fitting_count: int, round_count: int) -> str:
        """Return the refusal of `round_count` rounds, of which the first `fitting_count` are within the limit."""
        limit = f"{self.subject} holds up to {self.max_leaf_count:,} leaves"
        if model.model_import:
            return f"{limit}, and the imported model needs more. Export a smaller model, or predict a file."
        if not fitting_count:
            return f"{limit}, and even trees=1 needs more. Set a lower max_depth, or predict a file."
        return (
            f"{limit}, and trees={round_count} needs more. "
            f"Set trees={fitting_count} or fewer, set a lower max_depth, or predict a file."
        )


def collect_terms(model: FittedModel, form: AdditiveForm, limit: LeafLimit, progress: Progress) -> list[ScoreTerm]:
    """Return the terms of `form`, which is that of `model`. Raise `Error` as soon as they exceed `limit`."""
    terms = []

    def collect_round(round_index: int) -> int:
        leaf_count = 0
        for term in form.iterate_terms(round_index):
            progress.check_cancelled()
            terms.append(term)
            leaf_count += term.leaf_count
            if leaf_count > limit.max_leaf_count:
                break
        return leaf_count

    limit.check_rounds(model, map(collect_round, range(form.round_count)), form.round_count)
    return terms
