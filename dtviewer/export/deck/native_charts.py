"""Bar and line charts as PowerPoint's own charts, whose data can be edited."""

import math
from typing import Any

from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_MARKER_STYLE, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn

from dtviewer.export.deck.chart_workbook import convert_bar_data, convert_line_data
from dtviewer.export.deck.number_formats import derive_formatted_number
from dtviewer.export.deck.shape_styles import set_fill_colour, set_font, set_line_style, to_emu, to_office_text
from dtviewer.scene import fonts
from dtviewer.scene.chart_data import BarChartData, BarSeries, LineChartData, NativeChart, ValueAxis
from dtviewer.scene.shapes import PlacedDrawing
from dtviewer.scene.theme import Theme, get_contrasting_colour

_MAX_GAP_WIDTH = 500  # as a percentage of a bar's thickness
_FULL_OVERLAP = 100
_AXIS_LINE_WIDTH = 1.0


def add_native_chart(slide: Any, item: PlacedDrawing, native_chart: NativeChart) -> Any:
    """Add `native_chart`, which is the chart of `item`, to `slide`, and return its frame."""
    data = native_chart.data
    bounds = [to_emu(length) for length in item.rect]
    if isinstance(data, BarChartData):
        chart_type = XL_CHART_TYPE.BAR_STACKED if data.is_stacked else XL_CHART_TYPE.BAR_CLUSTERED
        frame = slide.shapes.add_chart(chart_type, *bounds, convert_bar_data(data))
        _format_bar_chart(frame.chart, data, native_chart, item.scale)
    else:
        # LibreOffice loses a series that precedes a longer one.
        data = data._replace(series=sorted(data.series, key=lambda series: -len(series.points)))
        frame = slide.shapes.add_chart(XL_CHART_TYPE.XY_SCATTER_LINES_NO_MARKERS, *bounds, convert_line_data(data))
        _format_line_chart(frame.chart, data, native_chart.theme, item.scale)
    chart = frame.chart
    chart.has_title = False
    chart.has_legend = False
    set_font(chart.font, fonts.DEFAULT_SIZE * item.scale, native_chart.theme.foreground)
    _set_plot_area(chart, native_chart, item)
    for text_properties in chart._chartSpace.xpath(".//c:dLbls//a:bodyPr"):
        text_properties.set("wrap", "none")
    return frame


def _set_plot_area(chart: Any, native_chart: NativeChart, item: PlacedDrawing) -> None:
    """Position the plot area as it is drawn, so that the shapes on top of the chart line up with it."""
    x, y, width, height = native_chart.plot_area
    drawing = item.drawing
    fractions = {
        "x": x / drawing.width,
        "y": y / drawing.height,
        "w": width / drawing.width,
        "h": height / drawing.height,
    }
    bounds = "".join(f'<c:{name} val="{fraction:.5f}"/>' for name, fraction in fractions.items())
    modes = '<c:layoutTarget val="inner"/><c:xMode val="edge"/><c:yMode val="edge"/>'
    plot_area = chart._chartSpace.chart.plotArea
    for old_layout in plot_area.findall(qn("c:layout")):
        plot_area.remove(old_layout)
    plot_area.insert(
        0, parse_xml(f"<c:layout {nsdecls('c')}><c:manualLayout>{modes}{bounds}</c:manualLayout></c:layout>")
    )


def _format_bar_chart(chart: Any, data: BarChartData, native_chart: NativeChart, scale: float) -> None:
    """Give `chart` the axes, bar sizes, colours and labels with which `data` is drawn."""
    theme = native_chart.theme
    font_size = fonts.DEFAULT_SIZE * scale
    category_axis = chart.category_axis
    category_axis.reverse_order = True
    category_axis.major_tick_mark = XL_TICK_MARK.NONE
    category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    category_axis.format.line.fill.background()
    set_font(category_axis.tick_labels.font, font_size, theme.foreground)
    value_axis = chart.value_axis
    value_axis.visible = False
    value_axis.has_major_gridlines = False
    value_axis.maximum_scale = data.max_value
    if not any(value < 0 for series in data.series for value in series.values):
        value_axis.minimum_scale = 0
    plot = chart.plots[0]
    plot.vary_by_categories = False
    bars_per_row = 1 if data.is_stacked else len(data.series)
    plot.gap_width = min(_MAX_GAP_WIDTH, round(100 * bars_per_row * (1 / native_chart.bar_fraction - 1)))
    plot.overlap = _FULL_OVERLAP if data.is_stacked else 0
    for chart_series, series in zip(plot.series, data.series, strict=True):
        chart_series.invert_if_negative = False
        set_fill_colour(chart_series.format.fill, series.colours[0])
        for index, colour in enumerate(series.colours):
            if colour != series.colours[0]:
                set_fill_colour(chart_series.points[index].format.fill, colour)
        # A point does not inherit this from its series.
        for point_index in chart_series._element.xpath("./c:dPt/c:idx"):
            point_index.addnext(parse_xml(f'<c:invertIfNegative {nsdecls("c")} val="0"/>'))
        if data.is_stacked:
            label_colour = get_contrasting_colour(series.colours[0])
            _add_value_labels(chart_series, series, XL_LABEL_POSITION.CENTER, font_size, label_colour)
        else:
            _add_value_labels(chart_series, series, XL_LABEL_POSITION.OUTSIDE_END, font_size, theme.foreground)


def _add_value_labels(
    chart_series: Any, series: BarSeries, position: XL_LABEL_POSITION, font_size: float, colour: str
) -> None:
    """Label each bar with its value. A label is fixed text only if no number format gives it."""
    number_formats = [
        derive_formatted_number(value, label).number_format
        for value, label in zip(series.values, series.labels, strict=True)
    ]
    common_format = max(filter(None, number_formats), key=number_formats.count, default="General")
    labels = chart_series.data_labels
    labels.show_value = True
    labels.position = position
    labels.number_format = common_format
    set_font(labels.font, font_size, colour)
    for index, (text, number_format) in enumerate(zip(series.labels, number_formats, strict=True)):
        if number_format == common_format or math.isnan(series.values[index]):
            continue
        label = chart_series.points[index].data_label
        label.position = position
        if text and number_format is None:
            label.text_frame.text = to_office_text(text)
            set_font(label.text_frame.paragraphs[0].runs[0].font, font_size, colour)
            continue
        set_font(label.font, font_size, colour)
        element = label._dLbl
        element.find(qn("c:showSerName")).set("val", "0")
        element.find(qn("c:showVal")).set("val", "1" if text else "0")
        if number_format:
            format_element = parse_xml(f'<c:numFmt {nsdecls("c")} sourceLinked="0"/>')
            format_element.set("formatCode", number_format)
            element.find(qn("c:idx")).addnext(format_element)


def _format_line_chart(chart: Any, data: LineChartData, theme: Theme, scale: float) -> None:
    """Give `chart` the axes and line styles with which `data` is drawn."""
    x_axis = chart.category_axis
    y_axis = chart.value_axis
    _format_value_axis(x_axis, data.x_axis, theme, scale)
    _format_value_axis(y_axis, data.y_axis, theme, scale)
    x_axis.has_major_gridlines = False
    set_line_style(x_axis.format.line, theme.border, _AXIS_LINE_WIDTH * scale, dashed=False)
    y_axis.major_tick_mark = XL_TICK_MARK.NONE
    y_axis.format.line.fill.background()
    set_line_style(y_axis.major_gridlines.format.line, theme.grid, _AXIS_LINE_WIDTH * scale, dashed=False)
    x_axis.crosses_at = data.x_axis.low
    y_axis.crosses_at = data.y_axis.low
    for chart_series, series in zip(chart.plots[0].series, data.series, strict=True):
        chart_series.marker.style = XL_MARKER_STYLE.NONE
        set_line_style(chart_series.format.line, series.colour, series.width * scale, dashed=series.dashed)


def _format_value_axis(chart_axis: Any, axis: ValueAxis, theme: Theme, scale: float) -> None:
    """Set the range, the ticks and the font of `chart_axis`."""
    chart_axis.minimum_scale = axis.low
    chart_axis.maximum_scale = axis.high
    chart_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    ticks = list(axis.tick_labels)
    if len(ticks) > 1:
        chart_axis.major_unit = ticks[1] - ticks[0]
    number_formats = [
        derive_formatted_number(tick, label).number_format for tick, label in axis.tick_labels.items() if tick
    ]
    # The longest format has the most decimals.
    chart_axis.tick_labels.number_format = max(filter(None, number_formats), key=len, default="General")
    set_font(chart_axis.tick_labels.font, fonts.DEFAULT_SIZE * scale, theme.muted_foreground)
