"""Reading a PMML document as an imported model."""

from dataclasses import replace
from xml.etree.ElementTree import Element

from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.importers.imported_model import Combination, ImportedModel
from dtviewer.model.importers.limits import DamagedModelError, check_model_size
from dtviewer.model.importers.pmml.combinations import read_classifier, read_regressor
from dtviewer.model.importers.pmml.data_dictionary import (
    DataColumn,
    find_field_usages,
    read_data_column,
    read_input_column,
)
from dtviewer.model.importers.pmml.elements import (
    UnsupportedPmmlError,
    parse_document,
    require_attribute,
    require_child,
)
from dtviewer.model.importers.pmml.scope import Scope
from dtviewer.model.importers.pmml.segments import create_model_error, list_models
from dtviewer.model.importers.pmml.tree_models import read_trees
from dtviewer.model.importers.validation import validate_model

_JPMML_PROGRAMS = ("JPMML", "SkLearn2PMML")  # prefixes of the applications that are built on JPMML's converters


def read_pmml(data: bytes) -> ImportedModel:
    """Return the validated model of the PMML document `data`. Raise `Error` if it cannot be imported exactly."""
    document = parse_document(data)
    model = _select_model(document)
    data_fields = {
        require_attribute(data_field, "name"): data_field
        for data_field in require_child(document, "DataDictionary").findall("DataField")
    }
    input_fields = _list_data_fields(model, data_fields, ("active",))
    check_model_size(input_count=len(input_fields))
    usages = find_field_usages(document)
    columns = [read_input_column(data_field, usages[data_field.attrib["name"]]) for data_field in input_fields]
    target = _read_target(model, data_fields)
    scope = Scope.from_document(document, model, columns)

    is_classifier = model.get("functionName") == "classification"
    combined_trees = read_classifier(model, scope, target) if is_classifier else read_regressor(model, scope)
    combination = combined_trees.combination
    application = document.find("Header/Application")
    program = "PMML" if application is None else application.get("name") or "PMML"
    tree_set = read_trees(
        combined_trees.sources,
        target if is_classifier and combination is not Combination.SUM else None,
        is_ensemble=combination is not Combination.SINGLE_TREE,
        is_from_jpmml=program.startswith(_JPMML_PROGRAMS),
    )
    imported_model = ImportedModel(
        program=program,
        estimator=model.get("algorithmName") or model.tag,
        columns=tuple(column.build_imported_column() for column in columns),
        target_name=target.name,
        classes=tuple(target.category_codes) if is_classifier else (),
        target_display_name=target.display_name,
        class_display_names=target.list_display_names() if is_classifier else (),
        combination=combination,
        trees=tuple(tree_set.trees),
        splits=tree_set.splits,
        initial_scores=combined_trees.initial_scores,
        weight_unit=tree_set.weight_unit,
        rounds_to_float32=_has_float_inputs(document, input_fields),
    )
    if combination is Combination.WEIGHTED_VOTE:
        class_count = len(imported_model.classes)
        imported_model = replace(imported_model, initial_scores=(0.0,) * (class_count if class_count > 2 else 1))
    return validate_model(imported_model)


def _select_model(document: Element) -> Element:
    """Return the first model that can be scored, which is the one that PMML applies by default."""
    models = [model for model in list_models(document) if model.get("isScorable") not in ("false", "0")]
    if not models:
        raise Error("The document has no model that can be scored.")
    model = models[0]
    if model.tag not in ("TreeModel", "MiningModel"):
        raise create_model_error(model)
    function_name = require_attribute(model, "functionName")
    if function_name not in ("classification", "regression"):
        raise UnsupportedPmmlError(f"the functionName {quote_text(function_name)}")
    return model


def _list_data_fields(model: Element, data_fields: dict[str, Element], usage_types: tuple[str, ...]) -> list[Element]:
    """Return those of `data_fields`, which is by name, that the MiningSchema of `model` gives one of `usage_types`."""
    selected_fields = []
    for mining_field in model.findall("MiningSchema/MiningField"):
        if mining_field.get("usageType", "active") in usage_types:
            name = require_attribute(mining_field, "name")
            if name not in data_fields:
                raise DamagedModelError(f"the field {quote_text(name)} is not in its DataDictionary")
            selected_fields.append(data_fields[name])
    return selected_fields


def _read_target(model: Element, data_fields: dict[str, Element]) -> DataColumn:
    """Return the column that `model` predicts. Its name is empty if the document has none."""
    target_fields = _list_data_fields(model, data_fields, ("target", "predicted"))
    if len(target_fields) > 1:
        raise UnsupportedPmmlError("several targets")
    return read_data_column(target_fields[0] if target_fields else Element("DataField", name=""))


def _has_float_inputs(document: Element, input_fields: list[Element]) -> bool:
    """Return whether some input or derived field has single precision."""
    return any(field.get("dataType") == "float" for field in (*input_fields, *document.iter("DerivedField")))
