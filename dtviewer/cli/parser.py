"""Declares and parses the flags. Most come from the declarations of the settings and options."""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn

from dtviewer import __version__
from dtviewer.cli.conflicts import (
    Assignment,
    UsageError,
    check_assignments,
    format_flag,
    list_column_assignments,
    list_cost_assignments,
)
from dtviewer.cli.force_flags import add_force_flags
from dtviewer.cli.measure_flags import add_measure_flags
from dtviewer.data.options import TEXT_SUFFIXES, ReadOptions
from dtviewer.export.contents import EXPORT_CONTENTS, GROWTH_LECTURE, WHOLE_MODEL, list_public_content_ids
from dtviewer.export.formats import FORMATS, TABLE_FORMATS
from dtviewer.formatting import format_list
from dtviewer.model.settings import SETTINGS
from dtviewer.scene.pages.page_setup import PageSetup
from dtviewer.teaching.homework_options import HOMEWORK_FORMATS, OPTIONAL_EXERCISES

COMMANDS = {
    "scores": "print each attribute's gain, gain ratio and Gini gain",
    "tree": "print the tree",
    "export": "write an image, a slide deck, a table, or the model as SQL, Python or PMML",
    "predict": "save a second table with predictions added",
    "test": "score the model on a second table, leaf by leaf",
    "compare": "score a tree, bagging, a random forest and boosting on the same folds",
    "homework": "write worksheets, their answer keys, and quizzes",
    "prepare": "compile the tree-growing code now, instead of at first use",
}
_SINGLE_COLUMN_FLAGS = {
    "--number": "read it as a number",
    "--date": "read it as a date",
    "--category": "read it as a category",
    "--keep-spellings": "read it as a category, and merge no spellings",
}
_MIN_RECODE_WORDS = 3
_SHAPING_FLAGS = (
    ("--compute", 2, ("NAME", "EXPRESSION"), "add a column that is computed from others, such as 'amount / value'"),
    ("--recode", "+", ("COLUMN NEW", "OLD"), "merge the values OLD into NEW; an empty NEW makes them missing"),
    ("--order", "+", ("COLUMN", "VALUE"), "the order of a category's values, which CART then splits like a number"),
    ("--where", 3, ("COLUMN", "OPERATOR", "VALUE"), "use only such rows: =, !=, <, <=, >, >=, in or 'not in'"),
    ("--bins", "+", ("COLUMN", "THRESHOLD"), "bin a numeric column at these thresholds"),
)


class _StoreAction(argparse.Action):
    """Stores a single value, and records it so that a second, different value is refused."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        setattr(namespace, self.dest, values)
        namespace.assignments.append(Assignment(self.dest, values, format_flag(self.dest, values)))


class _SwitchAction(argparse.BooleanOptionalAction):
    """The same for a pair such as `--legend` and `--no-legend`."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        super().__call__(parser, namespace, values, option_string)
        namespace.assignments.append(Assignment(self.dest, getattr(namespace, self.dest), str(option_string)))


class _Parser(argparse.ArgumentParser):
    """Raises `UsageError` instead of printing the usage, and has `_StoreAction` as its default action."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _StoreAction)

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


def parse_arguments(command: str | None, words: Sequence[str]) -> argparse.Namespace:
    """Parse the `words` after `command`, which is None for the window. Raises `UsageError` for wrong flags."""
    arguments = _build_parser(command).parse_args(words, argparse.Namespace(assignments=[]))
    if command != "prepare":
        if any(len(words) < _MIN_RECODE_WORDS for words in arguments.recode):
            raise UsageError("--recode takes a column, a new value, and at least one old value.")
        if arguments.data and not arguments.file:
            raise UsageError("--data goes with a model file. To open the table alone, pass it without --data.")
        check_assignments(arguments.assignments)
        check_assignments(list_column_assignments(arguments, str))
        check_assignments(list_cost_assignments(arguments, str))
    return arguments


def get_passed_options(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return the values of those flags among `names` that were passed."""
    return {name: getattr(arguments, name) for name in names if getattr(arguments, name) is not None}


def _build_parser(command: str | None) -> _Parser:
    """Return the parser for `command`, or for the window if it is None."""
    if command:
        parser = _Parser(prog=f"dtviewer {command}", description=COMMANDS[command].capitalize() + ".")
    else:
        command_list = "\n".join(f"  {name:10}{text}" for name, text in COMMANDS.items())
        parser = _Parser(
            prog="dtviewer",
            usage="dtviewer [COMMAND] [FILE] [options]",
            description=f"Explore decision trees. With no command, open the window.\n\ncommands:\n{command_list}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("--version", action="version", version=f"dtviewer {__version__}")
    if command == "prepare":
        return parser
    file_nargs = None if command else "?"
    help_text = "a table, a project, or a model from scikit-learn (skops), LightGBM or XGBoost, or in PMML"
    parser.add_argument("file", type=Path, nargs=file_nargs, metavar="FILE", help=help_text)
    help_text = "the rows to go with FILE, when that is another program's model"
    parser.add_argument("--data", type=Path, metavar="TABLE", help=help_text)
    help_text = "grow a model like that one here, on those rows"
    parser.add_argument("--regrow", action="store_true", help=help_text)
    _add_command_flags(parser, command)
    _add_column_flags(parser.add_argument_group("columns"))
    _add_setting_flags(parser.add_argument_group("settings"))
    _add_field_flags(parser.add_argument_group("reading"), ReadOptions)
    return parser


def _add_command_flags(parser: _Parser, command: str | None) -> None:
    """Add the arguments that only some commands take."""
    if command == "tree":
        parser.add_argument("--json", action="store_true", help="as JSON instead of indented text")
    if command in ("predict", "test"):
        parser.add_argument("rows", type=Path, metavar="NEW_ROWS", help=f"the table to {command}")
    if command == "predict":
        parser.add_argument("--details", action="store_true", help="also add each class's probability and the node")
    if command in ("export", "predict"):
        suffixes = TEXT_SUFFIXES if command == "predict" else (*FORMATS, *TABLE_FORMATS)
        help_text = f"a file: {', '.join(suffixes)}"
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="OUT", help=help_text)
    if command == "export":
        _add_content_flags(parser)
        add_measure_flags(parser.add_argument_group("rules and scores"))
    if command == "homework":
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="DIR", help="the output directory")
        help_text = "how many students get a table of their own; without it, all get this table"
        parser.add_argument("--variants", type=int, default=0, metavar="N", help=help_text)
        help_text = "of the sheets and the keys; moodle and qti add a quiz for Moodle or Canvas to the PDF files"
        parser.add_argument("--format", choices=tuple(HOMEWORK_FORMATS), default="pdf", help=help_text)
        help_text = "the exercises that follow growing the tree; all three if omitted, and name none to have none"
        parser.add_argument(
            "--exercises", action="extend", nargs="*", choices=tuple(OPTIONAL_EXERCISES), help=help_text
        )
        parser.add_argument("--overwrite", action="store_true", help="replace the homework that is already in DIR")
    if command in ("export", "homework"):
        _add_field_flags(parser.add_argument_group("page"), PageSetup)


def _add_content_flags(parser: _Parser) -> None:
    """Add the flags that select what to export."""
    parser.add_argument("--steps", action="store_true", help=f"{GROWTH_LECTURE.help} (.pptx or .pdf)")
    chart_ids = [
        content.id
        for content in EXPORT_CONTENTS
        if content.is_public and not content.needs_pages and not content.is_tree_picture
    ]
    help_text = (
        f"{format_list(chart_ids)} are charts or tables; the others but model and tree are slide decks (.pptx or .pdf)"
    )
    parser.add_argument("--content", choices=list_public_content_ids(), default=WHOLE_MODEL.id, help=help_text)
    help_text = "for --content dependence: the one column to chart, with individual curves"
    parser.add_argument("--column", metavar="COLUMN", help=help_text)
    help_text = "for --content dependence, shap or waterfall: the class that is explained"
    parser.add_argument("--class-name", metavar="CLASS", help=help_text)
    help_text = "for --content waterfall or shap: the row that is explained or marked, counted from 1"
    parser.add_argument("--row", type=int, metavar="N", help=help_text)


def _add_column_flags(group: Any) -> None:
    """Add the flags for roles, types and shaping."""
    group.add_argument("--target", metavar="COLUMN", help="the column to predict")
    help_text = "columns to exclude, besides the detected identifiers; name none to use all"
    group.add_argument("--ignore", action="extend", nargs="*", metavar="COLUMN", help=help_text)
    help_text = "columns to use that would be excluded, or taken as the weight or the group"
    group.add_argument("--use", action="extend", nargs="+", default=[], metavar="COLUMN", help=help_text)
    for flag, help_text in _SINGLE_COLUMN_FLAGS.items():
        group.add_argument(flag, action="append", default=[], metavar="COLUMN", help=help_text)
    for flag, word_count, metavar, help_text in _SHAPING_FLAGS:
        group.add_argument(flag, action="append", nargs=word_count, default=[], metavar=metavar, help=help_text)


def _add_setting_flags(group: Any) -> None:
    """Add a flag for each setting, and `--force`."""
    for name, setting in SETTINGS.items():
        if setting.type is dict:
            group.add_argument("--cost", action="append", nargs=2, dest=name, metavar=("CLASS", "N"), help=setting.help)
        else:
            choices = list(setting.choices) or None
            group.add_argument(format_flag(name), type=setting.type, choices=choices, help=setting.help)
    add_force_flags(group)


def _add_field_flags(group: Any, options_class: type[ReadOptions | PageSetup]) -> None:
    """Add a flag for each field of `options_class`."""
    for option in fields(options_class):
        action = _SwitchAction if isinstance(option.default, bool) else _StoreAction
        group.add_argument(format_flag(option.name), action=action, **option.metadata)
