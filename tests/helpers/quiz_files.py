"""Readers of Moodle and QTI quizzes, and a brute-force ID3. They share no code with the package."""

import html
import math
import re
import zipfile
from collections import Counter
from typing import NamedTuple

from lxml import etree
from lxml import html as lxml_html
from pypdf import PdfReader

_CLOZE_FIELD = re.compile(r"\{\d*:(NUMERICAL|MULTICHOICE(?:_V)?):(.*?)(?<!\\)\}", re.DOTALL)
_CLOZE_ALTERNATIVE = re.compile(r"(=|%0%)(.+?)(?:(?<!\\)#(.*))?", re.DOTALL)
_CANVAS_BLANK = re.compile(r"\[(\w+)\]")


class Alternative(NamedTuple):
    """A response that a field knows."""

    is_correct: bool
    text: str
    feedback: str


class Field(NamedTuple):
    """One input of a question. `is_numeric` means that each alternative is "value:tolerance"."""

    label: str
    alternatives: list[Alternative]
    is_numeric: bool = False

    @property
    def answer(self):
        """The text of the first correct response."""
        text = next(alternative.text for alternative in self.alternatives if alternative.is_correct)
        return text.partition(":")[0] if self.is_numeric else text

    def match_response(self, response):
        """Return the first alternative that the text `response` matches, or None."""
        for alternative in self.alternatives:
            if self.is_numeric:
                value, tolerance = map(float, alternative.text.split(":"))
                if abs(float(response) - value) <= tolerance + 1e-12:
                    return alternative
            elif alternative.text.casefold() == response.casefold():
                return alternative
        return None

    def accepts(self, response):
        """Return whether the text `response` is marked correct."""
        alternative = self.match_response(response)
        return alternative is not None and alternative.is_correct


class QuizQuestion(NamedTuple):
    """One variant, with an input element for each of `fields`."""

    body: lxml_html.HtmlElement
    fields: list[Field]
    feedback: str = ""

    @property
    def tables(self):
        """The cells of each table that has headings."""
        return [
            [[cell.text_content() for cell in row] for row in table.iter("tr")]
            for table in self.body.xpath("//table[thead]")
        ]

    def find_fields(self, label):
        """Return the fields with `label`, in order."""
        return [field for field in self.fields if field.label == label]


def read_moodle_quiz(path):
    """Return the category paths, and the questions."""
    root = etree.parse(path).getroot()
    texts = root.xpath("question[@type='cloze']/questiontext[@format='html']/text/text()")
    return root.xpath("question[@type='category']/category/text/text()"), list(map(_parse_cloze, texts))


def read_qti_quiz(path):
    """Return the number of questions that each group picks, and the groups' questions."""
    with zipfile.ZipFile(path) as archive:
        manifest = etree.fromstring(archive.read("imsmanifest.xml"))
        documents = [etree.fromstring(archive.read(file.get("href"))) for file in manifest.iter("{*}file")]
    (root,) = (document for document in documents if etree.QName(document).localname == "questestinterop")
    groups = root.findall("{*}assessment/{*}section/{*}section")
    pick_counts = [int(group.findtext(".//{*}selection_number")) for group in groups]
    return pick_counts, [_parse_item(item) for group in groups for item in group.findall("{*}item")]


def read_pdf_pages(path):
    """Return the text of each page."""
    return [page.extract_text() for page in PdfReader(path).pages]


def compute_entropy(labels, base=2.0):
    """Return the entropy of the classes in `labels`."""
    return -sum(count / len(labels) * math.log(count / len(labels), base) for count in Counter(labels).values())


def compute_gain(values, labels, base=2.0):
    """Return the information gain of giving each of `values` its own branch."""
    branches = [[label for other, label in zip(values, labels, strict=True) if other == value] for value in set(values)]
    remainder = sum(len(branch) / len(labels) * compute_entropy(branch, base) for branch in branches)
    return compute_entropy(labels, base) - remainder


def compute_row_gains(rows, attributes, target):
    """Return the gain of each of `attributes`, for `rows` that are dicts."""
    labels = [row[target] for row in rows]
    return {name: compute_gain([row[name] for row in rows], labels) for name in attributes}


def follow_id3(rows, attributes, target, example, depth=math.inf):
    """Return the rows of the ID3 node that `example` reaches after at most `depth` splits."""
    if depth == 0 or len({row[target] for row in rows}) == 1:
        return rows
    gains = compute_row_gains(rows, attributes, target)
    name = max(gains, key=gains.get)
    return follow_id3([row for row in rows if row[name] == example[name]], attributes, target, example, depth - 1)


def _parse_cloze(text):
    matches = list(_CLOZE_FIELD.finditer(text))
    body = lxml_html.fromstring(_CLOZE_FIELD.sub("<input>", text))
    fields = []
    for match, label in zip(matches, _list_input_labels(body), strict=True):
        alternatives = []
        for part in re.split(r"(?<!\\)~", match[2]):
            mark, answer, feedback = _CLOZE_ALTERNATIVE.fullmatch(part).groups("")
            alternatives.append(Alternative(mark == "=", _decode_cloze_text(answer), _decode_cloze_text(feedback)))
        fields.append(Field(label, alternatives, is_numeric=match[1] == "NUMERICAL"))
    return QuizQuestion(body, fields)


def _decode_cloze_text(text):
    """Return what a browser shows, after Moodle has decoded the entities and then removed the backslashes."""
    markup = html.unescape(text).replace("\\}", "}").replace("\\#", "#")
    return lxml_html.fromstring(f"<div>{markup}</div>").text_content()


def _parse_item(item):
    # Canvas looks for blanks after it has sanitised the HTML, which decodes entities.
    source = lxml_html.fromstring(item.findtext("{*}presentation/{*}material/{*}mattext"))
    text = lxml_html.tostring(source, encoding="unicode")
    body = lxml_html.fromstring(_CANVAS_BLANK.sub("<input>", text))
    responses = {response.get("ident"): response for response in item.iter("{*}response_lid")}
    assert len(responses) == len(item.findall("{*}resprocessing/{*}respcondition"))
    fields = []
    for blank_name, label in zip(_CANVAS_BLANK.findall(text), _list_input_labels(body), strict=True):
        choices = responses.pop(f"response_{blank_name}").findall(".//{*}response_label//{*}mattext")
        fields.append(Field(label, [Alternative(True, choice.text, "") for choice in choices]))
    assert not responses
    feedback = lxml_html.fromstring(item.findtext("{*}itemfeedback//{*}mattext"))
    return QuizQuestion(body, fields, " ".join(feedback.itertext()))


def _list_input_labels(body):
    return [element.getparent().getprevious().text_content() for element in body.iter("input")]
