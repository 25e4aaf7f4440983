"""The data fields and the derived fields of a document."""

from collections.abc import Iterable

from dtviewer.data.preprocessing.pipeline import make_unique_name
from dtviewer.export.pmml.markup import Element, create_element


class FieldRegistry:
    """Collects fields, and gives each one that the export adds a name that is not among `source_names`."""

    def __init__(self, source_names: Iterable[str]) -> None:
        self.data_fields: dict[str, Element] = {}  # the inputs, by name
        self.derived_fields: list[Element] = []  # each after those that it refers to
        self._names = set(source_names)

    def reserve_name(self, name: str) -> str:
        """Return `name`, numbered if it is taken, and keep it from other fields."""
        unique_name = make_unique_name(name, self._names)
        self._names.add(unique_name)
        return unique_name

    def add_data_field(self, name: str, data_type: str, values: Iterable[Element], *, is_categorical: bool) -> None:
        """Add the input `name`. `values` are its Value elements."""
        optype = "categorical" if is_categorical else "continuous"
        self.data_fields[name] = create_element("DataField", values, name=name, optype=optype, dataType=data_type)

    def add_derived_field(self, name: str, data_type: str, expression: Element) -> str:
        """Add a field that is called after `name`, and return its unique name."""
        unique_name = self.reserve_name(name)
        self.derived_fields.append(create_derived_field(unique_name, data_type, expression))
        return unique_name


def create_derived_field(name: str, data_type: str, expression: Element) -> Element:
    """Return the field `name`, whose value is `expression`."""
    optype = "continuous" if data_type == "double" else "categorical"
    return create_element("DerivedField", [expression], name=name, optype=optype, dataType=data_type)


def create_mining_schema(input_names: Iterable[str], target_name: str | None = None) -> Element:
    """Return the schema of a model. An input may have any value, so that an unseen category reaches the trees."""
    fields = [create_element("MiningField", name=name, invalidValueTreatment="asIs") for name in input_names]
    if target_name is not None:
        fields.insert(0, create_element("MiningField", name=target_name, usageType="target"))
    return create_element("MiningSchema", fields)
