"""The segments of a MiningModel."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.importers.limits import DamagedModelError, check_model_size
from dtviewer.model.importers.pmml.elements import UnsupportedPmmlError, read_number, require_attribute, require_child
from dtviewer.model.importers.pmml.predicate_reading import find_predicate
from dtviewer.model.importers.pmml.scope import Scope


class Segment(NamedTuple):
    """One model of an ensemble or of a chain."""

    model: Element
    scope: Scope
    weight: float  # 1 unless the method is a weighted one


class Segmentation(NamedTuple):
    """A MiningModel's segments, and how it combines them."""

    method: str
    segments: list[Segment]
    skips_null: bool  # a segment that has no prediction for a row is left out

    @property
    def is_average(self) -> bool:
        """Whether the result is a mean of the segments' predictions."""
        return self.method in ("average", "weightedAverage")

    @property
    def has_equal_weights(self) -> bool:
        """Whether every segment counts the same."""
        return len({segment.weight for segment in self.segments}) == 1

    def create_method_error(self) -> Error:
        """Return the error for a `method` that cannot be imported."""
        return UnsupportedPmmlError(f"the multipleModelMethod {quote_text(self.method)}")


def list_models(parent: Element) -> list[Element]:
    """Return the models in a PMML or Segment element. Every type of model has a MiningSchema."""
    return [child for child in parent if child.find("MiningSchema") is not None]


def create_model_error(model: Element) -> Error:
    """Return the error for a `model` that is not made of trees."""
    return Error(f"The document has a {model.tag}, and dtviewer reads only a TreeModel or a MiningModel of trees.")


def read_segmentation(mining_model: Element, scope: Scope) -> Segmentation:
    """Return the segments of `mining_model`. Raise `Error` unless they all apply to every row."""
    segmentation = require_child(mining_model, "Segmentation")
    method = require_attribute(segmentation, "multipleModelMethod")
    elements = segmentation.findall("Segment")
    check_model_size(tree_count=len(elements))
    segments = []
    for element in elements:
        if find_predicate(element).tag != "True":
            raise UnsupportedPmmlError("a Segment that applies to only some rows")
        if element.find("VariableWeight") is not None:
            raise UnsupportedPmmlError("a Segment with a VariableWeight")
        models = list_models(element)
        if len(models) != 1:
            raise DamagedModelError("a Segment does not have exactly one model")
        weight = read_number(element, "weight", 1.0) if method.startswith("weighted") else 1.0
        segments.append(Segment(models[0], scope.enter_model(models[0]), weight))
    if not segments:
        raise Error("The model has no trees.")
    skips_null = segmentation.get("missingPredictionTreatment") == "skipSegment"
    weights = [segment.weight for segment in segments]
    if method != "weightedSum" and (min(weights) < 0 or not any(weights)):
        raise DamagedModelError("the weights of its segments are negative or all zero")
    return Segmentation(method, segments, skips_null)
