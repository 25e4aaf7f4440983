"""Matching another table's headers to column ids, for new rows and for replaced data.

Another table may be headed like the source file, like the table on screen, or like the file that was first read. One
header can mean a different column under each naming, so the naming is chosen for the whole table, not per column.
"""

from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from dtviewer.data.matching import HeaderMatcher
from dtviewer.data.preprocessing.pipeline import Pipeline
from dtviewer.data.preprocessing.steps import ColumnId

HeaderMap = dict[str, ColumnId]  # column ids by header, in table order


class _MatchScore(NamedTuple):
    """How well a header map explains a table's headers. Fields are compared in order."""

    source_count: int  # matched columns that come from the file and have not been removed
    total_count: int
    is_in_order: bool  # only this tells two swapped names apart
    added_count: int


def list_header_maps(columns: Mapping[ColumnId, str], pipeline: Pipeline) -> list[HeaderMap]:
    """Return the distinct header maps that another table may use, the source file's first.

    `columns` holds the name of each output column of `pipeline` by id, in table order.
    """
    all_ids = [*columns, *pipeline.removed_ids]
    source_ids = [column_id for column_id in all_ids if not pipeline.get_state(column_id).is_added]
    added_columns = {columns[column_id]: column_id for column_id in pipeline.added_ids}
    candidates = (
        {pipeline.headers.get(column_id, column_id): column_id for column_id in source_ids},
        {name: column_id for column_id, name in columns.items()},
        {column_id: column_id for column_id in source_ids},
    )
    header_maps: list[HeaderMap] = []
    for candidate in candidates:
        # A file's column outranks an added column that has taken its header.
        header_map = candidate | {name: column_id for name, column_id in added_columns.items() if name not in candidate}
        if header_map not in header_maps:
            header_maps.append(header_map)
    return header_maps


def match_headers(headers: Sequence[str], columns: Mapping[ColumnId, str], pipeline: Pipeline) -> dict[str, ColumnId]:
    """Return the id of the column that each of `headers` stands for, leaving out unknown headers.

    The ids include those of removed columns. `columns` is as for `list_header_maps`.
    """
    header_maps = list_header_maps(columns, pipeline)
    known_headers = {header for header_map in header_maps for header in header_map}
    candidates = [_apply_header_map(headers, header_map, known_headers) for header_map in header_maps]
    if len(candidates) > 1:
        # The sort is stable, so the source file's naming wins a tie.
        candidates.sort(key=lambda matches: _score_matches(matches, columns, pipeline), reverse=True)
    best_matches = candidates[0]
    matched_ids = set(best_matches.values())
    for matches in candidates[1:]:
        for header, column_id in matches.items():
            if header not in best_matches and column_id not in matched_ids:
                best_matches[header] = column_id
                matched_ids.add(column_id)
    return best_matches


def _apply_header_map(
    headers: Sequence[str], header_map: HeaderMap, known_headers: Container[str]
) -> dict[str, ColumnId]:
    """Return the column id of each of `headers` that `header_map` has, in order.

    One of `known_headers` means exactly that column, so only the others may be spelled differently.
    """
    matcher = HeaderMatcher(list(header_map))
    matched_ids = {header_map[header] for header in headers if header in header_map}
    matches = {}
    for header in headers:
        if header in header_map:
            matches[header] = header_map[header]
        elif header not in known_headers:
            similar_header = matcher.find_name(header)
            if similar_header is not None and header_map[similar_header] not in matched_ids:
                matches[header] = header_map[similar_header]
                matched_ids.add(header_map[similar_header])
    return matches


def _score_matches(matches: Mapping[str, ColumnId], columns: Mapping[ColumnId, str], pipeline: Pipeline) -> _MatchScore:
    """Return how well `matches` accounts for the output `columns` of `pipeline`."""
    live_ids = dict.fromkeys(column_id for column_id in matches.values() if column_id in columns)
    added_count = sum(column_id in live_ids for column_id in pipeline.added_ids)
    ids_in_table_order = [column_id for column_id in columns if column_id in live_ids]
    return _MatchScore(
        source_count=len(live_ids) - added_count,
        total_count=len(matches),
        is_in_order=list(live_ids) == ids_in_table_order,
        added_count=added_count,
    )
