"""PMML's data types, and their values."""

import re
from enum import Enum, StrEnum, auto
from xml.etree.ElementTree import Element

from dtviewer.formatting import quote_text
from dtviewer.model.importers.limits import DamagedModelError
from dtviewer.model.importers.pmml.elements import parse_number

Value = str | float | int | bool

_BOOLEANS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
# In quotes, only a quotation mark is escaped. Any other backslash stands for itself.
_ARRAY_ITEM = re.compile(r'"((?:\\"|[^"])*+)"|([^ \t\r\n]+)')


class DataType(StrEnum):
    """The type of a field's values."""

    STRING = "string"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    FLOAT = "float"
    DOUBLE = "double"

    @property
    def is_numeric(self) -> bool:
        """Whether the values are numbers."""
        return self not in (DataType.STRING, DataType.BOOLEAN)


class SpecialValue(Enum):
    """What a categorical field may hold besides its values."""

    MISSING = auto()
    UNSEEN = auto()  # any value that the document does not name


def read_data_type(element: Element, default: DataType) -> DataType | None:
    """Return the dataType of `element`, or None if it is one for dates or times."""
    name = element.get("dataType", default)
    return DataType(name) if name in list(DataType) else None


def parse_value(text: str, data_type: DataType) -> Value:
    """Return `text` as a value of `data_type`. Raise `Error` if it is not one."""
    if data_type is DataType.STRING:
        return text
    if data_type is DataType.BOOLEAN:
        if text.lower() not in _BOOLEANS:
            raise DamagedModelError(f"{quote_text(text)} is neither true nor false")
        return _BOOLEANS[text.lower()]
    number = parse_number(text)
    if data_type is not DataType.INTEGER or not number.is_integer():
        return number
    try:
        return int(text)  # exact above 2**53 too
    except ValueError:
        return int(number)


def list_array_items(array: Element) -> list[str]:
    """Return the items of an Array element, without their quotes."""
    matches = _ARRAY_ITEM.findall(array.text or "")
    return [bare_item or quoted_item.replace('\\"', '"') for quoted_item, bare_item in matches]
