"""Assembles the query from its header, its added columns and its FROM clause."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from dtviewer.data.source_table import SourceTable
from dtviewer.export.scoring.remarks import ExportedText
from dtviewer.export.scoring.source_columns import list_required_headers, list_source_names
from dtviewer.export.sql.aliases import choose_aliases
from dtviewer.export.sql.cautions import (
    SHARED_ROWS_CAUTION,
    describe_column_limits,
    describe_hazards,
    describe_query_length,
    describe_renamed_classes,
    describe_stage_width,
    describe_tree_size,
)
from dtviewer.export.sql.dialects import create_dialect
from dtviewer.export.sql.dialects.base import SOURCE_ALIAS, SqlDialect
from dtviewer.export.sql.ensemble_statement import EnsembleStatement
from dtviewer.export.sql.header import render_header
from dtviewer.export.sql.outputs import (
    create_prediction_renderer,
    join_select,
    name_columns,
    render_probabilities,
    render_routed_probabilities,
)
from dtviewer.export.sql.predicates import ColumnPredicates, InputPredicates
from dtviewer.export.sql.routing import Routing
from dtviewer.export.sql.source import OperandRenderer
from dtviewer.export.sql.stages import RESULT_ALIAS
from dtviewer.model.fitted_model import FittedModel
from dtviewer.model.tree.tree import Tree
from dtviewer.progress import Progress

# A fence also stops a caller's WHERE from reaching the table, so it is used only where it saves much work.
_MAX_CLASSES_WITHOUT_FENCE = 10
_MAX_REPEATED_CHARACTERS = 200_000


class _Statement(NamedTuple):
    """A model's statement, with the facts that its cautions depend on."""

    text: str
    predicates: Mapping[int, ColumnPredicates]  # by attribute index
    leaf_count: int
    has_shared_rows: bool
    stage_column_count: int = 0  # of the widest stage of an ensemble


def build_query(
    model: FittedModel, table: SourceTable | None, table_name: str, dialect_name: str | None, progress: Progress
) -> ExportedText:
    """Return the query that adds the predictions of `model`, trained on `table`, to the rows of `table_name`."""
    dialect = create_dialect(dialect_name)
    pipeline = model.preprocessor.pipeline
    used_names = list_required_headers(model)
    source_names = list_source_names(table, pipeline) if table else used_names
    from_clause = dialect.build_from_clause(table_name, used_names, source_names)
    operands = OperandRenderer(table, pipeline, from_clause.references, dialect)

    class_names = {label: f"probability_{label}" for label in model.target.output_labels}
    names = ["prediction"] if model.ensemble else ["prediction", "node"]
    if not model.is_regression:
        names.extend(["probability", *class_names.values()])
    aliases = dict(zip(names, choose_aliases(names, source_names, dialect), strict=True))
    renamed_classes = {label: aliases[name] for label, name in class_names.items() if aliases[name] != name}
    alias_names = list(aliases.values())
    quoted_aliases = [dialect.render_identifier(dialect.fold_name(alias)) for alias in alias_names]
    statement = _build_statement(model, operands, quoted_aliases, from_clause.text, dialect, progress=progress)

    cautions = [SHARED_ROWS_CAUTION] if statement.has_shared_rows else []
    cautions.extend(from_clause.cautions)
    hazards = {}
    for index, column_predicates in statement.predicates.items():
        header = pipeline.get_header(pipeline.get_id(model.attributes[index].name))
        hazards[header] = column_predicates.find_hazards()
    for header, operand_hazards in operands.hazards.items():
        hazards.setdefault(header, set()).update(operand_hazards)
    cautions.extend(describe_hazards(hazards, dialect))
    cautions.extend(describe_column_limits(alias_names, len(source_names), dialect))
    cautions.extend(describe_stage_width(statement.stage_column_count, dialect))
    cautions.extend(describe_query_length(len(statement.text), dialect))
    cautions.extend(describe_tree_size(statement.leaf_count, dialect))
    # The header lists every renamed class, where the caution names only the first few.
    header_comment = render_header(model, dialect, renamed_classes, cautions)
    cautions.extend(describe_renamed_classes(renamed_classes))
    return ExportedText(f"{header_comment}{statement.text};\n", cautions)


def _build_statement(
    model: FittedModel,
    operands: OperandRenderer,
    aliases: Sequence[str],
    from_text: str,
    dialect: SqlDialect,
    *,
    progress: Progress,
) -> _Statement:
    """Return the statement that adds the columns with the quoted `aliases` to the table in `from_text`."""
    predicates = {}
    input_predicates = {}
    for number, index in enumerate(model.used_attributes, 1):
        column = model.attributes[index]
        operand = operands.render_column(model.preprocessor.pipeline.get_id(column.name))
        has_table = model.training_context or model.model_import
        table_values = model.table_values[index] if has_table else None
        if model.ensemble:
            input_predicates[index] = InputPredicates(column, operand, table_values, dialect, f"x{number}")
        else:
            predicates[index] = ColumnPredicates(column, operand, table_values, dialect)
    if model.ensemble:
        statement = EnsembleStatement(model, input_predicates, from_text, dialect, progress)
        return _Statement(
            text=statement.render(aliases),
            predicates=input_predicates,
            leaf_count=statement.leaf_count,
            has_shared_rows=statement.has_shared_rows,
            stage_column_count=statement.stages.max_column_count,
        )
    routing = Routing(model.tree, predicates, progress)
    text = _render_tree_statement(model.tree, routing, aliases, from_text, dialect)
    return _Statement(text, predicates, model.tree.leaf_count, routing.has_shared_rows)


def _render_tree_statement(
    tree: Tree, routing: Routing, aliases: Sequence[str], from_text: str, dialect: SqlDialect
) -> str:
    """Return the SELECT. The quoted `aliases` name the prediction, the node, and then any probabilities."""
    prediction_alias, node_alias, *probability_aliases = aliases
    # The prediction repeats the node's CASE, because a subquery's columns can only be selected together, in order.
    columns = [
        f"{SOURCE_ALIAS}.*",
        f"{routing.render_case(create_prediction_renderer(tree, dialect))} AS {prediction_alias}",
        f"{routing.render_case(str)} AS {node_alias}",
    ]
    statement = join_select(columns, from_text)
    if tree.is_regression:
        return statement
    # In a subquery, a table's own column called node would be looked up instead, so one is used only to save space.
    if len(statement) * len(probability_aliases) <= _MAX_REPEATED_CHARACTERS:
        probabilities = render_routed_probabilities(tree, routing, dialect)
        return join_select([*columns, *name_columns(probabilities, probability_aliases)], from_text)
    if dialect.optimization_fence and len(tree.target.labels) > _MAX_CLASSES_WITHOUT_FENCE:
        statement += f"\n{dialect.optimization_fence}"
    probabilities = render_probabilities(tree, routing, f"{RESULT_ALIAS}.{node_alias}", dialect)
    outer_columns = [f"{RESULT_ALIAS}.*", *name_columns(probabilities, probability_aliases)]
    return join_select(outer_columns, f"(\n{statement}\n) {RESULT_ALIAS}")
