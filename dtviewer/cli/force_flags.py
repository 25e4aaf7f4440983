"""`--force`, and the flags that give the thresholds, groups and missing branch of the split before them."""

import argparse
from typing import Any, NamedTuple

from dtviewer.cli.conflicts import UsageError


class ForcedSplitFlags(NamedTuple):
    """The words of one `--force`, and of the flags that follow it."""

    labels: tuple[str, ...]
    attribute: str
    thresholds: tuple[str, ...] = ()
    groups: tuple[tuple[str, ...], ...] = ()
    missing_branch: int | str | None = None


class _ForceAction(argparse.Action):
    """Starts a forced split."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        namespace.force = [*namespace.force, ForcedSplitFlags(labels=tuple(values[:-1]), attribute=values[-1])]


class _DetailAction(argparse.Action):
    """Adds to the field of the last forced split that `const` names."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if not namespace.force:
            raise UsageError(f"{option_string} must follow the --force that it belongs to.")
        split = namespace.force[-1]
        if self.const == "thresholds":
            split = split._replace(thresholds=(*split.thresholds, *values))
        elif self.const == "groups":
            split = split._replace(groups=(*split.groups, tuple(values)))
        elif split.missing_branch is None:
            split = split._replace(missing_branch=int(values) if values.isdecimal() else values)
        else:
            raise UsageError(f"{option_string} is given twice for one --force. Pass only one of them.")
        if split.thresholds and split.groups:
            raise UsageError("--force-at conflicts with --force-group. Pass only one of them for each --force.")
        namespace.force = [*namespace.force[:-1], split]


def add_force_flags(group: Any) -> None:
    """Add `--force` and its details to the argument `group`."""
    help_text = "branch labels from the root down, then the attribute to split on there"
    group.add_argument("--force", action=_ForceAction, nargs="+", default=[], metavar="WORD", help=help_text)
    for flag, field_name, value_count, metavar, help_text in (
        ("--force-at", "thresholds", "+", "THRESHOLD", "the thresholds of the last --force"),
        ("--force-group", "groups", "+", "VALUE", "the categories of one branch of the last --force"),
        ("--force-missing", "missing_branch", None, "BRANCH", "its branch for missing values, from 0, or 'separate'"),
    ):
        group.add_argument(
            flag,
            action=_DetailAction,
            dest="force",
            const=field_name,
            nargs=value_count,
            default=[],
            metavar=metavar,
            help=help_text,
        )


def get_forced_splits(arguments: argparse.Namespace) -> dict[tuple[str, ...], str | tuple[object, ...]]:
    """Return the forced splits in `arguments`, as the `force` argument of `fit` takes them."""
    forced_splits: dict[tuple[str, ...], str | tuple[object, ...]] = {}
    for split in arguments.force:
        branches = split.thresholds or split.groups
        has_details = bool(branches) or split.missing_branch is not None
        forced_splits[split.labels] = (
            (split.attribute, branches, split.missing_branch) if has_details else split.attribute
        )
    return forced_splits
