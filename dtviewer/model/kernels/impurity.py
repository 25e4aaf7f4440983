"""Purity: the measure from which every criterion is computed.

A group's weight times its impurity is a constant minus its purity, so a split's gain is the sum of its branches'
purities minus the node's, divided by the node's weight. Variance has the same form as Gini, with one class that holds
the sum of the residuals from the node's mean. For misclassification error, purity is the largest class weight.

Throughout, `sums` holds a group's cost-adjusted weight in each class, shape (class_count,).
"""

import math

from dtviewer.data.encoding.column import Floats
from dtviewer.model.kernels.codes import ENTROPY, MISCLASSIFICATION
from dtviewer.model.kernels.jit import register_inline_kernel

_NEGLIGIBLE_WEIGHT = 1e-12


@register_inline_kernel
def compute_xlogx(x: float, has_fractional_weights: bool, xlogx_table: Floats) -> float:
    """Return x * log2(x). Unless `has_fractional_weights`, it is read from `xlogx_table`, indexed by x."""
    if has_fractional_weights:
        return x * math.log2(x) if x > _NEGLIGIBLE_WEIGHT else 0.0
    return xlogx_table[int(x) & 0xFFFFFFFF]  # type: ignore[no-any-return]


@register_inline_kernel
def sum_class_terms(sums: Floats, is_entropy: bool, has_fractional_weights: bool, xlogx_table: Floats) -> float:
    """Return the sum over `sums` of x * log2(x) if `is_entropy`, or else of x squared."""
    total = 0.0
    for k in range(len(sums)):
        total += compute_xlogx(sums[k], has_fractional_weights, xlogx_table) if is_entropy else sums[k] * sums[k]
    return total


@register_inline_kernel
def get_max_class_weight(sums: Floats) -> float:
    """Return the largest of `sums`."""
    max_weight = 0.0
    for k in range(len(sums)):
        max_weight = max(max_weight, sums[k])
    return max_weight


@register_inline_kernel
def compute_purity(
    sums: Floats, weight: float, impurity_code: int, has_fractional_weights: bool, xlogx_table: Floats
) -> float:
    """Return the purity of a group with class weights `sums` and total `weight`."""
    if impurity_code == MISCLASSIFICATION:
        return get_max_class_weight(sums)
    is_entropy = impurity_code == ENTROPY
    terms = sum_class_terms(sums, is_entropy, has_fractional_weights, xlogx_table)
    return compute_purity_from_terms(terms, weight, is_entropy, has_fractional_weights, xlogx_table)


@register_inline_kernel
def compute_purity_from_terms(
    terms: float, weight: float, is_entropy: bool, has_fractional_weights: bool, xlogx_table: Floats
) -> float:
    """Return the purity of a group with total `weight`, from the result of `sum_class_terms`."""
    return terms - compute_xlogx(weight, has_fractional_weights, xlogx_table) if is_entropy else terms / weight


@register_inline_kernel
def compute_impurity_from_sums(
    sums: Floats, weight: float, impurity_code: int, has_fractional_weights: bool, xlogx_table: Floats
) -> float:
    """Return the classification impurity of a group with class weights `sums` and total `weight`."""
    purity = compute_purity(sums, weight, impurity_code, has_fractional_weights, xlogx_table)
    offset = 0 if impurity_code == ENTROPY else 1
    return offset - purity / weight


@register_inline_kernel
def compute_split_info_term(branch_weight: float, total_weight: float) -> float:
    """Return one branch's term of the split information, in bits."""
    return (
        -branch_weight / total_weight * math.log2(branch_weight / total_weight)
        if branch_weight > _NEGLIGIBLE_WEIGHT
        else 0.0
    )


@register_inline_kernel
def compute_unadjusted_weight(sums: Floats, adjusted_weight: float, costs: Floats) -> float:
    """Return a group's weight without the class `costs`: impurity is cost-adjusted, but the limits count rows."""
    if not len(costs):
        return adjusted_weight
    unadjusted_weight = 0.0
    for k in range(len(sums)):
        unadjusted_weight += sums[k] / costs[k]
    return unadjusted_weight
