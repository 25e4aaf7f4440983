"""A TreeModel's nodes as the document has them: each has a predicate, and the first child that matches is taken."""

from dataclasses import dataclass, field
from math import isclose, isnan, nan
from xml.etree.ElementTree import Element

from dtviewer.model.importers.imported_model import MOST_PROBABLE_CLASS
from dtviewer.model.importers.limits import DamagedModelError, check_model_size
from dtviewer.model.importers.pmml.data_dictionary import DataColumn
from dtviewer.model.importers.pmml.elements import UnsupportedPmmlError, read_number, require_attribute
from dtviewer.model.importers.pmml.predicate_reading import find_predicate, read_predicate
from dtviewer.model.importers.pmml.predicates import ALWAYS_TRUE, ColumnTest, Predicate, list_tests
from dtviewer.model.importers.pmml.scope import Scope

_ROUNDING_TOLERANCE = 1e-9  # between a probability and the fraction of the counts that it was computed from
_CONFIDENCE_TOLERANCE = 1e-3


@dataclass(eq=False, kw_only=True, slots=True)
class SourceNode:
    """A Node element."""

    predicate: Predicate
    tests: list[ColumnTest]  # in `predicate`
    record_count: float  # NaN if the document has none
    # The probability by class code, or {0: number} for regression. It is empty if the node has no score.
    values: dict[int, float]
    has_distribution: bool = False  # if not, the `values` of classes are only 1 for the predicted one
    predicted_class: int = MOST_PROBABLE_CLASS
    default_child_index: int | None = None
    children: "list[SourceNode]" = field(default_factory=list)

    @property
    def child_record_count(self) -> float:
        """The sum of the children's record counts."""
        return sum(child.record_count for child in self.children)


@dataclass(frozen=True, kw_only=True)
class NodeReader:
    """Reads the nodes of one TreeModel."""

    scope: Scope
    target: DataColumn | None  # its categories are the classes; None if the scores are numbers
    weighs_confidences: bool  # the missingValueStrategy is weightedConfidence

    def read_nodes(self, root: Element) -> list[SourceNode]:
        """Return the node of `root` and its descendants, breadth first."""
        elements = [root]
        nodes = [self._read_node(root)]
        if nodes[0].predicate != ALWAYS_TRUE:
            raise UnsupportedPmmlError("a condition on its root node")
        for element, node in zip(elements, nodes, strict=True):  # both lists grow during the loop
            child_elements = element.findall("Node")
            node.children = list(map(self._read_node, child_elements))
            default_id = element.get("defaultChild")
            child_ids = [child.get("id") for child in child_elements]
            if default_id is not None and default_id in child_ids:
                node.default_child_index = child_ids.index(default_id)
            if not (node.children or node.values):
                raise DamagedModelError("a leaf has no score")
            elements += child_elements
            nodes += node.children
        for node in reversed(nodes):
            if not node.has_distribution:
                _pool_child_distributions(node)
        return nodes

    def _read_node(self, element: Element) -> SourceNode:
        if element.find("Regression") is not None or element.find("DecisionTree") is not None:
            raise UnsupportedPmmlError("a model embedded in a node")
        predicate = read_predicate(find_predicate(element), self.scope)
        record_count = read_number(element, "recordCount", nan)
        node = SourceNode(predicate=predicate, tests=list_tests(predicate), record_count=record_count, values={})
        if self.target:
            self._read_class_scores(element, node)
        elif "score" in element.attrib:
            node.values = {0: read_number(element, "score")}
        return node

    def _read_class_scores(self, element: Element, node: SourceNode) -> None:
        distributions = element.findall("ScoreDistribution")
        codes = [self._find_class_code(require_attribute(distribution, "value")) for distribution in distributions]
        if len(set(codes)) < len(codes):
            raise DamagedModelError("a node has two counts for one class")
        counts = _read_numbers(distributions, "recordCount")
        if counts and isnan(node.record_count):
            node.record_count = sum(counts)
        probabilities = self._select_probabilities(distributions, counts)
        if probabilities:
            node.values = dict(zip(codes, probabilities, strict=True))
            node.has_distribution = True
        if "score" in element.attrib:
            node.predicted_class = self._find_class_code(element.attrib["score"])
            node.values = node.values or {node.predicted_class: 1.0}
        elif probabilities:  # a tie goes to the first in the node's own order
            node.predicted_class = codes[probabilities.index(max(probabilities))]

    def _select_probabilities(self, distributions: list[Element], counts: list[float]) -> list[float]:
        """Return the probability of each of `distributions`, or nothing if they have no weight."""
        probabilities = _normalize(counts)
        stated_probabilities = _normalize(_read_numbers(distributions, "probability"))
        if stated_probabilities and not _are_close(stated_probabilities, probabilities, _ROUNDING_TOLERANCE):
            probabilities = stated_probabilities
        confidences = _read_numbers(distributions, "confidence") if self.weighs_confidences else []
        if any(confidences) and not _are_close(confidences, probabilities, _ROUNDING_TOLERANCE):
            # They decide the class of a divided row. C5.0 writes Laplace estimates here.
            if not isclose(sum(confidences), 1, abs_tol=_CONFIDENCE_TOLERANCE):
                raise UnsupportedPmmlError("weightedConfidence with confidences that do not sum to 1")
            return _normalize(confidences)
        return probabilities

    def _find_class_code(self, text: str) -> int:
        assert self.target, "target is None"
        code = self.target.add_category_text(text)
        check_model_size(class_count=code + 1)
        return code


def _pool_child_distributions(node: SourceNode) -> None:
    """Give `node` the class distribution of its children's records, if they all have one. Its score is unchanged."""
    record_count = node.child_record_count
    if not (node.values and record_count > 0 and all(child.has_distribution for child in node.children)):
        return
    node.values = {}
    for child in node.children:
        for code, probability in child.values.items():
            node.values[code] = node.values.get(code, 0.0) + probability * child.record_count / record_count
    node.has_distribution = True


def _read_numbers(elements: list[Element], name: str) -> list[float]:
    """Return the attribute `name` of each of `elements`, or nothing unless they all have it."""
    if any(name not in element.attrib for element in elements):
        return []
    numbers = [read_number(element, name) for element in elements]
    if min(numbers, default=0) < 0:
        raise DamagedModelError(f"a {name} is negative")
    return numbers


def _normalize(weights: list[float]) -> list[float]:
    total_weight = sum(weights)
    return [weight / total_weight for weight in weights] if total_weight else []


def _are_close(numbers: list[float], other_numbers: list[float], tolerance: float) -> bool:
    if len(numbers) != len(other_numbers):
        return False
    return all(abs(number - other) <= tolerance for number, other in zip(numbers, other_numbers, strict=True))
