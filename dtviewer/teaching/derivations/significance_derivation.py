"""The step-by-step calculation of a CHAID or ctree test, from the contingency table to the adjusted p-value."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dtviewer.formatting import format_rounded_number, format_superscript
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.inspection.contingency import ContingencyTable, compute_contingency_table
from dtviewer.model.inspection.split_scores import NodeScores
from dtviewer.model.kernels import codes
from dtviewer.model.kernels.category_merging import MERGE_SIGNIFICANCE
from dtviewer.model.significance import SignificanceTest
from dtviewer.model.training.chaid import ChaidTest, is_merged_in_order
from dtviewer.model.training.ctree import CtreeTest
from dtviewer.model.training.splitter import SplitCandidate
from dtviewer.model.training.stump import exclude_missing_rows
from dtviewer.model.tree.split import Split
from dtviewer.progress import Progress
from dtviewer.teaching.derivations.contingency_tables import (
    build_merges_table,
    format_contingency_table,
    list_table_classes,
)
from dtviewer.teaching.derivations.notation import (
    Derivation,
    DerivationTable,
    Equation,
    EquationFormatter,
    Expression,
    Fraction,
    Term,
    TextToken,
    build_formula,
)
from dtviewer.text.labels.condition_text import format_split_summary
from dtviewer.text.lecture_notation import DEFAULT_NOTATION, Notation
from dtviewer.text.significance_text import format_degrees, format_from_logarithm, format_p_value, get_statistic_symbol

_MAX_TERMS = 6
_MAX_DECIMALS = 3  # a statistic needs fewer than a gain
_ASSOCIATION_DIGITS = 4  # significant digits, as a weak association is a small number
_MIN_ASSOCIATION = 1e-6
_MAX_EXACT_MULTIPLIER = 10**12
_ADJUSTED_P_NAME = "Adjusted p"


def build_test_formulas(resolved_config: ResolvedConfig) -> Derivation:
    """Return the general formulas of the learner's test."""
    symbol = get_statistic_symbol(resolved_config)
    if not resolved_config.learner.tests_branches:
        statistic = build_formula(symbol, ("(n − 1)",), ("×", "R²"))
        adjustment = build_formula(_ADJUSTED_P_NAME, ("1",), ("−", TextToken("(1 − p) to the power of m")))
        legend = (
            "R² is the fraction of variance that the attribute and the target share; for categories and classes, it "
            "is Pearson's χ² divided by n. m attributes are tested."
        )
    else:
        adjustment = build_formula(_ADJUSTED_P_NAME, ("p",), ("×", TextToken("the number of possible groupings")))
        legend = (
            f"Similar values are merged first, until each pair of groups differs at the level {MERGE_SIGNIFICANCE}."
        )
        if resolved_config.dataset_stats.is_regression:
            statistic = build_formula(symbol, (TextToken("mean square between groups / mean square within groups"),))
        else:
            statistic = build_formula(symbol, ("Σ", Fraction("(O − E)²", "E")))
            legend += " O is a cell's count, and E is its row total × its column total / n."
    p_value = build_formula("p", (TextToken(f"the probability of so large a {symbol} by chance"),))
    return Derivation(f"{resolved_config.learner.title}: the formulas", (statistic, p_value, adjustment), legend)


def derive_test(
    scores: NodeScores,
    candidate: SplitCandidate,
    decimals: int,
    progress: Progress,
    *,
    notation: Notation = DEFAULT_NOTATION,
) -> Derivation:
    """Return the calculation of the test of `candidate`, which must have one."""
    test = candidate.test
    assert test is not None, f"the candidate for {candidate.column.name!r} has no test"
    formatter = EquationFormatter(min(decimals, _MAX_DECIMALS), _MAX_TERMS)
    if scores.dataset.is_regression:  # a sum of squares can be of any magnitude
        formatter = replace(formatter, zero_tolerance=0.0)
    builder = _TestDerivationBuilder(scores, test, formatter, progress, notation)
    if isinstance(test, CtreeTest):
        return builder.derive_ctree_test(candidate, test)
    return builder.derive_chaid_test(candidate.splits[scores.resolved_config.criterion])


@dataclass(frozen=True)
class _TestDerivationBuilder:
    """Builds the tables and equations of one test."""

    scores: NodeScores
    test: SignificanceTest
    formatter: EquationFormatter
    progress: Progress
    notation: Notation

    def derive_chaid_test(self, split: Split) -> Derivation:
        """Return the test of the branches of `split`, followed by the merging that formed them, if any did."""
        test = self.test
        table = self._compute_table(split)
        equations = self._derive_f(table) if self.scores.dataset.is_regression else self._derive_pearson(table, "χ²")
        equations += [self._derive_degrees(table), self._derive_p_value()]
        conclusion = self._describe_verdict()
        appendix = []
        if isinstance(test, ChaidTest):
            equations += _derive_bonferroni(test)
            if len(test.merging.merges):
                unmerged_table = self._compute_table(test.merging.build_split(0))
                appendix.append(self._format_table("Before merging", unmerged_table))
                appendix.append(build_merges_table(test.merging, self.scores.resolved_config))
        else:
            conclusion += " The branches were chosen manually, so the p-value is not adjusted for a search."
        return Derivation(
            title=f"{split.column.display_name}: {format_split_summary(split)}",
            equations=tuple(equations),
            conclusion=conclusion,
            tables=(self._format_table("", table),),
            appendix_tables=tuple(appendix),
        )

    def derive_ctree_test(self, candidate: SplitCandidate, test: CtreeTest) -> Derivation:
        """Return the test of the attribute of `candidate`, followed by the table of its best split, if it has one."""
        scores = self.scores
        column = candidate.column
        tables = []
        equations: list[Equation] = []
        association_steps: list[Expression] = []
        if not is_merged_in_order(column) and not scores.dataset.target.is_ordered:
            table = self._compute_category_table(column.name)
            tables.append(self._format_table("", table))
            equations, association_steps = self._derive_category_association(table)
        magnitude = math.floor(math.log10(max(test.association, _MIN_ASSOCIATION)))
        association_formatter = EquationFormatter(_ASSOCIATION_DIGITS - 1 - magnitude)
        equations.append(association_formatter.build_equation("R²", association_steps, test.association))
        association = association_formatter.round_number(test.association)
        row_count = self.formatter.round_count(test.weight)
        terms = ((f"({row_count.text} − 1)",), ("×", association.text))
        product = Expression(terms, (row_count.value - 1) * association.value)
        equations.append(self.formatter.build_equation("χ²", [product], test.statistic))
        equations += [self.formatter.build_equation("Degrees of freedom", [], test.degrees), self._derive_p_value()]
        power = f"(1 − p){format_superscript(test.attribute_count)}"
        equations.append(_build_p_equation(_ADJUSTED_P_NAME, ("1", "−", power), test.log_adjusted_p))

        appendix = []
        if split := candidate.splits.get(scores.resolved_config.criterion):
            appendix.append(self._format_table("Its best split", self._compute_table(split)))
        conclusion = f"R² is the fraction of variance that {column.display_name} and the target share. "
        conclusion += f"The p-value is adjusted for {test.attribute_count:,} tests. {self._describe_verdict()}"
        title = f"{column.display_name}: the test of independence"
        return Derivation(title, tuple(equations), conclusion, tuple(tables), tuple(appendix))

    def _format_table(self, caption: str, table: ContingencyTable) -> DerivationTable:
        return format_contingency_table(caption, table, self.scores, notation=self.notation)

    def _compute_table(self, split: Split, *, excludes_missing: bool = False) -> ContingencyTable:
        scores = self.scores
        weights = scores.weights
        if excludes_missing:
            weights = exclude_missing_rows(scores.dataset, weights, split.attribute)
        params = scores.resolved_config.growth_params
        return compute_contingency_table(scores.dataset, params, weights, split, self.progress)

    def _compute_category_table(self, name: str) -> ContingencyTable:
        """Return the table with a row for each category of the attribute `name`, without missing values."""
        dataset = self.scores.dataset
        attribute = dataset.find_attribute_index(name)
        assert attribute is not None, f"the dataset has no attribute {name!r}"
        return self._compute_table(
            Split(dataset.attributes[attribute], attribute, codes.MULTIWAY), excludes_missing=True
        )

    def _derive_category_association(self, table: ContingencyTable) -> tuple[list[Equation], list[Expression]]:
        """Return the equations for the terms of ctree's R² of `table`, and the steps that combine them."""
        if self.scores.dataset.is_regression:
            equations = self._derive_sums_of_squares(table)
            numerator = equations[0].value
            denominator = equations[0].value + equations[1].value
        else:
            equations = self._derive_pearson(table, "Pearson's χ²")
            numerator = equations[-1].value
            denominator = self.test.weight
        rounded_numerator = self.formatter.round_number(numerator)
        rounded_denominator = self.formatter.round_number(denominator)
        quotient = Fraction(rounded_numerator.text, rounded_denominator.text)
        return equations, [Expression(((quotient,),), rounded_numerator.value / rounded_denominator.value)]

    def _derive_pearson(self, table: ContingencyTable, name: str) -> list[Equation]:
        """Return the equations for the first cell's expected count, and for Pearson's χ² of `table`."""
        formatter = self.formatter
        class_totals = table.class_weights.sum(axis=0)
        classes = list_table_classes(table, self.scores, self.notation)
        observed = table.class_weights[:, classes].ravel()
        expected = table.expected_weights[:, classes].ravel()
        row_total = formatter.round_count(table.weights[0])
        column_total = formatter.round_count(class_totals[classes[0]])
        total = formatter.round_count(table.weights.sum())
        quotient = Fraction(f"{row_total.text} × {column_total.text}", total.text)
        first_expected = Expression(((quotient,),), row_total.value * column_total.value / total.value)

        parts: list[tuple[Term, float]] = []
        for count, expected_count in zip(observed[: _MAX_TERMS + 1], expected, strict=False):
            rounded_count = formatter.round_count(count)
            rounded_expected = formatter.round_count(expected_count)
            fraction = Fraction(f"({rounded_count.text} − {rounded_expected.text})²", rounded_expected.text)
            parts.append(((fraction,), (rounded_count.value - rounded_expected.value) ** 2 / rounded_expected.value))
        steps = [Expression((("Σ", Fraction("(O − E)²", "E")),)), formatter.build_sum(parts)]
        return [
            formatter.build_equation("E(first cell)", [first_expected], float(expected[0])),
            formatter.build_equation(name, steps, float(((observed - expected) ** 2 / expected).sum())),
        ]

    def _derive_sums_of_squares(self, table: ContingencyTable) -> list[Equation]:
        """Return the equations for the sums of squares between and within the rows of `table`."""
        between_squares = float((table.weights * (table.means - table.overall_mean) ** 2).sum())
        between_formula = Expression((("Σ", "nᵢ", "(ȳᵢ − ȳ)²"),))
        within_formula = Expression((("Σ", "(y − ȳᵢ)²"),))
        return [
            self.formatter.build_equation("SS between", [between_formula], between_squares),
            self.formatter.build_equation("SS within", [within_formula], float(table.squared_errors.sum())),
        ]

    def _derive_f(self, table: ContingencyTable) -> list[Equation]:
        """Return the equations for ANOVA's F of `table`."""
        test = self.test
        between, within = self._derive_sums_of_squares(table)
        if math.isinf(test.statistic):
            return [between, within, Equation("F", ((("=", "∞"),),), test.statistic)]
        between_squares = self.formatter.round_number(between.value)
        within_squares = self.formatter.round_number(within.value)
        degrees = self.formatter.round_count(test.degrees)
        residual_degrees = self.formatter.round_count(test.residual_degrees)
        quotient = Fraction(
            f"{between_squares.text} / {degrees.text}", f"{within_squares.text} / {residual_degrees.text}"
        )
        printed_value = None
        if within_squares.value:
            printed_value = (between_squares.value * residual_degrees.value) / (within_squares.value * degrees.value)
        step = Expression(((quotient,),), printed_value)
        return [between, within, self.formatter.build_equation("F", [step], test.statistic)]

    def _derive_degrees(self, table: ContingencyTable) -> Equation:
        """Return the equation for the degrees of freedom of the test of `table`."""
        group_count = len(table.weights)
        if self.scores.dataset.is_regression:
            row_count = self.formatter.round_count(self.test.weight).text
            formula = f"({group_count} − 1; {row_count} − {group_count})"
            result = f"({format_degrees(self.test)})"
        else:
            class_count = np.count_nonzero(table.class_weights.sum(axis=0))
            formula = f"({group_count} − 1) × ({class_count} − 1)"
            result = format_degrees(self.test)
        return Equation("Degrees of freedom", ((("=", formula),), (("=", result),)), self.test.degrees)

    def _derive_p_value(self) -> Equation:
        symbol = get_statistic_symbol(self.scores.resolved_config)
        statistic = self.test.statistic
        statistic_text = "∞" if math.isinf(statistic) else self.formatter.round_number(statistic).text
        return _build_p_equation("p", (f"P({symbol} ≥ {statistic_text})",), self.test.log_p)

    def _describe_verdict(self) -> str:
        significance = self.scores.resolved_config.significance
        verdict = "significant" if self.test.log_adjusted_p <= math.log(significance) else "not significant"
        return f"This is {verdict} at the level {format_rounded_number(significance)}."


def _derive_bonferroni(test: ChaidTest) -> list[Equation]:
    """Return the equations for the number of possible groupings, and for the adjusted p-value."""
    merging = test.merging
    categories = merging.category_count
    groups = merging.group_count
    if not is_merged_in_order(merging.column):
        formula = f"S({categories}, {groups})"
    elif merging.has_missing:
        formula = f"C({categories - 2}, {groups - 2}) + {groups} × C({categories - 2}, {groups - 1})"
    else:
        formula = f"C({categories - 1}, {groups - 1})"
    is_exact = test.multiplier < _MAX_EXACT_MULTIPLIER
    multiplier_text = f"{test.multiplier:,}" if is_exact else format_from_logarithm(math.log(test.multiplier))
    steps = ((("=", formula),), (("=" if is_exact else "≈", multiplier_text),))
    is_capped = test.log_p + math.log(test.multiplier) > 0
    product = (f"min(1, {multiplier_text} × p)",) if is_capped else (multiplier_text, "×", "p")
    return [
        Equation(f"Groupings of {categories} into {groups}", steps, math.log(test.multiplier)),
        _build_p_equation(_ADJUSTED_P_NAME, product, test.log_adjusted_p),
    ]


def _build_p_equation(name: str, term: Term, log_p: float) -> Equation:
    return Equation(name, ((("=", *term),), (("=", format_p_value(log_p)),)), math.exp(log_p))
