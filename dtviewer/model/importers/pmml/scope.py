"""The fields that a model can refer to by name. Each is built on first use, so an unused one is never refused."""

from dataclasses import dataclass, field
from typing import Self
from xml.etree.ElementTree import Element

from dtviewer.formatting import quote_text
from dtviewer.model.importers.limits import DamagedModelError
from dtviewer.model.importers.pmml.data_dictionary import DataColumn
from dtviewer.model.importers.pmml.elements import UnsupportedPmmlError, require_attribute
from dtviewer.model.importers.pmml.expressions import DerivedFieldReader
from dtviewer.model.importers.pmml.fields import Field
from dtviewer.model.importers.pmml.mining_schema import apply_treatments, build_input_field


@dataclass(frozen=True, eq=False, kw_only=True)
class Scope:
    """The fields of one model. It receives those of the model that contains it through its MiningSchema."""

    columns: list[DataColumn]  # the inputs of the outermost model
    column_indices: dict[str, int]  # by name
    parent: "Scope | None"
    mining_fields: dict[str, Element]
    derived_fields: dict[str, Element]
    _fields: dict[str, Field] = field(default_factory=dict, init=False)

    @classmethod
    def from_document(cls, document: Element, model: Element, columns: list[DataColumn]) -> Self:
        """Return the scope of the outermost `model`, which includes the document's own derived fields."""
        global_fields = _index_elements(document, "TransformationDictionary/DerivedField")
        return cls(
            columns=columns,
            column_indices={column.name: index for index, column in enumerate(columns)},
            parent=None,
            mining_fields=_index_elements(model, "MiningSchema/MiningField"),
            derived_fields=global_fields | _index_elements(model, "LocalTransformations/DerivedField"),
        )

    def enter_model(self, model: Element) -> "Scope":
        """Return the scope of `model`, which is in a segment of this scope's model."""
        return Scope(
            columns=self.columns,
            column_indices=self.column_indices,
            parent=self,
            mining_fields=_index_elements(model, "MiningSchema/MiningField"),
            derived_fields=_index_elements(model, "LocalTransformations/DerivedField"),
        )

    def resolve_field(self, name: str, depth: int = 0) -> Field:
        """Return the field called `name`. `depth` counts the expressions that enclose the reference."""
        if name not in self._fields:
            self._fields[name] = self._build_field(name, depth)
        return self._fields[name]

    def _build_field(self, name: str, depth: int) -> Field:
        if name in self.derived_fields:
            return DerivedFieldReader(self.derived_fields[name], self.resolve_field).read_field(depth)
        column_index = self.column_indices.get(name)
        column = None if column_index is None else self.columns[column_index]
        if self.parent:
            source = self.parent.resolve_field(name, depth)
        elif column_index is None:
            raise UnsupportedPmmlError(f"a test of {quote_text(name)}, a field that is not among its inputs")
        else:
            source = build_input_field(self.columns[column_index], column_index)
        return apply_treatments(source, self.mining_fields[name], column) if name in self.mining_fields else source


def _index_elements(parent: Element, path: str) -> dict[str, Element]:
    """Return the elements at `path` under `parent`, by name."""
    elements = parent.findall(path)
    elements_by_name = {require_attribute(element, "name"): element for element in elements}
    if len(elements_by_name) < len(elements):
        raise DamagedModelError(f"two {elements[0].tag} elements have the same name")
    return elements_by_name
