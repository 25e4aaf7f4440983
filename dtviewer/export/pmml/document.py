"""Assembles the document from its header, its fields and its model."""

from dtviewer.data.encoding.column import Column
from dtviewer.data.source_table import SourceTable
from dtviewer.export.pmml.fields import FieldRegistry
from dtviewer.export.pmml.inputs import InputFields, convert_categories, create_values
from dtviewer.export.pmml.markup import Element, create_element, make_printable, serialize_document
from dtviewer.export.pmml.model_element import ModelRenderer
from dtviewer.export.pmml.predicates import PredicateFactory
from dtviewer.export.pmml.tree_model import MissingStrategy, TreeRenderer
from dtviewer.export.scoring.remarks import ExportedText, describe_origin, list_prediction_remarks
from dtviewer.export.scoring.source_columns import list_required_headers
from dtviewer.model.fitted_model import FittedModel
from dtviewer.progress import Progress

_NAMESPACE = "http://www.dmg.org/PMML-4_4"
_MAX_PORTABLE_DEPTH = 90  # recent versions of Java stop at 100 nested elements by default, and libxml2 at 256
_STRATEGY_CAUTIONS = {
    MissingStrategy.WEIGHTED_CONFIDENCE: (
        "C4.5 distributes a row among branches when a split's value is missing, which PMML calls weightedConfidence. "
        "JPMML rejects such a row and PyPMML scores it differently; export a Python module if yours does too."
    ),
    MissingStrategy.NULL_PREDICTION: (
        "C4.5 distributes a row among branches when a split's value is missing, and PMML can do so only in a single "
        "classification tree. The document gives such a row no prediction; export a Python module for it."
    ),
}


def build_document(model: FittedModel, table: SourceTable | None, progress: Progress) -> ExportedText:
    """Return the document that predicts as `model` does, for rows like those of its source `table`."""
    pipeline = model.preprocessor.pipeline
    fields = FieldRegistry(list_required_headers(model))
    target_name = fields.reserve_name(pipeline.get_header(pipeline.get_id(model.target.name)))
    inputs = InputFields(model, table, fields)
    trees = TreeRenderer(PredicateFactory(model.attributes, inputs.attribute_fields), progress)
    model_element = ModelRenderer(model, fields, trees, target_name, progress).render()

    cautions = [caution for strategy, caution in _STRATEGY_CAUTIONS.items() if strategy in trees.strategies]
    cautions.extend(inputs.list_cautions())
    if trees.max_depth > _MAX_PORTABLE_DEPTH:
        cautions.append(f"A tree has {trees.max_depth:,} levels, which is more nesting than some XML parsers accept.")
    data_fields = [_create_target_field(model.target, target_name), *fields.data_fields.values()]
    children = [_create_header(model, cautions), create_element("DataDictionary", data_fields), model_element]
    root = create_element("PMML", children, xmlns=_NAMESPACE, version="4.4")
    return ExportedText(serialize_document(root, progress), cautions)


def _create_header(model: FittedModel, cautions: list[str]) -> Element:
    remarks = list_prediction_remarks(model, "document")
    if model.is_regression and model.target.is_duration and not model.target.transform:
        remarks.append("The prediction is a number of seconds.")
    annotations = [Element("Annotation", text=make_printable(remark)) for remark in [*remarks, *cautions]]
    application = create_element("Application", name="dtviewer")
    description = make_printable(describe_origin(model, "PMML"))
    return create_element("Header", [application, *annotations], description=description)


def _create_target_field(target: Column, name: str) -> Element:
    if not target.is_categorical:
        return create_element("DataField", name=name, optype="continuous", dataType="double")
    data_type, values = convert_categories(target)
    return create_element("DataField", create_values(values), name=name, optype="categorical", dataType=data_type)
