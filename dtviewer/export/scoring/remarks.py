"""The sentences that head an exported model, whatever its format."""

from collections.abc import Sequence
from typing import NamedTuple

from dtviewer.formatting import format_names, quote_text
from dtviewer.model.fitted_model import FittedModel
from dtviewer.text.diagnostics.score_text import describe_decision_rule, format_model_name

NEEDS_CODES_TEMPLATE = "{columns} must hold codes and not their labels, because some labels are also codes."


class ExportedText(NamedTuple):
    """The text of an exported model, and the cautions that its header repeats."""

    text: str
    cautions: list[str]


def describe_origin(model: FittedModel, language: str) -> str:
    """Return a sentence on what `model` is and where it came from. `language` is the one that it is written in."""
    if model.model_import is None:
        model_name = f"{format_model_name(model)}," if model.ensemble else "A decision tree"
        return f"{model_name} from dtviewer, in {language}."
    file_name = model.model_import.source.file_name
    if file_name:
        return f"{format_model_name(model)}, imported from {quote_text(file_name)} by dtviewer, in {language}."
    return f"{format_model_name(model)}, imported by dtviewer, in {language}."


def list_prediction_remarks(model: FittedModel, noun: str) -> list[str]:
    """Return sentences on how to read the predictions of `model`. `noun` names the export, as in "query"."""
    remarks = []
    if model.decision_threshold:
        remarks.append(describe_decision_rule(model.target, model.decision_threshold))
    if model.is_regression and model.target.transform:
        remarks.append("The prediction is a natural logarithm.")
    if model.filters and not model.model_import:
        remarks.append(f"The {model.noun} was trained on filtered rows, but the {noun} predicts for all.")
    return remarks


def describe_ambiguous_codes(headers: Sequence[str]) -> list[str]:
    """Return a caution if there are any `headers`, which are of columns with labels that are also codes."""
    if not headers:
        return []
    return [NEEDS_CODES_TEMPLATE.format(columns=format_names(headers))]
