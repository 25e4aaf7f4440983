"""The sums of a node's rows by category and class, as a sparse table.

A node with many categories and classes fills few of the cells, so the work on the table is proportional to its rows.
The category at `index` in `buffers.present_codes` has the weight `category_weights[index]` and the cells
`cell_offsets[index]:cell_offsets[index + 1]` of `cell_classes` and `cell_sums`, in class order. A regression has one
cell for each category, which holds the sum of its weighted residuals.
"""

from dtviewer.data.encoding.column import Floats, Ints
from dtviewer.data.encoding.ranking import MISSING_RANK_BIN
from dtviewer.model.kernels.arrays import (
    CLASS_MASK,
    ROW_MASK,
    ROW_SHIFT,
    GrowthParams,
    Keys,
    Record,
    ScratchBuffers,
    TrainingArrays,
)
from dtviewer.model.kernels.codes import VARIANCE
from dtviewer.model.kernels.histograms import compute_bucket_bits, get_class_weight, get_histogram_size, get_target_sum
from dtviewer.model.kernels.jit import register_inline_kernel
from dtviewer.model.kernels.sorting import sort_entries

NO_HISTOGRAM = -1


@register_inline_kernel
def fill_contingency_table(data: TrainingArrays, buffers: ScratchBuffers, attribute: int, start: int, end: int) -> int:
    """Fill the table for `attribute` from `buffers.row_entries[start:end]`, and return the number of codes present."""
    entries = buffers.row_entries[start:end]
    codes = data.ranks[attribute]
    class_count = len(buffers.class_totals)
    missing_code = data.distinct_counts[attribute]
    if class_count > 1 and missing_code * class_count < len(entries):  # then it is faster to visit every cell
        cell_count = _accumulate_dense(buffers, entries, codes, missing_code)
    else:
        cell_count = _accumulate_sparse(buffers, entries, codes)
    return _move_sums_to_table(buffers, cell_count)


@register_inline_kernel
def fill_candidate_table(
    data: TrainingArrays, params: GrowthParams, buffers: ScratchBuffers, task: Record, node: Record, attribute: int
) -> int:
    """Call `fill_contingency_table` for the task just popped, or use the histogram that the candidate names."""
    histogram_index = buffers.candidates[attribute]["histogram_index"]
    if histogram_index == NO_HISTOGRAM:
        return fill_contingency_table(data, buffers, attribute, task["start"], task["end"])
    histograms = buffers.task_histograms[buffers.state[0]["task_count"]]
    histogram = histograms[histogram_index * get_histogram_size(params, buffers) :]
    mean_offset = node["prediction"] - task["histogram_centre"]
    is_regression = params.impurity_code == VARIANCE
    return _fill_table_from_histogram(buffers, histogram, data.distinct_counts[attribute], mean_offset, is_regression)


@register_inline_kernel
def _fill_table_from_histogram(
    buffers: ScratchBuffers, histogram: Floats, missing_code: int, mean_offset: float, is_regression: bool
) -> int:
    """Do what `fill_contingency_table` does, from a `histogram` of binned ranks that has a bin for each code."""
    class_count = len(buffers.class_totals)
    bucket_bits = compute_bucket_bits(class_count, is_regression)
    cell_count = 0
    for code in range(missing_code + 1):
        cell = (code * MISSING_RANK_BIN // missing_code) << bucket_bits
        for class_code in range(class_count):
            weight = get_class_weight(histogram, cell, class_code, is_regression)
            if weight > 0:
                target_sum = get_target_sum(histogram, cell, class_code, mean_offset, is_regression)
                buffers.cell_accumulators[code, class_code] = target_sum
                buffers.group_weights[code] += weight
                buffers.search_entries[cell_count] = (code << ROW_SHIFT) | class_code
                cell_count += 1
    return _move_sums_to_table(buffers, cell_count)


@register_inline_kernel
def _move_sums_to_table(buffers: ScratchBuffers, cell_count: int) -> int:
    """Move the listed cells out of the accumulators, which must be zero between calls, and return the code count."""
    present_count = 0
    previous_code = -1
    for cell in range(cell_count):
        code = buffers.search_entries[cell] >> ROW_SHIFT
        class_code = buffers.search_entries[cell] & CLASS_MASK
        if code != previous_code:
            buffers.present_codes[present_count] = code
            buffers.cell_offsets[present_count] = cell
            buffers.category_weights[present_count] = buffers.group_weights[code]
            buffers.group_weights[code] = 0.0
            present_count += 1
            previous_code = code
        buffers.cell_classes[cell] = class_code
        buffers.cell_sums[cell] = buffers.cell_accumulators[code, class_code]
        buffers.cell_accumulators[code, class_code] = 0.0
    buffers.cell_offsets[present_count] = cell_count
    return present_count


@register_inline_kernel
def _accumulate_dense(buffers: ScratchBuffers, entries: Ints, codes: Keys, missing_code: int) -> int:
    """Add `entries` to the accumulators, and return the number of cells that they fill.

    Those are listed at the start of `buffers.search_entries`, ascending, as (code << ROW_SHIFT) | class code.
    """
    accumulators = buffers.cell_accumulators
    for i in range(len(entries)):
        row = (entries[i] >> ROW_SHIFT) & ROW_MASK
        accumulators[codes[row] & ROW_MASK, entries[i] & CLASS_MASK] += buffers.weights[row]
    cell_count = 0
    for code in range(missing_code + 1):
        for class_code in range(accumulators.shape[1]):
            buffers.group_weights[code] += accumulators[code, class_code]
            buffers.search_entries[cell_count] = (code << ROW_SHIFT) | class_code
            cell_count += int(accumulators[code, class_code] > 0)
    return cell_count


@register_inline_kernel
def _accumulate_sparse(buffers: ScratchBuffers, entries: Ints, codes: Keys) -> int:
    """Do what `_accumulate_dense` does, touching only the cells that `entries` fill."""
    accumulators = buffers.cell_accumulators
    is_regression = accumulators.shape[1] == 1  # residuals can sum to zero, so only the weight shows a filled cell
    cell_count = 0
    for i in range(len(entries)):
        row = (entries[i] >> ROW_SHIFT) & ROW_MASK
        code = int(codes[row]) & ROW_MASK
        class_code = entries[i] & CLASS_MASK
        buffers.search_entries[cell_count & ROW_MASK] = (code << ROW_SHIFT) | class_code
        cell_weight = buffers.group_weights[code] if is_regression else accumulators[code, class_code]
        cell_count += int(cell_weight == 0)
        buffers.group_weights[code] += buffers.weights[row]
        accumulators[code, class_code] += buffers.weighted_targets[row]
    sort_entries(buffers.search_entries[:cell_count], 0, buffers.temp_entries, buffers.radix_counts, buffers.keys)
    return cell_count


@register_inline_kernel
def add_category(buffers: ScratchBuffers, index: int, factor: float, class_sums: Floats) -> None:
    """Add `factor` times the cells of the category at `index` to `class_sums`."""
    for cell in range(buffers.cell_offsets[index], buffers.cell_offsets[index + 1]):
        class_sums[buffers.cell_classes[cell]] += factor * buffers.cell_sums[cell]


@register_inline_kernel
def project_category(buffers: ScratchBuffers, index: int, axis: Floats) -> float:
    """Return the dot product of `axis` with the class fractions, or the mean residual, of the category at `index`."""
    total = 0.0
    for cell in range(buffers.cell_offsets[index], buffers.cell_offsets[index + 1]):
        total += buffers.cell_sums[cell] * axis[buffers.cell_classes[cell]]
    return float(total / buffers.category_weights[index])


@register_inline_kernel
def compute_category_row_weight(buffers: ScratchBuffers, index: int, costs: Floats) -> float:
    """Return the weight of the category at `index`, without the class `costs`."""
    if not len(costs):
        return float(buffers.category_weights[index])
    row_weight = 0.0
    for cell in range(buffers.cell_offsets[index], buffers.cell_offsets[index + 1]):
        row_weight += buffers.cell_sums[cell] / costs[buffers.cell_classes[cell]]
    return row_weight
