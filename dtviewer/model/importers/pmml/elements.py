"""Parsing a PMML document into elements without namespaces, and reading their attributes."""

import math
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser

from dtviewer.errors import Error
from dtviewer.formatting import quote_text
from dtviewer.model.importers.limits import MAX_DEPTH, MAX_FILE_BYTES, MAX_NODES, DamagedModelError, check_limit

MAX_NESTING = 50  # of predicates, expressions and models, which are read by recursion
_MAX_ELEMENTS = MAX_NODES  # an element takes several hundred bytes of memory
_MAX_ELEMENT_DEPTH = MAX_DEPTH + 4 * MAX_NESTING


class UnsupportedPmmlError(Error):
    """A valid document that no tree reproduces exactly. `construct` is a noun phrase that names the cause."""

    def __init__(self, construct: str) -> None:
        super().__init__(f"The model has {construct}, which dtviewer cannot reproduce exactly.")


class _ElementBuilder:
    """A parser target that drops namespaces and Extension elements, and limits the size of the document."""

    def __init__(self) -> None:
        self._tree_builder = TreeBuilder()
        self._element_count = 0
        self._depth = 0
        self._extension_depth = 0  # the number of open elements that are an Extension or are inside one

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._element_count += 1
        self._depth += 1
        check_limit(self._element_count, _MAX_ELEMENTS, "or more XML elements")
        if self._depth > _MAX_ELEMENT_DEPTH:
            check_limit(self._depth, MAX_DEPTH, "or more levels")
        local_name = get_local_name(tag)
        if self._extension_depth or (local_name == "Extension" and self._depth > 1):
            self._extension_depth += 1
        else:
            self._tree_builder.start(local_name, attributes)

    def end(self, tag: str) -> None:
        self._depth -= 1
        if self._extension_depth:
            self._extension_depth -= 1
        else:
            self._tree_builder.end(get_local_name(tag))

    def data(self, text: str) -> None:
        if not self._extension_depth:
            self._tree_builder.data(text)

    def close(self) -> Element:
        return self._tree_builder.close()


def get_local_name(tag: str) -> str:
    """Return `tag` without its namespace."""
    return tag.rpartition("}")[2]


def parse_document(data: bytes) -> Element:
    """Return the PMML element of `data`. Raise `Error` unless it is well-formed and has no document type."""
    check_limit(len(data), MAX_FILE_BYTES, "bytes")
    parser = DefusedXMLParser(target=_ElementBuilder(), forbid_dtd=True)
    try:
        parser.feed(data)
        root: Element = parser.close()
    except DefusedXmlException as error:
        raise Error("The document has a DOCTYPE, which can declare entities and is no part of PMML.") from error
    except (ParseError, LookupError, ValueError) as error:  # the last two are for its encoding
        raise DamagedModelError(f"its XML cannot be parsed ({error})") from error
    if root.tag != "PMML":
        raise Error(f"The document's root element is {quote_text(root.tag)}, so it is not PMML.")
    return root


def require_child(element: Element, tag: str) -> Element:
    """Return the first child of `element` that has `tag`. Raise `Error` if there is none."""
    child = element.find(tag)
    if child is None:
        raise DamagedModelError(f"a {element.tag} element has no {tag}")
    return child


def require_attribute(element: Element, name: str) -> str:
    """Return the attribute `name` of `element`. Raise `Error` if it is absent."""
    text = element.get(name)
    if text is None:
        raise DamagedModelError(f"a {element.tag} element has no {name}")
    return text


def read_number(element: Element, name: str, default: float | None = None) -> float:
    """Return the finite number in the attribute `name`. With `default=None`, the attribute is required."""
    if default is not None and name not in element.attrib:
        return default
    number = parse_number(require_attribute(element, name))
    if math.isinf(number):
        raise DamagedModelError(f"the {name} of a {element.tag} element is infinite")
    return number


def parse_number(text: str) -> float:
    """Return the number in `text`, which may be infinite. Raise `Error` if there is none."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if math.isnan(number):
        raise DamagedModelError(f"{quote_text(text)} is not a number")
    return number
