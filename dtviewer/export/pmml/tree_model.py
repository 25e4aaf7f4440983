"""One tree as a TreeModel."""

from collections.abc import Callable, Sequence
from enum import StrEnum

import numpy as np

from dtviewer.export.pmml.markup import Element, create_element, format_double
from dtviewer.export.pmml.predicates import FALSE, TRUE, PredicateFactory, combine_predicates
from dtviewer.export.scoring.split_rules import SplitRule, build_split_rule
from dtviewer.model.ensembles.voting import VotingMember
from dtviewer.model.kernels.codes import ALL_BRANCHES
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress


class MissingStrategy(StrEnum):
    """What an evaluator does when a predicate is unknown."""

    DEFAULT_CHILD = "defaultChild"
    NONE = "none"  # it takes the predicate as false
    WEIGHTED_CONFIDENCE = "weightedConfidence"  # it divides the row among the branches, which needs classes
    NULL_PREDICTION = "nullPrediction"


class TreeRenderer:
    """Renders trees. A row that meets no child's predicate gets the prediction of its node."""

    def __init__(self, predicates: PredicateFactory, progress: Progress) -> None:
        self.predicates = predicates
        self.strategies: set[MissingStrategy] = set()  # of the trees rendered so far
        self.max_depth = 0
        self._progress = progress

    def render_number_tree(self, tree: Tree, header: Sequence[Element], *, has_weights: bool) -> Element:
        """Return the model of the regression tree `tree`. `header` has the elements that precede its nodes."""

        def create_node(node: int) -> Element:
            attributes = {"score": format_double(tree.predictions[node])}
            if has_weights:
                attributes["recordCount"] = format_double(tree.get_weight(node))
            return Element("Node", attributes)

        return self._render_tree(tree, header, create_node)

    def render_class_tree(self, tree: Tree, header: Sequence[Element], class_values: Sequence[str]) -> Element:
        """Return the model of the classification tree `tree`, whose classes are written as `class_values`."""
        divides_rows = tree.predictor.fractional_routing is not None

        def create_node(node: int) -> Element:
            weight = tree.get_weight(node)
            class_weights = tree.get_class_weights(node)
            # An evaluator divides a row by the record counts, and C4.5 by the weights with their costs.
            record_count = tree.get_adjusted_weight(node) if divides_rows else weight
            distributions = []
            for class_value, class_weight in zip(class_values, class_weights.tolist(), strict=True):
                attributes = {
                    "value": class_value,
                    "recordCount": format_double(class_weight * (record_count / weight)),
                }
                if divides_rows:
                    attributes["confidence"] = format_double(class_weight / weight)
                distributions.append(Element("ScoreDistribution", attributes))
            score = class_values[int(tree.predictions[node])]
            return create_element("Node", distributions, score=score, recordCount=format_double(record_count))

        return self._render_tree(tree, header, create_node)

    def render_forest_member(
        self, tree: Tree, header: Sequence[Element], member: VotingMember, class_values: Sequence[str]
    ) -> Element:
        """Return the classification model of `member`, whose splits `tree` has."""
        weights = member.node_weights.decode_weights()
        # By node and class. They are all zero at a node where no row can stop.
        fractions = np.column_stack(list(map(member.predictor.compute_node_estimates, range(len(class_values)))))

        def create_node(node: int) -> Element:
            record_count = format_double(weights[node])
            if not fractions[node].any():
                return create_element("Node", recordCount=record_count)
            distributions = [
                create_element(
                    "ScoreDistribution",
                    value=class_value,
                    recordCount=format_double(fraction * weights[node]),
                    probability=format_double(min(fraction, 1.0)),
                )
                for class_value, fraction in zip(class_values, fractions[node].tolist(), strict=True)
            ]
            score = class_values[int(member.predictor.predictions[node])]
            return create_element("Node", distributions, score=score, recordCount=record_count)

        model = self._render_tree(tree, header, create_node)
        model.attributes = {**model.attributes, "functionName": "classification"}
        return model

    def _render_tree(self, tree: Tree, header: Sequence[Element], create_node: Callable[[int], Element]) -> Element:
        rules = {node: build_split_rule(tree, node) for node in np.flatnonzero(~tree.is_leaf).tolist()}
        strategy = _select_strategy(tree, list(rules.values()))
        self.strategies.add(strategy)
        self.max_depth = max(self.max_depth, tree.depth)
        elements = []
        for node in range(len(tree)):
            self._progress.check_cancelled()
            element = create_node(node)
            element.attributes = {"id": str(node), **element.attributes}
            elements.append(element)
        elements[0].children.insert(0, TRUE)
        for node, rule in rules.items():
            self._progress.check_cancelled()
            children = tree.get_children(node)
            if strategy is MissingStrategy.DEFAULT_CHILD:
                default_child = str(children[rule.missing_branch])
                elements[node].attributes = {**elements[node].attributes, "defaultChild": default_child}
            for branch, child in enumerate(children):
                elements[child].children.insert(0, self._create_predicate(rule, branch, strategy))
                elements[node].children.append(elements[child])
        return create_element(
            "TreeModel",
            [*header, elements[0]],
            functionName="regression" if tree.is_regression else "classification",
            missingValueStrategy=strategy.value,
            noTrueChildStrategy="returnLastPrediction",
        )

    def _create_predicate(self, rule: SplitRule, branch: int, strategy: MissingStrategy) -> Element:
        """Return the predicate of the child `branch`, which is unknown only where `strategy` is to decide."""
        predicates = self.predicates
        if strategy is MissingStrategy.NONE:
            return predicates.create_rule_predicate(rule, branch)
        (test,) = rule.tests
        predicate = predicates.create_test_predicate(test, branch)
        if rule.missing_branch == ALL_BRANCHES:
            return predicate
        if strategy is MissingStrategy.DEFAULT_CHILD and predicate is not FALSE and not _tests_presence(predicate):
            return predicate
        if branch == rule.missing_branch:
            return predicates.create_rule_predicate(rule, branch)
        if _tests_presence(predicate):
            return predicate
        is_present = predicates.create_presence_predicate(test.attribute, "isNotMissing")
        return combine_predicates("and", [is_present, predicate])


def _tests_presence(predicate: Element) -> bool:
    return predicate.attributes.get("operator") == "isNotMissing"


def _select_strategy(tree: Tree, rules: Sequence[SplitRule]) -> MissingStrategy:
    """Return the strategy that gives `tree`, whose splits have `rules`, the plainest predicates."""
    missing_branches = {rule.missing_branch for rule in rules}
    if ALL_BRANCHES in missing_branches:
        return MissingStrategy.NULL_PREDICTION if tree.is_regression else MissingStrategy.WEIGHTED_CONFIDENCE
    if tree.surrogates or min(missing_branches, default=-1) < 0:
        return MissingStrategy.NONE
    return MissingStrategy.DEFAULT_CHILD
