"""The statement for a whole ensemble: its inputs, the sums of its trees, their link, and the decision rule."""

from collections.abc import Mapping, Sequence

from dtviewer.export.scoring.size_limit import LeafLimit, collect_terms
from dtviewer.export.sql.dialects.base import SOURCE_ALIAS, SqlDialect
from dtviewer.export.sql.outputs import join_select, list_class_literals, name_columns, render_lookup
from dtviewer.export.sql.predicates import InputPredicates
from dtviewer.export.sql.routing import Routing
from dtviewer.export.sql.stages import RESULT_ALIAS, QueryInput, Stages, join_operands
from dtviewer.export.sql.syntax import INDENT
from dtviewer.model.ensembles.additive_form import AdditiveForm, ScoreLink
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.kernels.codes import WEIGHT_TOLERANCE
from dtviewer.progress import Progress

MAX_ENSEMBLE_LEAVES = 100_000
# PostgreSQL raises an error if EXP overflows or underflows, and other engines if it overflows.
_MAX_EXPONENT = 600
_CONSTANT_INPUT = QueryInput("x0", "0", "0")  # for an ensemble that has no splits
_CLASS_CODE = "class_code"


class EnsembleStatement:
    """Renders the ensemble of `model`. `predicates` has an entry for each attribute index that it uses."""

    def __init__(
        self,
        model: FittedModel,
        predicates: Mapping[int, InputPredicates],
        from_text: str,
        dialect: SqlDialect,
        progress: Progress,
    ) -> None:
        self.leaf_count = 0
        self.has_shared_rows = False
        self._model = model
        self._dialect = dialect
        self._form = AdditiveForm(model)
        # The trees are rendered first, because they determine which categories the inputs must tell apart.
        scores = self._render_scores(predicates, progress)
        inputs = [column_predicates.create_input() for column_predicates in predicates.values()]
        self.stages = Stages(inputs or [_CONSTANT_INPUT], from_text)
        self.stages.add_stage("scores", scores)
        self._probability_names = [f"p{code}" for code in range(len(model.target.labels))]
        if not model.is_regression:
            self._add_probabilities(list(scores))
            self._add_decision()

    def render(self, aliases: Sequence[str]) -> str:
        """Return the statement. The quoted `aliases` name the prediction, and then any probabilities."""
        if self._model.is_regression:
            expressions = [f"{RESULT_ALIAS}.score0"]
            if self._form.link is ScoreLink.MEAN:
                expressions = [f"{RESULT_ALIAS}.score0 / {self._form.round_count}"]
            elif self._form.link is ScoreLink.EXPONENTIAL:
                expressions = [self._render_exp(f"{RESULT_ALIAS}.score0")]
        else:
            class_code = f"{RESULT_ALIAS}.{_CLASS_CODE}"
            probabilities = [f"{RESULT_ALIAS}.{name}" for name in self._probability_names]
            class_literals = list_class_literals(self._model.target, self._dialect)
            expressions = [
                render_lookup(class_code, dict(enumerate(class_literals)), "NULL"),
                render_lookup(class_code, dict(enumerate(probabilities)), "NULL"),
                *probabilities,
            ]
        select = join_select([f"{SOURCE_ALIAS}.*", *name_columns(expressions, aliases)], self.stages.render_join())
        return f"{self.stages.render_with_clause()}\n{select}"

    def _render_scores(self, predicates: Mapping[int, InputPredicates], progress: Progress) -> dict[str, str]:
        """Return the sum of each output, by its column name."""
        dialect = self._dialect
        operands = [[dialect.render_double(score)] for score in self._form.initial_scores.tolist()]
        character_count = 0
        limit = LeafLimit("An SQL query", MAX_ENSEMBLE_LEAVES)
        for term in collect_terms(self._model, self._form, limit, progress):
            tree = term.build_score_tree()
            routing = Routing(tree, predicates, progress, character_count=character_count)
            literals = {node: dialect.render_double(float(tree.predictions[node])) for node in routing.final_nodes}
            operands[term.output].append(routing.render_case(literals.__getitem__))
            character_count = routing.character_count
            self.leaf_count += tree.leaf_count
            self.has_shared_rows |= routing.has_shared_rows
        return {
            f"score{output}": dialect.cast_to_double(join_operands(output_operands, "+"))
            for output, output_operands in enumerate(operands)
        }

    def _add_probabilities(self, score_names: Sequence[str]) -> None:
        """Add the stages from the scores to the class probabilities. If a score is NULL, so are all of those."""
        link = self._form.link
        score = score_names[0]
        if link is ScoreLink.LOGISTIC:
            # Each class has its own formula, because 1 - p would lose the digits of a small probability.
            probabilities = [f"1 / (1 + {self._render_exp(exponent)})" for exponent in (score, f"-{score}")]
        elif link is ScoreLink.BINARY_VOTE:
            voter_count = self._form.round_count
            probabilities = [f"({voter_count} - {score}) / {voter_count}", f"{score} / {voter_count}"]
        else:
            weight_names = self._add_exponentials(score_names) if link is ScoreLink.SOFTMAX else score_names
            self.stages.add_stage("totals", {"total": join_operands(weight_names, "+")}, weight_names)
            probabilities = [f"{name} / total" for name in weight_names]
        self.stages.add_stage("probabilities", dict(zip(self._probability_names, probabilities, strict=True)))

    def _add_exponentials(self, score_names: Sequence[str]) -> list[str]:
        """Add the stages for the numerators of the softmax, and return their column names."""
        self.stages.add_maximum("max_score", score_names, score_names)
        exponentials = {f"exp_{name}": self._render_exp(f"{name} - max_score") for name in score_names}
        self.stages.add_stage("exponentials", exponentials)
        return list(exponentials)

    def _render_exp(self, exponent: str) -> str:
        """Return the exponential of `exponent`, which is first clipped to the range that every engine accepts."""
        limit = _MAX_EXPONENT
        bounds = f"WHEN {exponent} < -{limit} THEN -{limit} WHEN {exponent} > {limit} THEN {limit}"
        return self._dialect.math_templates["exp"].format(f"CASE {bounds} ELSE {exponent} END")

    def _add_decision(self) -> None:
        """Add the stages that select the class code as `select_classes` does. It is NULL if the probabilities are."""
        dialect = self._dialect
        names = self._probability_names
        threshold = self._model.decision_threshold
        candidates = dict(enumerate(names))
        for code, cost in enumerate(self._model.predictor.costs.tolist()):
            candidates[code] = f"{names[code]} * {dialect.render_double(cost)}"
        conditions = {}
        if threshold:
            min_probability = dialect.render_double(threshold.min_probability)
            conditions[threshold.positive_class] = f"{names[threshold.positive_class]} >= {min_probability}"
            del candidates[threshold.positive_class]
        # The last candidate needs no comparison, so with two, the first is compared with the second.
        *first_codes, last_code = candidates
        best_candidate = candidates[last_code]
        if len(first_codes) > 1:
            best_candidate = "max_probability"
            self.stages.add_maximum(best_candidate, list(candidates.values()), names)
        for code in first_codes:
            conditions[code] = f"{candidates[code]} >= {best_candidate} - {dialect.render_double(WEIGHT_TOLERANCE)}"
        conditions[last_code] = f"{names[last_code]} IS NOT NULL"
        clauses = "".join(f"{2 * INDENT}WHEN {condition} THEN {code}\n" for code, condition in conditions.items())
        self.stages.add_stage("classes", {_CLASS_CODE: f"CASE\n{clauses}{INDENT}END"}, names)
