"""A chart's data in python-pptx's terms, with an embedded workbook in which every string stays text."""

import math
from io import BytesIO
from typing import Any

from pptx.chart.data import CategoryChartData, XyChartData
from xlsxwriter import Workbook  # type: ignore[import-untyped]
from xlsxwriter.worksheet import Worksheet  # type: ignore[import-untyped]

from dtviewer.export.deck.number_formats import derive_formatted_number
from dtviewer.export.deck.shape_styles import to_office_text
from dtviewer.scene.chart_data import BarChartData, LineChartData

_PERCENTAGE_CELL_FORMAT = "0.0%"


class _BarWorkbookData(CategoryChartData):
    @property
    def xlsx_blob(self) -> bytes:
        return _build_workbook(self._workbook_writer)


class _LineWorkbookData(XyChartData):
    @property
    def xlsx_blob(self) -> bytes:
        return _build_workbook(self._workbook_writer)


def _build_workbook(workbook_writer: Any) -> bytes:
    """Return the workbook that `workbook_writer` lays out. By default it would make formulas and links of strings."""
    stream = BytesIO()
    with Workbook(stream, {"in_memory": True}) as workbook:
        worksheet = workbook.add_worksheet()
        worksheet.add_write_handler(str, Worksheet.write_string)
        workbook_writer._populate_worksheet(workbook, worksheet)
    return stream.getvalue()


def convert_bar_data(data: BarChartData) -> Any:
    """Return `data` for python-pptx. A value that is not finite is an empty cell."""
    chart_data: Any = _BarWorkbookData()  # type: ignore[no-untyped-call]
    chart_data.categories = [to_office_text(name) or " " for name in data.categories]
    for series in data.series:
        numbers = map(derive_formatted_number, series.values, series.labels)
        values = [float(number.value) if math.isfinite(number.value) else None for number in numbers]
        is_percentage = any(label.endswith("%") for label in series.labels)
        is_fraction = is_percentage and all(abs(value or 0.0) <= 1 for value in values)
        chart_data.add_series(to_office_text(series.name), values, _PERCENTAGE_CELL_FORMAT if is_fraction else None)
    return chart_data


def convert_line_data(data: LineChartData) -> Any:
    """Return `data` for python-pptx."""
    chart_data: Any = _LineWorkbookData()  # type: ignore[no-untyped-call]
    for series in data.series:
        chart_series = chart_data.add_series(to_office_text(series.name))
        for x, y in series.points.tolist():
            chart_series.add_data_point(x, y)
    return chart_data
