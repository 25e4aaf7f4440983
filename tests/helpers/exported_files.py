"""Readers of exported SVG and PowerPoint files, and the lookup of the programs that compile other formats."""

import shutil
from xml.etree import ElementTree

import pytest
from pptx.enum.shapes import MSO_SHAPE_TYPE

SVG_TEXT_TAG = "{http://www.w3.org/2000/svg}text"


def read_svg_texts(path):
    """Return the content of each text element in the SVG file at `path`."""
    return [element.text for element in ElementTree.parse(path).iter(SVG_TEXT_TAG)]


def list_slide_shapes(slide):
    """Return the shapes of `slide`, with each group replaced by its members."""
    return [
        member
        for shape in slide.shapes
        for member in (shape.shapes if shape.shape_type == MSO_SHAPE_TYPE.GROUP else [shape])
    ]


def list_text_runs(slide):
    """Return the text runs of every shape of `slide`."""
    frames = [shape.text_frame for shape in list_slide_shapes(slide) if shape.has_text_frame]
    return [run for frame in frames for paragraph in frame.paragraphs for run in paragraph.runs]


def require_executable(name):
    """Return the path of the executable `name`, or skip the test if it is not installed."""
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def list_slide_charts(slide):
    """Return the native charts of `slide`."""
    return [shape.chart for shape in slide.shapes if getattr(shape, "has_chart", False)]


def join_slide_text(slide):
    """Return the text of the shapes and tables of `slide`, joined by spaces."""
    return " ".join(slide.element.xpath(".//a:t/text()")).replace("\xa0", " ")
