"""Text for a payoff and its profit curve, and the parsing of an amount."""

from collections.abc import Collection
from contextlib import suppress
from numbers import Real

from dtviewer.data.column_names import resolve_column_name
from dtviewer.errors import Error
from dtviewer.formatting import format_count, format_percent, format_rounded_number, quote_text
from dtviewer.model.inspection.profit_curve import ProfitCurve
from dtviewer.model.measures import Amount, Payoff, ProfitScenario
from dtviewer.text.diagnostics.score_text import format_method_texts, format_positive_label

ACTION_WORDS = {ProfitScenario.CAMPAIGN: "selected", ProfitScenario.CREDIT: "accepted"}
_PAYOFF_TEMPLATES = {
    ProfitScenario.CAMPAIGN: "Each selected row costs {cost}, and earns {value} if it is {label}.",
    ProfitScenario.CREDIT: "Each accepted row loses {cost} if it is {label}, and otherwise earns {value}.",
}
_FACTOR_DIGITS = 9
_MAX_PROFIT_INTEGER_DIGITS = 7


def parse_factor(text: str) -> float:
    """Return the number or the percentage in `text`. Raise ValueError if it is neither."""
    number_text = text.strip().replace("−", "-")
    if number_text.endswith("%"):
        return float(number_text.removesuffix("%")) / 100
    return float(number_text)


def parse_amount(amount: object, column_names: Collection[str]) -> Amount:
    """Return the `Amount` for a number, one of `column_names`, or a multiple of one, as in "0.6*loan" or "60%*loan"."""
    if isinstance(amount, Real) and not isinstance(amount, bool):
        return Amount(float(amount))
    if not isinstance(amount, str):
        raise Error(f"An amount is a number, a column's name or a multiple such as '0.6*loan', not {amount!r}.")
    if amount in column_names:
        return Amount(1.0, amount)
    factor_text, operator, name = amount.partition("*")
    factor = None
    with suppress(ValueError):
        factor = parse_factor(factor_text)
    if factor is None:
        return Amount(1.0, resolve_column_name(amount, column_names))
    return Amount(factor, resolve_column_name(name.strip(), column_names) if operator else None)


def format_amount(amount: Amount) -> str:
    """Return `amount` as in "50", "“loan”" or "0.6 × “loan”"."""
    factor_text = format_rounded_number(amount.factor, _FACTOR_DIGITS)
    if amount.column is None:
        return factor_text
    return quote_text(amount.column) if amount.factor == 1 else f"{factor_text} × {quote_text(amount.column)}"


def format_profit(profit: float) -> str:
    """Return `profit` rounded, with a suffix if it is very large."""
    return format_rounded_number(profit, max_integer_digits=_MAX_PROFIT_INTEGER_DIGITS)


def describe_payoff(payoff: Payoff, positive_label: str) -> str:
    """Return a sentence on what a row earns and costs. `positive_label` is already quoted."""
    template = _PAYOFF_TEMPLATES[payoff.scenario]
    return template.format(value=format_amount(payoff.value), cost=format_amount(payoff.cost), label=positive_label)


def describe_best_profit(curve: ProfitCurve) -> str:
    """Return the highest profit of `curve` as a title."""
    action_word = ACTION_WORDS[curve.payoff.scenario]
    if curve.best_index == 0:
        return f"There is no profit, however many rows are {action_word}"
    profit_text = format_profit(curve.profits[curve.best_index])
    fraction_text = format_percent(curve.row_fractions[curve.best_index])
    return f"Profit is highest, at {profit_text}, when {fraction_text} of the rows are {action_word}"


def describe_profit_curve(curve: ProfitCurve) -> str:
    """Return sentences on the payoff and the rows of `curve`."""
    evaluation = curve.evaluation
    method_label, _ = format_method_texts(evaluation)
    sentences = [
        describe_payoff(curve.payoff, format_positive_label(evaluation)),
        f"The totals are for {format_count(curve.row_counts[-1], 'row')} ({method_label}).",
    ]
    if curve.missing_row_count:
        sentences.append(f"A missing amount counts as 0, in {format_count(curve.missing_row_count, 'row')}.")
    return " ".join(sentences)
