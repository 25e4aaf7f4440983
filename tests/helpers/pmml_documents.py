"""Building PMML documents from parts."""

from xml.sax.saxutils import escape, quoteattr

import dtviewer

TRUE = "<True/>"
FALSE = "<False/>"


def build_element(tag, *children, **attributes):
    """Return the XML of an element. An attribute that is None is omitted."""
    attribute_text = "".join(
        f" {name}={quoteattr(str(value))}" for name, value in attributes.items() if value is not None
    )
    return f"<{tag}{attribute_text}>{''.join(children)}</{tag}>"


def build_data_field(name, data_type="double", values=(), *children, optype=None, **attributes):
    """Return a DataField whose valid values are `values`."""
    optype = optype or ("categorical" if values or data_type == "string" else "continuous")
    value_elements = [build_element("Value", value=value) for value in values]
    return build_element(
        "DataField", *value_elements, *children, name=name, optype=optype, dataType=data_type, **attributes
    )


def build_comparison(field, operator, value=None):
    """Return a SimplePredicate."""
    return build_element("SimplePredicate", field=field, operator=operator, value=value)


def build_set_test(field, values, operator="isIn"):
    """Return a SimpleSetPredicate. Strings are quoted."""
    is_text = any(isinstance(value, str) for value in values)
    items = ['"' + value.replace('"', '\\"') + '"' if is_text else str(value) for value in values]
    array = build_element("Array", escape(" ".join(items)), n=len(items), type="string" if is_text else "int")
    return build_element("SimpleSetPredicate", array, field=field, booleanOperator=operator)


def build_compound(operator, *operands):
    """Return a CompoundPredicate."""
    return build_element("CompoundPredicate", *operands, booleanOperator=operator)


def build_node(predicate, score, *children, counts=None, **attributes):
    """Return a Node. `counts` has its record count by class."""
    distributions = [
        build_element("ScoreDistribution", value=value, recordCount=count) for value, count in (counts or {}).items()
    ]
    if counts:
        attributes["recordCount"] = sum(counts.values())
    return build_element("Node", predicate, *distributions, *children, score=score, **attributes)


def build_schema(inputs, target="y"):
    """Return a MiningSchema. `inputs` is a list of names, or a dictionary of each MiningField's attributes."""
    attributes_by_name = inputs if isinstance(inputs, dict) else {name: {} for name in inputs}
    fields = [
        build_element("MiningField", name=name, **{"invalidValueTreatment": "asIs", **attributes})
        for name, attributes in attributes_by_name.items()
    ]
    if target:
        fields.append(build_element("MiningField", name=target, usageType="predicted"))
    return build_element("MiningSchema", *fields)


def build_tree_model(*children, function="regression", **attributes):
    """Return a TreeModel."""
    return build_element("TreeModel", *children, functionName=function, **attributes)


def build_segmentation(method, models, weights=None, **attributes):
    """Return a Segmentation of `models`."""
    segments = [
        build_element("Segment", TRUE, model, weight=weights[index] if weights else None)
        for index, model in enumerate(models)
    ]
    return build_element("Segmentation", *segments, multipleModelMethod=method, **attributes)


def build_document(data_fields, *children, program="Test", version="4.4"):
    """Return the bytes of a document."""
    header = build_element("Header", build_element("Application", name=program))
    dictionary = build_element("DataDictionary", *data_fields)
    namespace = f"http://www.dmg.org/PMML-{version.replace('.', '_')}"
    return build_element("PMML", header, dictionary, *children, xmlns=namespace, version=version).encode()


def import_document(document, directory, *arguments):
    """Return the model that `dtviewer.import_model` reads from `document`, which is saved in `directory`."""
    path = directory / "model.pmml"
    path.write_bytes(document)
    return dtviewer.import_model(path, *arguments)
