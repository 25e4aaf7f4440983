"""Between a document's `Measures` and their record in `project.json`."""

from msgspec import UNSET, UnsetType

from dtviewer.model.measures import Amount, ColumnSummary, Measures, Payoff, ProfitScenario, Statistic
from dtviewer.storage import schema


def encode_measures(measures: Measures) -> schema.MeasuresRecord | UnsetType:
    """Return the record of `measures`, or UNSET if they are empty."""
    if measures == Measures():
        return UNSET
    summary_records = [
        schema.SummaryRecord(statistic=summary.statistic.value, column=summary.column) for summary in measures.summaries
    ]
    payoff_record = None
    if payoff := measures.payoff:
        payoff_record = schema.PayoffRecord(
            scenario=payoff.scenario.value,
            value=schema.AmountRecord(factor=payoff.value.factor, column=payoff.value.column),
            cost=schema.AmountRecord(factor=payoff.cost.factor, column=payoff.cost.column),
        )
    return schema.MeasuresRecord(summaries=summary_records, payoff=payoff_record)


def decode_measures(record: schema.MeasuresRecord | UnsetType) -> Measures:
    """Return the measures of `record`, which are empty if it is UNSET."""
    if record is UNSET:
        return Measures()
    summaries = tuple(ColumnSummary(Statistic(summary.statistic), summary.column) for summary in record.summaries)
    if record.payoff is None:
        return Measures(summaries)
    payoff = Payoff(
        scenario=ProfitScenario(record.payoff.scenario),
        value=Amount(record.payoff.value.factor, record.payoff.value.column),
        cost=Amount(record.payoff.cost.factor, record.payoff.cost.column),
    )
    return Measures(summaries, payoff)
