"""The flags of `export` for the extra columns of the rules, the payoff and the test file."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dtviewer.api.model import Model


def add_measure_flags(group: Any) -> None:
    """Add `--mean`, `--total`, `--payoff` and `--test` to the argument `group`."""
    for statistic in ("mean", "total"):
        help_text = f"numeric columns whose {statistic} the rules give for each leaf"
        group.add_argument(f"--{statistic}", action="extend", nargs="+", default=[], metavar="COLUMN", help=help_text)
    help_text = "for the profit: campaign or credit, then two numbers, columns or multiples such as 0.6*loan"
    group.add_argument("--payoff", nargs=3, metavar=("SCENARIO", "VALUE", "COST"), help=help_text)
    help_text = "a second table to score the model on, in place of validation"
    group.add_argument("--test", type=Path, dest="rows", metavar="NEW_ROWS", help=help_text)


def apply_measure_flags(model: "Model", arguments: argparse.Namespace) -> "Model":
    """Return `model` with the summaries and the payoff of `arguments`, which replace a project's own."""
    if arguments.mean or arguments.total:
        model = model.with_summaries(mean=arguments.mean, total=arguments.total)
    if arguments.payoff:
        scenario, value, cost = arguments.payoff
        model = model.with_payoff(value, cost, scenario)
    return model
