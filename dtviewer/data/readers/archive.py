"""Scanning a zipped workbook before it is opened, because a sheet is loaded as a rectangle out to its last cell."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import ZipFile

from dtviewer.data.limits import MAX_CELLS, check_byte_count, check_table_memory, check_table_size
from dtviewer.data.readers.merged_cells import MergedRange
from dtviewer.data.readers.outlier_cells import CellAddress, CellCounts
from dtviewer.progress import Progress

OutlierCellsBySheet = dict[str, list[CellAddress]]

_BLOCK_BYTES = 1 << 20
_BYTES_PER_CELL = 40
_LETTER_COUNT = 26
_CELL_START = rb"""<(?:\w+:)?c [^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*(?<!/)>"""
_CELL_ADDRESS = re.compile(_CELL_START)
_CELL = re.compile(_CELL_START + rb".*?</(?:\w+:)?c>", re.DOTALL)
_UNEVALUATED_FORMULA = re.compile(_CELL_START + rb"\s*<f(?:[^<>]*/>|[^<>]*>[^<]*</f>)\s*(?:<v ?/>|<v></v>)?\s*</c>")
_OPEN_DOCUMENT_CELL_TAGS = ("table:table-cell", "table:covered-table-cell")


class WorkbookScan(NamedTuple):
    """The information that the workbook library does not provide, by sheet name."""

    outlier_cells: OutlierCellsBySheet
    unevaluated_formulas: dict[str, list[CellAddress]]  # formulas with no stored value
    merged_ranges: dict[str, list[MergedRange]]  # OpenDocument only


def scan_workbook(data: bytes, progress: Progress) -> tuple[bytes, WorkbookScan]:
    """Return the workbook `data` without its outlier cells, and its scan. Raise `Error` if it exceeds the limits."""
    with ZipFile(io.BytesIO(data)) as archive:
        total_bytes = sum(member.file_size for member in archive.infolist())
        check_byte_count(total_bytes, "Unpacked, the workbook")
        bytes_read = 0

        def iter_blocks(name: str) -> Iterator[bytes]:
            nonlocal bytes_read
            with archive.open(name) as stream:
                while block := stream.read(_BLOCK_BYTES):
                    bytes_read += len(block)
                    progress.report("Checking the workbook", bytes_read / total_bytes)
                    yield block

        scan = WorkbookScan({}, {}, {})
        replacements: dict[str, bytes] = {}
        for name in archive.namelist():
            if "worksheets/" in name and name.endswith(".xml"):
                cell_counts, unevaluated_formulas = _scan_excel_sheet(iter_blocks(name))
                if unevaluated_formulas:
                    scan.unevaluated_formulas[_find_excel_sheet_name(archive, name)] = unevaluated_formulas
                if last_cell := _find_crop_boundary(cell_counts):
                    replacements[name], outliers = _crop_excel_sheet(archive.read(name), last_cell)
                    scan.outlier_cells[_find_excel_sheet_name(archive, name)] = outliers
            elif name == "content.xml":
                scanner = _OpenDocumentScanner(iter_blocks(name), {})
                scan = WorkbookScan({}, scanner.unevaluated_formulas, scanner.merged_ranges)
                if last_cells := _find_crop_boundaries(scanner.cell_counts):
                    replacements[name], outliers_by_sheet = _crop_open_document(archive.read(name), last_cells)
                    scan.outlier_cells.update(outliers_by_sheet)
            else:
                for _ in iter_blocks(name):  # reading to the end fails on a member that exceeds its declared size
                    pass
        if not replacements:
            return data, scan
        return _copy_archive(archive, replacements), scan


def _copy_archive(archive: ZipFile, replacements: dict[str, bytes]) -> bytes:
    """Return a copy of `archive` in which the members named in `replacements` have new contents."""
    stream = io.BytesIO()
    with ZipFile(stream, "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, replacements.get(name) or archive.read(name))
    return stream.getvalue()


def _find_crop_boundary(cell_counts: CellCounts) -> CellAddress | None:
    """Return the table's last cell, or None if the sheet has no outlier cells. Raise `Error` if it is too large."""
    last_cell = cell_counts.last_table_cell
    # Only memory matters here: a sheet with too many columns may not be the requested one.
    if last_cell.row * last_cell.column > MAX_CELLS:
        check_table_size(last_cell.row, last_cell.column)
    check_table_memory(last_cell.row, last_cell.column, _BYTES_PER_CELL)  # the library would abort the process
    return last_cell if last_cell != cell_counts.last_cell else None


def _find_crop_boundaries(counts_by_sheet: dict[str, CellCounts]) -> dict[str, CellAddress]:
    """Return the table's last cell for each sheet that has outlier cells."""
    last_cells = {}
    for sheet_name, cell_counts in counts_by_sheet.items():
        if last_cell := _find_crop_boundary(cell_counts):
            last_cells[sheet_name] = last_cell
    return last_cells


def _scan_excel_sheet(blocks: Iterable[bytes]) -> tuple[CellCounts, list[CellAddress]]:
    """Return the cell counts of the sheet whose XML is `blocks`, and the addresses of its unevaluated formulas."""
    unevaluated_formulas = []
    counts_by_letters = Counter[bytes]()
    counts_by_digits = Counter[bytes]()
    remainder = b""
    for block in blocks:
        complete_tags, _, last_tag = (remainder + block).rpartition(b"<")
        remainder = b"<" + last_tag[:_BLOCK_BYTES]
        if b"<f" in complete_tags:
            for cell in _UNEVALUATED_FORMULA.finditer(complete_tags):
                if b'"str"' not in cell[0]:  # a "str" cell has a stored value, the empty string
                    unevaluated_formulas.append(_parse_address(cell))
        if addresses := _CELL_ADDRESS.findall(complete_tags):
            column_letters, row_digits = zip(*addresses, strict=True)
            counts_by_letters.update(column_letters)
            counts_by_digits.update(row_digits)
    by_row = Counter({int(digits): count for digits, count in counts_by_digits.items()})
    by_column = Counter({_parse_column_letters(letters): count for letters, count in counts_by_letters.items()})
    return CellCounts(by_row, by_column), unevaluated_formulas


def _crop_excel_sheet(sheet_xml: bytes, last_cell: CellAddress) -> tuple[bytes, list[CellAddress]]:
    """Return `sheet_xml` without the cells beyond `last_cell`, and the addresses of those cells."""
    outliers = []

    def filter_cell(cell: re.Match[bytes]) -> bytes:
        address = _parse_address(cell)
        if address.is_within(last_cell):
            return cell[0]
        outliers.append(address)
        return b""

    return _CELL.sub(filter_cell, sheet_xml), outliers


def _find_excel_sheet_name(archive: ZipFile, member_name: str) -> str:
    """Return the name of the sheet stored in `member_name`, or "" if the workbook does not list it."""
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    workbook = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    file_name = PurePosixPath(member_name).name
    relationship_ids = {
        relationship.get("Id")
        for relationship in relationships
        if PurePosixPath(relationship.get("Target", "")).name == file_name
    }
    for sheet in workbook.iterfind(".//{*}sheet"):
        for key, value in sheet.attrib.items():
            if value in relationship_ids and "}" in key:  # the id attribute has a namespace
                return sheet.get("name", "")
    return ""


def _parse_address(cell: re.Match[bytes]) -> CellAddress:
    """Return the address in `cell`, a match that starts with `_CELL_START`."""
    return CellAddress(int(cell[2]), _parse_column_letters(cell[1]))


def _parse_column_letters(letters: bytes) -> int:
    """Return the 1-based number of the column named `letters`, such as 27 for AA."""
    number = 0
    for letter in letters:
        digit = letter - ord("A") + 1
        number = number * _LETTER_COUNT + digit
    return number


def _crop_open_document(content: bytes, last_cells: dict[str, CellAddress]) -> tuple[bytes, OutlierCellsBySheet]:
    """Return `content` with the cells beyond `last_cells` emptied, and the addresses of those cells."""
    scanner = _OpenDocumentScanner([content], last_cells)
    fragments = []
    offset = 0
    for start, end in scanner.outlier_spans:
        fragments.append(content[offset:start] + b"<table:table-cell/>")
        is_self_closing = content.count(b"<", start, end) == 1 and content.endswith(b"/>", start, end)
        # Unless the element is self-closing, the parser stopped before its end tag.
        offset = end if is_self_closing else content.index(b">", end) + 1
    fragments.append(content[offset:])
    return b"".join(fragments), scanner.outlier_cells


class _OpenDocumentScanner:
    """Counts each sheet's cells, and finds those beyond `last_cells`. One element may represent many rows or cells."""

    def __init__(self, blocks: Iterable[bytes], last_cells: dict[str, CellAddress]) -> None:
        self.cell_counts: dict[str, CellCounts] = {}
        self.outlier_cells: OutlierCellsBySheet = {}
        self.unevaluated_formulas: dict[str, list[CellAddress]] = {}
        self.merged_ranges: dict[str, list[MergedRange]] = {}
        self.outlier_spans: list[tuple[int, int]] = []  # start and end offsets, in bytes
        self._last_cells = last_cells
        self._sheet_name = ""
        self._row = 0
        self._row_repeat_count = 1
        self._column = 0
        self._parser = expat.ParserCreate()
        self._parser.StartElementHandler = self._handle_start_tag
        for block in blocks:
            self._parser.Parse(block)

    def _handle_start_tag(self, tag: str, attributes: dict[str, str]) -> None:
        """Advance to the cell, row or sheet that `tag` opens."""
        if tag in _OPEN_DOCUMENT_CELL_TAGS:
            self._handle_cell(attributes)
        elif tag == "table:table-row":
            self._row_repeat_count = int(attributes.get("table:number-rows-repeated", 1))
            self._row += self._row_repeat_count
            self._column = 0
        elif tag == "table:table":
            self._sheet_name = attributes.get("table:name", "")
            self._row = 0
            self.cell_counts.setdefault(self._sheet_name, CellCounts())

    def _handle_cell(self, attributes: dict[str, str]) -> None:
        """Record the value, unevaluated formula or merged range that a cell's `attributes` declare."""
        repeat_count = int(attributes.get("table:number-columns-repeated", 1))
        self._column += repeat_count
        if "office:value-type" in attributes:
            self._count_cells(CellAddress(self._row, self._column), repeat_count * self._row_repeat_count)
        elif "table:formula" in attributes:
            self.unevaluated_formulas.setdefault(self._sheet_name, []).append(CellAddress(self._row, self._column))
        row_span = int(attributes.get("table:number-rows-spanned", 1))
        column_span = int(attributes.get("table:number-columns-spanned", 1))
        if row_span * column_span > 1:
            top = self._row - 1
            left = self._column - 1
            merged_range = MergedRange(top=top, left=left, bottom=top + row_span - 1, right=left + column_span - 1)
            self.merged_ranges.setdefault(self._sheet_name, []).append(merged_range)

    def _count_cells(self, address: CellAddress, cell_count: int) -> None:
        """Count `cell_count` cells at `address`, and record the element's span if it is an outlier."""
        cell_counts = self.cell_counts[self._sheet_name]
        cell_counts.by_row[address.row] += cell_count
        cell_counts.by_column[address.column] += cell_count
        start_offset = self._parser.CurrentByteIndex

        def handle_end_tag(tag: str) -> None:
            if tag in _OPEN_DOCUMENT_CELL_TAGS:
                self.outlier_spans.append((start_offset, self._parser.CurrentByteIndex))
                self._parser.EndElementHandler = None

        if not address.is_within(self._last_cells.get(self._sheet_name, address)):
            self.outlier_cells.setdefault(self._sheet_name, []).append(address)
            self._parser.EndElementHandler = handle_end_tag
