"""Numeric models as a constant plus a weighted sum of trees, and the model chains that turn such sums into outputs."""

from dataclasses import dataclass
from typing import NamedTuple
from xml.etree.ElementTree import Element

from dtviewer.formatting import quote_text
from dtviewer.model.importers.limits import MAX_TREES, DamagedModelError, check_limit
from dtviewer.model.importers.pmml.elements import (
    MAX_NESTING,
    UnsupportedPmmlError,
    parse_number,
    read_number,
    require_attribute,
)
from dtviewer.model.importers.pmml.scope import Scope
from dtviewer.model.importers.pmml.segments import Segment, Segmentation, create_model_error, read_segmentation
from dtviewer.model.importers.pmml.tree_models import TreeSource


@dataclass(frozen=True)
class Score:
    """`constant` plus each of `trees` times its factor."""

    trees: tuple[TreeSource, ...] = ()
    constant: float = 0.0

    def scale(self, factor: float, constant: float = 0.0) -> "Score":
        """Return the score times `factor`, plus `constant`."""
        trees = tuple(tree._replace(factor=tree.factor * factor) for tree in self.trees)
        return Score(trees if factor else (), self.constant * factor + constant)


class ScoreChain(NamedTuple):
    """The RegressionModel that ends a model chain."""

    regression_model: Element
    scores: list[Score]  # of each RegressionTable, before the normalization

    @property
    def normalization(self) -> str:
        """The function that turns `scores` into outputs."""
        return self.regression_model.get("normalizationMethod", "none")


def add_scores(scores: list[Score]) -> Score:
    """Return the sum of `scores`."""
    check_limit(sum(len(score.trees) for score in scores), MAX_TREES, "trees")
    trees = tuple(tree for score in scores for tree in score.trees)
    return Score(trees, sum(score.constant for score in scores))


def read_score(model: Element, scope: Scope, depth: int = 0) -> Score:
    """Return the prediction of the regression `model`, which is inside `depth` other models."""
    if depth > MAX_NESTING:
        raise DamagedModelError(f"its models are nested more than {MAX_NESTING} deep")
    if model.tag not in ("TreeModel", "MiningModel"):
        raise create_model_error(model)
    if model.get("functionName") != "regression":
        raise UnsupportedPmmlError("a classifier among the models whose numbers are combined")
    if model.tag == "TreeModel":
        return rescale_score(Score((TreeSource(model, scope),)), model)
    segmentation = read_segmentation(model, scope)
    if segmentation.method != "modelChain":
        return rescale_score(_combine_segments(segmentation, depth), model)
    chain = read_score_chain(segmentation, depth)
    if chain.normalization != "none" or len(chain.scores) != 1:
        raise UnsupportedPmmlError(f"the normalizationMethod {quote_text(chain.normalization)} for a number")
    return rescale_score(rescale_score(chain.scores[0], chain.regression_model), model)


def _combine_segments(segmentation: Segmentation, depth: int) -> Score:
    if segmentation.method not in ("sum", "weightedSum", "average", "weightedAverage"):
        raise segmentation.create_method_error()
    divisor = sum(segment.weight for segment in segmentation.segments) if segmentation.is_average else 1.0
    scores = [
        read_score(segment.model, segment.scope, depth + 1).scale(segment.weight / divisor)
        for segment in segmentation.segments
    ]
    score = add_scores(scores)
    if segmentation.skips_null:
        return Score(tuple(tree._replace(skips_null=True) for tree in score.trees), score.constant)
    return score


def read_rescaling(model: Element) -> tuple[float, float]:
    """Return the factor and the constant by which the Target of `model` rescales its prediction."""
    target = model.find("Targets/Target")
    if target is None:
        return 1.0, 0.0
    for name in ("min", "max", "castInteger"):
        if name in target.attrib:
            raise UnsupportedPmmlError(f"a Target with {name}")
    return read_number(target, "rescaleFactor", 1.0), read_number(target, "rescaleConstant", 0.0)


def rescale_score(score: Score, model: Element) -> Score:
    """Return `score` as the Target of `model` rescales it."""
    factor, constant = read_rescaling(model)
    return score.scale(factor, constant)


def read_score_chain(segmentation: Segmentation, depth: int = 0) -> ScoreChain:
    """Return the end of a modelChain, in which sums of trees feed a RegressionModel."""
    *segments, last_segment = segmentation.segments
    regression_model = last_segment.model
    if regression_model.tag != "RegressionModel" or not segments:
        raise UnsupportedPmmlError("a modelChain that does not end in a RegressionModel of the trees' scores")
    outputs = read_outputs(segments, depth)
    for mining_field in regression_model.findall("MiningSchema/MiningField"):
        if mining_field.get("outliers", "asIs") != "asIs":
            raise UnsupportedPmmlError("an outlier treatment of the trees' scores")
    for derived_field in regression_model.findall("LocalTransformations/DerivedField"):
        _add_expression(outputs, derived_field)
    tables = regression_model.findall("RegressionTable")
    return ScoreChain(regression_model, [_read_table(table, outputs) for table in tables])


def read_outputs(segments: list[Segment], depth: int = 0) -> dict[str, Score]:
    """Return the output fields of the chained `segments` that are sums of trees, by name."""
    outputs: dict[str, Score] = {}
    for segment in segments:
        score = read_score(segment.model, segment.scope, depth + 1)
        for output_field in segment.model.findall("Output/OutputField"):
            _add_output(outputs, output_field, score)
    return outputs


def _add_output(outputs: dict[str, Score], output_field: Element, score: Score) -> None:
    """Add `output_field` of a model that predicts `score` to `outputs`, if it is a linear function of scores."""
    feature = output_field.get("feature", "predictedValue")
    if "segmentId" in output_field.attrib or output_field.get("dataType") == "integer":
        return
    if feature == "predictedValue":
        outputs[require_attribute(output_field, "name")] = score
    elif feature == "transformedValue":
        _add_expression(outputs, output_field)


def _add_expression(outputs: dict[str, Score], field: Element) -> None:
    score = _read_linear_expression(field[0], outputs, 0) if len(field) else None
    if score is not None:
        outputs[require_attribute(field, "name")] = score


def _read_linear_expression(expression: Element, outputs: dict[str, Score], depth: int) -> Score | None:
    """Return the value of `expression`, or None unless it is a linear function of `outputs`."""
    if expression.tag == "FieldRef":
        return outputs.get(require_attribute(expression, "field"))
    if expression.tag == "Constant" and expression.get("dataType", "double") in ("double", "float", "integer"):
        return Score(constant=parse_number(expression.text or ""))
    symbol = expression.get("function")
    if expression.tag != "Apply" or symbol not in ("+", "-", "*", "/") or len(expression) != 2 or depth > MAX_NESTING:
        return None
    left, right = (_read_linear_expression(operand, outputs, depth + 1) for operand in expression)
    if left is None or right is None:
        return None
    if symbol in ("+", "-"):
        return add_scores([left, right if symbol == "+" else right.scale(-1.0)])
    if symbol == "/":
        return left.scale(1 / right.constant) if right.constant and not right.trees else None
    if not left.trees:
        return right.scale(left.constant)
    return None if right.trees else left.scale(right.constant)


def _read_table(table: Element, outputs: dict[str, Score]) -> Score:
    terms = [Score(constant=read_number(table, "intercept", 0.0))]
    for predictor in table:
        name = predictor.get("name", predictor.tag)
        if predictor.tag != "NumericPredictor" or name not in outputs or read_number(predictor, "exponent", 1.0) != 1:
            raise UnsupportedPmmlError(f"a regression on {quote_text(name)}, a term that is not a sum of trees")
        terms.append(outputs[name].scale(read_number(predictor, "coefficient")))
    return add_scores(terms)
