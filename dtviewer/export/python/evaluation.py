"""The function of an exported module that evaluates its tree or its ensemble."""

from collections.abc import Sequence

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.export.python.inputs import InputFunction
from dtviewer.export.python.literals import INDENT, render_collection, render_float, render_tuple
from dtviewer.export.python.nested_tree import NestedTree, can_nest_tree
from dtviewer.export.python.tree_tables import TableRenderer, join_groups
from dtviewer.export.scoring.size_limit import LeafLimit, collect_terms
from dtviewer.model.ensembles.additive_form import AdditiveForm, ScoreLink, build_routing_tree
from dtviewer.model.ensembles.voting import VotingEnsemble
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress

MAX_ENSEMBLE_LEAVES = 1_000_000
_CLASS_RESULT = "return CLASSES[class_index], dict(zip(CLASSES, probabilities))"


class EvaluationFunction:
    """Renders `evaluate_model(inputs)`, which returns a number, or a class and the probabilities by class."""

    def __init__(
        self, model: FittedModel, inputs: InputFunction, class_literals: Sequence[str], progress: Progress
    ) -> None:
        self.table: str | None = None  # the text that the code reads as TREES, if it does
        self._model = model
        self._inputs = inputs
        self._class_literals = class_literals
        self._progress = progress
        self._tables = TableRenderer(model.used_attributes, progress)
        self._limit = LeafLimit("A Python module", MAX_ENSEMBLE_LEAVES)
        self._constants: list[str] = []
        self.code = "\n\n\n".join([*self._list_functions(), *filter(None, ["\n".join(self._constants)])])

    def _list_functions(self) -> list[str]:
        model = self._model
        result = "the predicted number" if model.is_regression else "the predicted class, and the class probabilities"
        header = f'def evaluate_model(inputs):\n{INDENT}"""Return {result}."""'
        if model.ensemble or not can_nest_tree(model.tree):
            return [f"\n{INDENT}".join([header, *self._list_table_statements()])]
        nested_tree = NestedTree(model.tree, self._inputs.operands, self._render_output, "divide_row(inputs)")
        functions = ["\n".join([header, *nested_tree.iterate_lines()])]
        if model.tree.predictor.fractional_routing:
            docstring = '"""Evaluate the same tree for a row that C4.5 divides among branches at a missing value."""'
            functions.append(f"\n{INDENT}".join(["def divide_row(inputs):", docstring, *self._list_table_statements()]))
        return functions

    def _render_output(self, node: int, indent: str) -> str:
        """Return the expression for the result at `node` of the single tree."""
        tree = self._model.tree
        if tree.is_regression:
            return render_float(tree.predictions[node])
        probabilities = tree.get_class_weights(node) / tree.get_weight(node)
        items = [
            f"{self._class_literals[code]}: {render_float(probabilities[code])}"
            for code in np.flatnonzero(probabilities).tolist()
        ]
        return f"{self._class_literals[int(tree.predictions[node])]}, {render_collection('{}', items, indent)}"

    def _list_table_statements(self) -> list[str]:
        """Set `table`, and return the statements that evaluate it."""
        model = self._model
        values = []
        for index, operand in self._inputs.operands.items():
            labels = self._inputs.label_constants.get(index)
            values.append(f"encode_label({operand}, {labels})" if labels else operand)
        if model.ensemble is None:
            statements = self._list_tree_statements()
        elif isinstance(model.ensemble, VotingEnsemble) and not model.is_regression:
            statements = self._list_voting_statements(model.ensemble)
        else:
            statements = self._list_score_statements()
        return [f"values = {render_collection('[]', values, INDENT)}", *statements]

    def _list_tree_statements(self) -> list[str]:
        tree = self._model.tree
        if tree.is_regression:
            self.table = self._tables.render_number_tree(tree)
            return ["return sum_trees(TREES[0], values)"]
        self.table = self._tables.render_class_tree(tree, tree.predictor)
        arguments = self._add_decision_constants()
        return [f"class_index, probabilities = classify_row(TREES[0][0], values, {arguments})", _CLASS_RESULT]

    def _list_voting_statements(self, ensemble: VotingEnsemble) -> list[str]:
        """Return the statements for a vote. It is no sum of scores, as C4.5 votes after it has divided a row."""
        members = ensemble.members
        self._limit.check_rounds(self._model, (member.leaf_count for member in members), len(members))
        tables = []
        for member in members:
            tree = build_routing_tree(member.predictor, self._model.attributes)
            tables.append(self._tables.render_class_tree(tree, member.predictor))
        self.table = join_groups([tables])
        function_name = "average_probabilities" if ensemble.uses_soft_voting else "count_votes"
        self._constants.append(f"TREE_COSTS = {self._render_costs(members[0].predictor.costs)}")
        return [f"probabilities = {function_name}(TREES[0], values, TREE_COSTS)", *self._list_decision_statements()]

    def _list_score_statements(self) -> list[str]:
        """Return the statements for a sum of scores. TREES then has a group of trees for each score."""
        form = AdditiveForm(self._model)
        tables: list[list[str]] = [[] for _ in form.initial_scores]
        for term in collect_terms(self._model, form, self._limit, self._progress):
            tables[term.output].append(self._tables.render_number_tree(term.build_score_tree()))
        self.table = join_groups(tables)
        if form.link is ScoreLink.SOFTMAX:
            self._constants.append(f"INITIAL_SCORES = {render_tuple(map(render_float, form.initial_scores))}")
            return [
                "scores = [sum_trees(trees, values, score) for trees, score in zip(TREES, INITIAL_SCORES)]",
                "probabilities = compute_softmax(scores)",
                *self._list_decision_statements(),
            ]
        if form.link is ScoreLink.MEAN:
            return [f"return sum_trees(TREES[0], values) / {form.round_count}"]
        score = f"sum_trees(TREES[0], values, initial_score={render_float(form.initial_scores[0])})"
        if form.link is ScoreLink.LOGISTIC:
            return [
                f"log_odds = {score}",
                "probabilities = compute_softmax([0.0, log_odds])",
                *self._list_decision_statements(),
            ]
        return [f"return math.exp({score})" if form.link is ScoreLink.EXPONENTIAL else f"return {score}"]

    def _list_decision_statements(self) -> list[str]:
        return [f"class_index = select_class(probabilities, {self._add_decision_constants()})", _CLASS_RESULT]

    def _add_decision_constants(self) -> str:
        """Add the costs and any decision threshold to the constants, and return them as arguments."""
        self._constants.append(f"COSTS = {self._render_costs(self._model.predictor.costs)}")
        threshold = self._model.decision_threshold
        if threshold is None:
            return "COSTS"
        self._constants.append(f"THRESHOLD = ({threshold.positive_class}, {render_float(threshold.min_probability)})")
        return "COSTS, THRESHOLD"

    def _render_costs(self, costs: Floats) -> str:
        """Return the tuple of `costs`, which are empty if all are equal."""
        return render_tuple(map(render_float, costs if len(costs) else np.ones(len(self._class_literals))))
