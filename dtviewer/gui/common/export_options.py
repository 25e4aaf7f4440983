"""The options of an export from the window, and the schema in which the preferences store them."""

import json
from typing import NamedTuple

from dtviewer.errors import Error
from dtviewer.export.formats import FORMATS
from dtviewer.scene.pages.page_setup import PageSetup

# Everything that is stored is spelled out here, so that renaming a field, an id or a label cannot lose a preference.
# The stored key of each field of `PageSetup` but the notation, which is a preference of its own:
_STORED_SETUP_KEYS = {
    "shape": "shape",
    "theme": "theme",
    "dpi": "dpi",
    "min_font": "min_font",
    "title": "title",
    "legend": "legend",
    "ranges": "ranges",
    "caption": "caption",
    "every_attribute": "every_attribute",
    "table": "table",
    "dialect": "dialect",
    "style": "style",
    "build_up": "build_up",
}
# The stored "what" of each choice id. These are fixed identifiers, not display text. Any other id is stored as it is.
_STORED_CHOICE_NAMES = {
    "comparison": "The pinned tree beside this one",
    "tree": "The whole tree",
    "viewport": "What is on screen",
    "subtree": "The selected subtree",
    "report": "A report",
    "segments": "The segments, as a table",
    "lecture": "The steps, as a lecture",
    "topic:parts": "The parts of a tree",
    "topic:classification": "A classification tree",
    "topic:regression": "A regression tree",
    "topic:entropy": "Entropy",
    "topic:gain": "Information gain",
    "topic:id3": "ID3",
    "topic:attribute_gains": "The gain of each attribute",
    "topic:split_information": "Split information",
    "topic:gain_ratio": "Gain ratio",
    "topic:gain_against_ratio": "Gain against gain ratio",
    "topic:gini": "The Gini index",
    "topic:error": "Misclassification error",
    "topic:impurity": "Entropy, Gini and error",
    "topic:empty_branch": "A value with no rows",
    "topic:thresholds": "Every threshold of a number",
    "topic:cart": "CART",
    "topic:partition": "A tree and its partition",
    "topic:overfitting": "Overfitting",
    "topic:pre_pruning": "Pre-pruning",
    "topic:post_pruning": "Post-pruning",
    "topic:bagging": "Bagging",
    "topic:forest": "A random forest",
    "topic:vote": "The majority vote",
    "topic:all": "The whole course",
}
_DEFAULT_SUFFIX = ".png"


class ExportOptions(NamedTuple):
    """What to export, in which file format, and with which page setup."""

    choice_id: str = ""  # the id of an export content, or "topic:" or "view:" followed by the id of one of those
    suffix: str = _DEFAULT_SUFFIX
    setup: PageSetup = PageSetup()


def serialize_export_options(options: ExportOptions) -> str:
    """Return `options` as JSON."""
    record = {
        "what": _STORED_CHOICE_NAMES.get(options.choice_id, options.choice_id),
        "suffix": options.suffix,
        "setup": {key: getattr(options.setup, field_name) for field_name, key in _STORED_SETUP_KEYS.items()},
    }
    return json.dumps(record)


def parse_export_options(text: str) -> ExportOptions:
    """Return the options in the JSON `text`, or the defaults if it is invalid or its setup has an unknown key."""
    choice_ids = {stored_name: choice_id for choice_id, stored_name in _STORED_CHOICE_NAMES.items()}
    field_names = {key: field_name for field_name, key in _STORED_SETUP_KEYS.items()}
    try:
        record = json.loads(text)
        choice_id = choice_ids.get(record["what"], record["what"])
        suffix = record["suffix"] if record["suffix"] in FORMATS else _DEFAULT_SUFFIX
        setup_fields = {field_names[key]: value for key, value in record["setup"].items()}
        return ExportOptions(choice_id=choice_id, suffix=suffix, setup=PageSetup(**setup_fields))
    except (ValueError, KeyError, TypeError, AttributeError, Error):
        return ExportOptions()
