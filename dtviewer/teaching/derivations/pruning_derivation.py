"""The calculation by which each pruning method keeps or prunes a subtree."""

from dataclasses import replace

from dtviewer.formatting import format_leaf_count, format_rounded_number, join_truncated
from dtviewer.model.config import ResolvedConfig
from dtviewer.model.inspection.pruning_steps import PruningStep
from dtviewer.model.kernels.codes import AUTOMATIC
from dtviewer.teaching.derivations.notation import (
    Derivation,
    Equation,
    EquationFormatter,
    Expression,
    Fraction,
    Term,
    TextToken,
    build_formula,
)

_LEAF_LABEL = "Leaf R(t)"
_SUBTREE_LABEL = "Subtree R(Tₜ)"
_PENALTY_LABEL = "Penalty P(Tₜ)"
_EFFECTIVE_ALPHA_LABEL = "Effective α, g(t)"
_SYMBOLS = {_LEAF_LABEL: "R(t)", _SUBTREE_LABEL: "R(Tₜ)", _PENALTY_LABEL: "P(Tₜ)", _EFFECTIVE_ALPHA_LABEL: "g(t)"}
_SUBTREE_DEFINITION = "the sum of R over the leaves below t"
_MAX_TERMS = 8


def has_selection_penalties(resolved_config: ResolvedConfig) -> bool:
    """Return whether the pruning method subtracts the splits' selection penalties from what a subtree saves."""
    return resolved_config.prunes_to_size and resolved_config.is_selection_adjusted


def build_pruning_formulas(resolved_config: ResolvedConfig) -> Derivation:
    """Return the general formulas of the pruning method in `resolved_config`, under its name."""
    if resolved_config.pruning == "pessimistic":
        formulas = (
            build_formula(_LEAF_LABEL, ("n", "×", TextToken("U(E of n)"))),
            build_formula(_SUBTREE_LABEL, (TextToken(_SUBTREE_DEFINITION),)),
        )
        return Derivation("Pessimistic pruning", formulas)
    if resolved_config.pruning == "reduced_error":
        formulas = (
            build_formula(_LEAF_LABEL, (TextToken(f"the {get_loss_name(resolved_config)} if t is a leaf"),)),
            build_formula(_SUBTREE_LABEL, (TextToken(_SUBTREE_DEFINITION),)),
        )
        return Derivation("Reduced-error pruning", formulas)
    cost_terms: list[Term] = [("R(T)",), ("+", "α", "×", "|T|")]
    numerator = "R(t) − R(Tₜ)"
    if has_selection_penalties(resolved_config):
        cost_terms.append(("+", "P(T)"))
        numerator += " − P(Tₜ)"
    cost_formulas = (
        build_formula("Cost of T", *cost_terms),
        build_formula(_LEAF_LABEL, (TextToken("the error if the split t is made a leaf"),)),
        build_formula(_SUBTREE_LABEL, (TextToken(_SUBTREE_DEFINITION),)),
        build_formula(_EFFECTIVE_ALPHA_LABEL, (Fraction(numerator, "|Tₜ| − 1"),)),
    )
    return Derivation("Cost-complexity pruning", cost_formulas)


def derive_pruning_step(pruning_step: PruningStep, decimals: int) -> Derivation:
    """Return the calculation that compares a subtree with a leaf, and the decision that follows."""
    tree = pruning_step.model.tree
    formatter = EquationFormatter.from_tree(tree, decimals, _MAX_TERMS)
    resolved_config = pruning_step.model.training.resolved_config
    if resolved_config.prunes_bottom_up:
        equations = [*_derive_errors(pruning_step, formatter), _derive_error_reduction(pruning_step, formatter)]
    else:
        equations = list(derive_effective_alpha(pruning_step, decimals).equations)
        if not resolved_config.prunes_to_size:
            equations += _derive_relative_alpha(pruning_step, formatter)
    conclusion = _describe_decision(pruning_step)
    if raised_names := [tree.get_split(node).column.display_name for node in pruning_step.raised_nodes]:
        conclusion += f" Before this, {join_truncated(raised_names, 3)} had been raised in place of the split above."
    return Derivation(_format_title(pruning_step), tuple(equations), conclusion)


def derive_effective_alpha(pruning_step: PruningStep, decimals: int) -> Derivation:
    """Return the calculation of g(t) for the subtree of `pruning_step`, with no decision."""
    formatter = EquationFormatter.from_tree(pruning_step.model.tree, decimals, _MAX_TERMS)
    equations = _derive_errors(pruning_step, formatter)
    subtrahends = [pruning_step.subtree_error]
    if pruning_step.selection_penalty:
        equations.append(formatter.build_equation(_PENALTY_LABEL, [], pruning_step.selection_penalty))
        subtrahends.append(pruning_step.selection_penalty)
    numbers = [formatter.round_number(value) for value in (pruning_step.leaf_error, *subtrahends)]
    printed_decrease = numbers[0].value - sum(number.value for number in numbers[1:])
    leaf_count = len(pruning_step.leaves)
    fraction = Fraction(" − ".join(number.text for number in numbers), f"{leaf_count} − 1")
    quotient = Expression(((fraction,),), printed_decrease / (leaf_count - 1))
    equations.append(formatter.build_equation(_EFFECTIVE_ALPHA_LABEL, [quotient], pruning_step.effective_alpha))
    return Derivation(_format_title(pruning_step), tuple(equations))


def abbreviate_names(derivation: Derivation) -> Derivation:
    """Return `derivation` with only a symbol as each equation's name, for a slide that follows the formulas."""
    equations = tuple(
        equation._replace(name=_SYMBOLS.get(equation.name, equation.name)) for equation in derivation.equations
    )
    return replace(derivation, equations=equations)


def _format_title(pruning_step: PruningStep) -> str:
    name = pruning_step.model.tree.get_split(pruning_step.node).column.display_name
    loss_name = get_loss_name(pruning_step.model.training.resolved_config)
    return f"{name}: {loss_name}, with 1 leaf or {len(pruning_step.leaves):,}"


def _derive_errors(pruning_step: PruningStep, formatter: EquationFormatter) -> list[Equation]:
    """Return the equations for the errors as a leaf and as a subtree."""
    if pruning_step.model.training.resolved_config.pruning == "pessimistic":
        return _derive_pessimistic_errors(pruning_step, formatter)
    errors = pruning_step.subtree_leaf_errors.tolist()
    if pruning_step.internal_node_error:
        errors.append(pruning_step.internal_node_error)
    return [
        formatter.build_equation(_LEAF_LABEL, [], pruning_step.leaf_error),
        formatter.build_equation(_SUBTREE_LABEL, [formatter.build_value_sum(errors)], pruning_step.subtree_error),
    ]


def _derive_error_reduction(pruning_step: PruningStep, formatter: EquationFormatter) -> Equation:
    """Return the equation for the error that the subtree saves in total."""
    leaf_error = formatter.round_number(pruning_step.leaf_error)
    subtree_error = formatter.round_number(pruning_step.subtree_error)
    difference = Expression(((leaf_error.text,), ("−", subtree_error.text)), leaf_error.value - subtree_error.value)
    reduction = pruning_step.leaf_error - pruning_step.subtree_error
    return formatter.build_equation("Error reduction", [difference], reduction)


def _derive_relative_alpha(pruning_step: PruningStep, formatter: EquationFormatter) -> list[Equation]:
    """Return the equation for g(t) in the unit of the `alpha` setting, or nothing if the root has no error."""
    root_error = formatter.round_number(pruning_step.root_error)
    if not root_error.value:
        return []
    alpha = formatter.round_number(pruning_step.effective_alpha)
    ratio = Expression(((Fraction(alpha.text, root_error.text),),), alpha.value / root_error.value)
    relative_alpha = pruning_step.effective_alpha / pruning_step.root_error
    return [formatter.build_equation("Relative to the root", [ratio], relative_alpha)]


def _derive_pessimistic_errors(pruning_step: PruningStep, formatter: EquationFormatter) -> list[Equation]:
    """Return the equations for C4.5's expected errors, as a leaf and as a subtree."""
    tree = pruning_step.model.tree

    def build_symbolic_term(node: int) -> Term:
        row_count = formatter.round_count(tree.get_adjusted_weight(node)).text
        error_count = formatter.round_count(tree.get_risk(node)).text
        return row_count, "×", TextToken(f"U({error_count} of {row_count})")

    def build_numeric_term(node: int, expected_error: float) -> tuple[Term, float]:
        row_count = formatter.round_count(tree.get_adjusted_weight(node))
        error_rate = formatter.round_number(expected_error / tree.get_adjusted_weight(node))
        return (row_count.text, "×", error_rate.text), row_count.value * error_rate.value

    def build_steps(nodes: list[int], expected_errors: list[float]) -> list[Expression]:
        symbolic_parts = [(build_symbolic_term(node), 0.0) for node in nodes]
        symbolic_sum = formatter.build_sum(symbolic_parts)._replace(value=None)
        numeric_parts = list(map(build_numeric_term, nodes, expected_errors))
        return [symbolic_sum, formatter.build_sum(numeric_parts)]

    leaf_steps = build_steps([pruning_step.node], [pruning_step.leaf_error])
    subtree_steps = build_steps(pruning_step.leaves.tolist(), pruning_step.subtree_leaf_errors.tolist())
    return [
        formatter.build_equation(_LEAF_LABEL, leaf_steps, pruning_step.leaf_error),
        formatter.build_equation(_SUBTREE_LABEL, subtree_steps, pruning_step.subtree_error),
    ]


def get_loss_name(resolved_config: ResolvedConfig) -> str:
    """Return the name of the quantity that the pruning method compares."""
    if resolved_config.dataset_stats.is_regression or resolved_config.prunes_to_size:
        name = "squared error"
    else:
        name = "costs" if resolved_config.costs else "errors"
    return {"pessimistic": f"expected {name}", "reduced_error": f"held-out {name}"}.get(resolved_config.pruning, name)


def _describe_decision(pruning_step: PruningStep) -> str:
    """Return a sentence that says why the subtree is pruned or kept."""
    resolved_config = pruning_step.model.training.resolved_config
    is_pruned = pruning_step.is_pruned
    if not is_pruned and pruning_step.model.tree.get_split_source(pruning_step.node) != AUTOMATIC:
        return "Kept: a manual split, and the splits above it, are never pruned."
    if resolved_config.pruning == "pessimistic":
        if is_pruned:
            return "Pruned: the subtree does not reduce the expected errors by more than 0.1."
        return "Kept: the subtree reduces the expected errors by more than 0.1."
    if resolved_config.pruning == "reduced_error":
        if is_pruned:
            return "Pruned: the subtree has no lower error than a leaf."
        return "Kept: the subtree has a lower error than a leaf."
    if resolved_config.prunes_to_size:
        size = format_leaf_count(resolved_config.size or resolved_config.max_pruned_leaves)
        if pruning_step.is_inside_weakest_link:
            return f"Pruned: it is part of a weaker link above it, which loses one split at a time, down to {size}."
        if is_pruned:
            return f"Pruned: it became the weakest link before the tree was down to {size}."
        return f"Kept: pruning stops at {size}."
    if resolved_config.pruning == "none":
        return "Kept: nothing is pruned. Cost-complexity pruning would remove it once alpha reached that value."
    alpha = format_rounded_number(resolved_config.alpha or 0.0)
    if is_pruned:
        return f"Pruned: that is no more than alpha, {alpha}."
    return f"Kept: that is more than alpha, {alpha}."
