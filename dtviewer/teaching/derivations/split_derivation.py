"""The step-by-step calculation of a split's score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtviewer.data.encoding.column import Floats
from dtviewer.formatting import elide_middle, format_display_number
from dtviewer.model.criteria import CRITERIA, ENTROPY, GINI, MISCLASSIFICATION, VARIANCE, Criterion, Impurity
from dtviewer.model.ensembles.boosters import RESIDUAL_COLUMN
from dtviewer.model.inspection.split_scores import NodeScores, NodeSplitScores, compute_score_breakdown
from dtviewer.model.kernels.codes import MULTIWAY
from dtviewer.model.training.stump import ScoreBreakdown
from dtviewer.model.tree.split import Split
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress
from dtviewer.teaching.derivations.class_counts import (
    MIN_CLASS_WEIGHT,
    list_class_counts,
    list_classes,
)
from dtviewer.teaching.derivations.notation import (
    LOG2_SYMBOL,
    Derivation,
    Equation,
    EquationFormatter,
    Expression,
    Fraction,
    RoundedNumber,
    Term,
    TextToken,
    build_formula,
)
from dtviewer.teaching.derivations.penalty_derivation import derive_selection_penalty
from dtviewer.text.labels.condition_text import format_branch_condition, format_split_summary
from dtviewer.text.lecture_notation import DEFAULT_NOTATION, Notation

WEIGHTED_AVERAGE_LABEL = "Weighted average"
SPLIT_INFORMATION_LABEL = "Split information"
_MAX_NAMED_CLASSES = 4
_MAX_ATTRIBUTE_NAME_LENGTH = 24
_MAX_EXPANDED_ROWS = 6  # for which a variance is written out term by term
_DEFINITIONS: dict[Impurity, tuple[Term, ...]] = {
    ENTROPY: (("−", "Σ", "pᵢ", LOG2_SYMBOL, "pᵢ"),),
    GINI: (("1",), ("−", "Σ", "pᵢ²")),
    MISCLASSIFICATION: (("1",), ("−", "max", "pᵢ")),
    VARIANCE: ((Fraction("Σ(y − ȳ)²", "n"),),),
}


def get_gain_heading(impurity: Impurity, notation: Notation) -> str:
    """Return the heading of the decrease in `impurity`. `notation` applies to that of entropy."""
    return notation.gain_symbol if impurity is ENTROPY else CRITERIA[impurity.gain_criterion].heading


def format_gain_name(impurity: Impurity, attribute_name: str, notation: Notation) -> str:
    """Return the name of the equation for the decrease in `impurity`, as in "IG(S, Outlook)" or "Gini gain"."""
    if impurity is ENTROPY:
        return notation.format_gain(elide_middle(attribute_name, _MAX_ATTRIBUTE_NAME_LENGTH))
    return get_gain_heading(impurity, notation)


def build_criterion_formulas(
    criterion: Criterion, *, is_selection_adjusted: bool = False, notation: Notation = DEFAULT_NOTATION
) -> Derivation:
    """Return the general formulas of `criterion`, for any node S and its branches."""
    impurity = criterion.impurity
    symbol = impurity.symbol
    fraction = Fraction("nᵢ", "n")
    gain_heading = format_gain_name(impurity, "A", notation)
    formulas = [
        build_formula(f"{symbol}(S)", *_DEFINITIONS[impurity]),
        build_formula(WEIGHTED_AVERAGE_LABEL, ("Σ", fraction, "×", TextToken(f"{symbol}(branch i)"))),
        build_formula(gain_heading, (TextToken(f"{symbol}(S)"),), ("−", TextToken(WEIGHTED_AVERAGE_LABEL.lower()))),
    ]
    if criterion.is_ratio:
        formulas.append(build_formula(SPLIT_INFORMATION_LABEL, ("−", "Σ", fraction, LOG2_SYMBOL, fraction)))
        ratio = TextToken(f"{gain_heading} / {SPLIT_INFORMATION_LABEL.lower()}")
        formulas.append(build_formula(criterion.heading, (ratio,)))
    if is_selection_adjusted:
        net_gain = f"{gain_heading} − a penalty for many candidate splits"
        if criterion.is_ratio:
            net_gain = f"({net_gain}) / {SPLIT_INFORMATION_LABEL.lower()}"
        formulas.append(build_formula(criterion.adjusted_heading, (TextToken(net_gain),)))
    definition = "ȳ is their mean" if impurity is VARIANCE else "pᵢ is the proportion of them in class i"
    legend = f"S is the node's n rows, and {definition}. Attribute A sends nᵢ of them to branch i."
    return Derivation(f"{criterion.title}: the formulas", tuple(formulas), legend)


def derive_split_score(
    scores: NodeScores,
    split: Split,
    criterion: str,
    decimals: int,
    progress: Progress,
    *,
    max_terms: int = 12,
    derives_penalty: bool = True,
    notation: Notation = DEFAULT_NOTATION,
) -> Derivation:
    """Return the calculation of the `criterion` score of `split`. Each value is computed exactly from the counts.

    Without `derives_penalty`, a selection penalty is subtracted but its own calculation is omitted.
    """
    breakdown = compute_score_breakdown(scores, split, criterion, progress)
    formatter = EquationFormatter.from_tree(breakdown.stump, decimals, max_terms)
    builder = _DerivationBuilder(
        formatter=formatter,
        tree=breakdown.stump,
        impurity=CRITERIA[criterion].impurity,
        scores=scores,
        notation=notation,
        target_values=_collect_small_node_targets(scores, breakdown, progress),
    )
    equations = builder.build_gain_equations(breakdown)
    net_gain = breakdown.gain - breakdown.penalty
    if breakdown.penalty:
        threshold_count = scores.candidates[split.attribute].threshold_count
        row_count = formatter.round_count(breakdown.weight)
        fraction = Fraction(f"{LOG2_SYMBOL} {threshold_count}", row_count.text)
        penalty = Expression(((fraction,),), math.log2(threshold_count) / row_count.value)
        equations.append(
            formatter.build_equation(f"Penalty for {threshold_count:,} thresholds", [penalty], breakdown.penalty)
        )
        difference = builder.build_difference(breakdown.gain, breakdown.penalty)
        equations.append(formatter.build_equation("Penalised gain", [difference], net_gain))
    if CRITERIA[criterion].is_ratio:
        entropy_steps = builder.build_entropy_steps(breakdown.branch_weights, breakdown.weight)
        equations.append(formatter.build_equation(SPLIT_INFORMATION_LABEL, entropy_steps, breakdown.split_info))
        numerator = formatter.round_number(net_gain)
        denominator = formatter.round_number(breakdown.split_info)
        ratio_steps = []
        if denominator.value:
            fraction = Fraction(numerator.text, denominator.text)
            ratio_steps.append(Expression(((fraction,),), numerator.value / denominator.value))
        score = breakdown.compute_score(criterion)
        equations.append(formatter.build_equation(CRITERIA[criterion].heading, ratio_steps, score))
    if criterion == scores.resolved_config.criterion:
        equations += _derive_adjusted_score(breakdown, split, builder, derives_penalty=derives_penalty)
    title = f"{split.column.display_name}: {format_split_summary(breakdown.stump.get_split(0))}"
    if len(scores.dataset.costs):
        title += ", with rows weighted by cost"
    return Derivation(title, tuple(equations))


def derive_node_impurity(
    split_scores: NodeSplitScores, decimals: int, progress: Progress, *, notation: Notation = DEFAULT_NOTATION
) -> Derivation:
    """Return the calculation of the impurity of all the rows at a node that is split."""
    scores = split_scores.scores
    tree = split_scores.model.tree
    node = split_scores.node
    breakdown = compute_score_breakdown(scores, tree.get_split(node), scores.resolved_config.criterion, progress)
    if breakdown.weight - breakdown.stump.get_weight(0) <= MIN_CLASS_WEIGHT:  # the stump has every row
        tree = breakdown.stump
        node = 0
    builder = _DerivationBuilder(
        formatter=EquationFormatter.from_tree(breakdown.stump, decimals, _MAX_NAMED_CLASSES),
        tree=tree,
        impurity=scores.resolved_config.split_criterion.impurity,
        scores=scores,
        notation=notation,
        target_values={},
    )
    return Derivation(f"The node's {builder.impurity.name}", (builder.build_impurity_equation(node, "S"),))


def _derive_adjusted_score(
    breakdown: ScoreBreakdown, split: Split, builder: "_DerivationBuilder", *, derives_penalty: bool
) -> list[Equation]:
    """Return the equations that lead from the gain of `split` to its adjusted score; none if it has no penalty."""
    scores = builder.scores
    penalty = scores.candidates[split.attribute].selection_penalty
    if penalty is None or not penalty.value:
        return []
    formatter = builder.formatter
    criterion = scores.resolved_config.split_criterion
    equations = []
    if derives_penalty:
        is_multiway = split.split_type == MULTIWAY
        equations = derive_selection_penalty(
            penalty, formatter, is_multiway=is_multiway, has_c45_penalty=breakdown.penalty > 0
        )
    gain = breakdown.gain - breakdown.penalty
    step = builder.build_difference(gain, penalty.value)
    adjusted_score = gain - penalty.value
    if criterion.is_ratio:
        split_info = formatter.round_number(breakdown.split_info)
        numerator = f"{formatter.round_number(gain).text} − {formatter.round_number(penalty.value).text}"
        printed_value = (step.value or 0.0) / split_info.value if split_info.value else None
        step = Expression(((Fraction(numerator, split_info.text),),), printed_value)
        adjusted_score /= breakdown.split_info
    equations.append(formatter.build_equation(criterion.adjusted_heading, [step], adjusted_score))
    return equations


def get_class_order(scores: NodeScores) -> list[int]:
    """Return the class codes in the order that node cards list them."""
    return list_classes(scores, DEFAULT_NOTATION)


def _collect_small_node_targets(scores: NodeScores, breakdown: ScoreBreakdown, progress: Progress) -> dict[int, Floats]:
    """Return the target values by node of a regression stump, for nodes with few enough rows to write out."""
    dataset = scores.dataset
    stump = breakdown.stump
    rows = np.flatnonzero(scores.weights)
    if not dataset.is_regression or len(rows) > _MAX_EXPANDED_ROWS * len(stump) or (scores.weights[rows] != 1).any():
        return {}
    target_values = {}
    for node in range(len(stump)):
        values = dataset.y[stump.compute_row_fractions(node, dataset.values, rows, progress) > 0]
        if 1 < len(values) <= _MAX_EXPANDED_ROWS and len(values) == stump.get_weight(node):
            target_values[node] = values
    return target_values


@dataclass(frozen=True)
class _DerivationBuilder:
    """Builds the equations for the impurities and the gain of one split."""

    formatter: EquationFormatter
    tree: Tree  # the split's stump, or any tree for an impurity alone
    impurity: Impurity
    scores: NodeScores
    notation: Notation
    target_values: dict[int, Floats]  # by node, where the variance is written out term by term

    def build_gain_equations(self, breakdown: ScoreBreakdown) -> list[Equation]:
        """Return the equations for the node's impurity, each branch's, their weighted average, and the gain."""
        formatter = self.formatter
        stump = breakdown.stump
        known_weight = stump.get_weight(0)
        children = stump.get_children(0)
        has_missing = breakdown.weight - known_weight > 1e-9
        node_name = "rows with a value" if has_missing else "S"
        equations = [self.build_impurity_equation(0, node_name)]
        for child in children[: formatter.max_terms]:
            condition = format_branch_condition(*stump.get_incoming_edge(child), 3)
            equations.append(self.build_impurity_equation(child, condition, is_branch=True))

        weighted_terms: list[tuple[Term, float]] = []
        for child in children:
            fraction, fraction_value = formatter.build_fraction(stump.get_weight(child), known_weight)
            impurity = formatter.round_number(stump.compute_impurity(child, self.impurity.code))
            weighted_terms.append(((fraction, "×", impurity.text), fraction_value * impurity.value))
        conditional_impurity = breakdown.compute_conditional_impurity(self.impurity.code)
        average = formatter.build_sum(weighted_terms)
        equations.append(formatter.build_equation(WEIGHTED_AVERAGE_LABEL, [average], conditional_impurity))

        difference = self.build_difference(equations[0].value, conditional_impurity)
        if has_missing:
            fraction, fraction_value = formatter.build_fraction(known_weight, breakdown.weight)
            (minuend,), (_, subtrahend) = difference.terms
            terms = ((fraction, "×"), (f"({minuend}",), ("−", f"{subtrahend})"))
            difference = Expression(terms, fraction_value * (difference.value or 0))
        gain_name = format_gain_name(self.impurity, stump.get_split(0).column.display_name, self.notation)
        equations.append(formatter.build_equation(gain_name, [difference], breakdown.gain))
        return equations

    def build_difference(self, minuend: float, subtrahend: float) -> Expression:
        """Return `minuend` − `subtrahend`, each rounded for display."""
        left = self.formatter.round_number(minuend)
        right = self.formatter.round_number(subtrahend)
        return Expression(((left.text,), ("−", right.text)), left.value - right.value)

    def build_entropy_steps(self, counts: Sequence[float], total: float) -> list[Expression]:
        """Return the entropy of `counts` as a sum of −p log₂ p and then, for several counts, as a sum of numbers."""
        fractions = [self.formatter.build_fraction(count, total) for count in counts]
        terms = [((fraction, LOG2_SYMBOL, fraction), -p * math.log2(p)) for fraction, p in fractions]
        steps = [self.formatter.build_sum(terms, "−", "−")]
        if len(counts) > 1:
            values = [-count / total * math.log2(count / total) for count in counts]
            steps.append(self.formatter.build_value_sum(values))
        return steps

    def build_impurity_equation(self, node: int, label: str, *, is_branch: bool = False) -> Equation:
        """Return the equation for the impurity of `node`, whose rows are called `label`."""
        tree = self.tree
        steps = self._build_variance_steps(node) if tree.is_regression else self._build_class_impurity_steps(node)
        value = tree.compute_impurity(node, self.impurity.code)
        return self.formatter.build_equation(f"{self.impurity.symbol}({label})", steps, value, is_branch=is_branch)

    def _build_class_impurity_steps(self, node: int) -> list[Expression]:
        """Return the steps for the entropy, Gini index or misclassification error of `node`."""
        total = self.tree.get_weight(node)
        class_weights = self.tree.get_class_weights(node)
        classes = list_classes(self.scores, self.notation)
        present_classes = [code for code in classes if class_weights[code] > MIN_CLASS_WEIGHT]
        counts = class_weights[present_classes].tolist()
        steps = []
        if len(present_classes) <= _MAX_NAMED_CLASSES:
            steps.append(self._build_class_counts(class_weights))
        if self.impurity is ENTROPY:
            steps += self.build_entropy_steps(counts, total)
        elif self.impurity is MISCLASSIFICATION:
            fraction, fraction_value = self.formatter.build_fraction(max(counts), total)
            steps.append(Expression((("1",), ("−", fraction)), 1 - fraction_value))
        else:
            steps += self._build_gini_steps(counts, total)
        return steps

    def _build_class_counts(self, class_weights: Floats) -> Expression:
        """Return the impurity as a function of the class counts, as in "H([9 yes, 5 no])" or "H([9+, 5−])"."""
        counts = list_class_counts(
            class_weights, self.scores, self.notation, lambda weight: self.formatter.round_count(weight).text
        )
        texts = [f"{count}," for count in counts[:-1]] + [f"{counts[-1]}])"]
        texts[0] = f"{self.impurity.symbol}([{texts[0]}"
        return Expression(tuple((TextToken(text),) for text in texts))

    def _build_gini_steps(self, counts: list[float], total: float) -> list[Expression]:
        """Return 1 − Σp² with fractions and then, for several counts, with numbers."""

        def subtract_from_one(parts: Sequence[tuple[Term, float]]) -> Expression:
            expression = self.formatter.build_sum(parts, "−", "−", initial_value=1.0)
            return Expression((("1",), *expression.terms), expression.value)

        squares = [self.formatter.build_fraction(count, total, is_squared=True) for count in counts]
        steps = [subtract_from_one([((fraction,), -value) for fraction, value in squares])]
        if len(counts) > 1:
            numbers = [self.formatter.round_number((count / total) ** 2) for count in counts]
            steps.append(subtract_from_one([((number.text,), -number.value) for number in numbers]))
        return steps

    def _build_variance_steps(self, node: int) -> list[Expression]:
        """Return the steps for the variance of `node`, with a term for each row if it is in `target_values`."""
        tree = self.tree
        row_count = self.formatter.round_count(tree.get_weight(node))
        mean = self.formatter.round_number(float(tree.predictions[node]))
        squared_error = self.formatter.round_number(tree.get_risk(node))
        minus_mean = f"− {mean.text}".replace("− −", "+ ")
        quotient = Expression(((Fraction(squared_error.text, row_count.text),),), squared_error.value / row_count.value)
        is_residual = tree.target is RESIDUAL_COLUMN
        if node not in self.target_values:
            symbol = "residual" if is_residual else "y"
            return [Expression(((Fraction(f"Σ({symbol} {minus_mean})²", row_count.text),),)), quotient]
        parts: list[tuple[Term, float]] = []
        for y in self.target_values[node].tolist():
            number = RoundedNumber(format_display_number(y).replace("-", "−"), y)
            if is_residual:  # unlike a cell of the table, it has no short exact form
                number = self.formatter.round_number(y)
            fraction = Fraction(f"({number.text} {minus_mean})²", row_count.text)
            parts.append(((fraction,), (number.value - mean.value) ** 2 / row_count.value))
        return [self.formatter.build_sum(parts), quotient]
