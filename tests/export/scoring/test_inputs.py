"""The Python and PMML exports read the source table's values as the model does."""

import csv
from datetime import date, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import dtviewer
from dtviewer.api import Model
from dtviewer.data.options import ReadOptions
from dtviewer.data.source_table import ColumnType
from dtviewer.data.transforms import Transform
from dtviewer.document.edits.column_edits import add_column, rename_column, retype_columns
from dtviewer.document.edits.missing_codes import apply_missing_codes
from dtviewer.errors import Error
from dtviewer.progress import Progress
from dtviewer.storage.opening import open_document
from tests.helpers.binary_files import write_survey
from tests.helpers.expressions import CASES, create_input_document, create_input_frame
from tests.helpers.queries import export_text, fit_one_class_per_value
from tests.helpers.scoring import assert_document_matches, assert_module_matches, export_document, export_module

MARKUP_TEXTS = ['say "hi"', "it's", "back\\", 'a\\"b', "two\nlines", "tab\there", '"""', "'''", "<a>&amp;", "]]>"]
MARKUP_TEXTS += ["\u202eright", "# coding: utf-7", "a  b", " lead", "{x}", "é😀", "\r"]


def fit_expression(text):
    """Return a model that gives each value of the expression `text` its own prediction, and its input rows."""
    frame = create_input_frame()
    codes, _ = pd.factorize(pd.Series(CASES[text], dtype=object))
    document = create_input_document(pd.concat([frame.assign(y=[f"c{code}" for code in codes])] * 4, ignore_index=True))
    document = add_column(document, "result", text)
    input_names = tuple(frame.columns[:-1])
    settings = {"algorithm": "id3", "pruning": "none", "ignored_columns": input_names}
    model = Model.from_document(document.with_settings(**settings))
    assert len(set(model.predict(frame))) == len(set(codes))
    return model, frame.drop(columns="y")


@pytest.mark.slow
def test_every_expression_matches():
    cases = list(map(fit_expression, CASES))
    for model, rows in cases:
        assert_module_matches(model, rows)
    for model, rows in cases:
        assert_document_matches(model, rows, rows.assign(start=rows["start"].dt.date))


def test_deeply_nested_expression_stays_small():
    frame = pd.DataFrame({"a": np.arange(40) / 3, "y": ["p"] * 20 + ["q"] * 20})
    model = dtviewer.fit(frame, "y", compute={"b": "round(" * 18 + "a" + ")" * 18}, ignore=["a"])
    assert_module_matches(model, frame)
    assert len(export_document(model)) < 200_000


def create_loans(seed):
    """Return a table whose target depends on a ratio and on groups of a status."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "Amount": generator.integers(-1, 30, 300),
            "value": generator.integers(1, 30, 300),
            "status": generator.choice(["Late", "Lost", "Paid", "Open", "Other", None], 300),
            "term": generator.choice([12, 36, 60], 300),
        }
    )
    frame["y"] = np.where((frame["Amount"] > frame["value"]) ^ frame["status"].isin(["Late", "Lost"]), "p", "q")
    frame.loc[generator.random(300) < 0.2, "y"] = "r"
    return frame


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"pruning": "none"}, {"ensemble": "forest", "trees": 3}], ids=str)
def test_computed_and_recoded_columns_need_only_their_inputs(settings):
    model = dtviewer.fit(
        create_loans(1).astype({"term": "category"}),
        "y",
        compute={"ratio": "Amount / value", "band": '"bad" if status == "bad" else "mid" if ratio > 0.5 else "low"'},
        recode={"status": {"bad": ["Late", "Lost"], "Late": ["Other"], None: ["Open"]}, "term": {"long": [36, 60]}},
        ignore=["Amount", "value"],
        **settings,
    )
    rows = create_loans(2).drop(columns="y")
    rows.loc[::11, "status"] = "new"
    rows["term"] = rows["term"].mask(rows.index % 13 == 0)
    assert_module_matches(model, rows.replace({"status": {"Lost": " LOST"}}))
    assert_document_matches(model, rows)


@pytest.mark.slow
def test_sentinels_bins_logarithms_and_renamed_columns_match():
    frame = create_loans(1)
    document = apply_missing_codes(create_input_document(frame), "Amount", ["-1"])
    document = add_column(rename_column(document, "Amount", "loan"), "third", "loan % 5 / 3")
    document = retype_columns(document, {"third": ColumnType.CATEGORY})
    pipeline = document.pipeline.set_transform("value", Transform("log"))
    pipeline = pipeline.set_transform("Amount", Transform("bins", (5.0, 12.0, 20.5)))
    model = Model.from_document(document.with_settings(pipeline=pipeline, pruning="none"))
    rows = create_loans(2).drop(columns="y")
    rows["value"] = np.sqrt(rows["value"] * (rows["value"] + 1)).mask(rows.index % 3 == 0, rows["value"] - 3)
    assert_module_matches(model, rows)
    assert_document_matches(model, rows)


@pytest.mark.slow
def test_dates_and_durations_match():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "day": pd.Timestamp("2030-01-01") + pd.to_timedelta(generator.integers(-30_000, 30_000, 200), "D"),
            "time": pd.Timestamp("2040-01-01") + pd.to_timedelta(generator.integers(0, 10**6, 200), "s"),
            "wait": pd.to_timedelta(generator.integers(0, 9_000, 200), "s"),
            "y": generator.choice(["p", "q"], 200),
        }
    )
    compute = {"digits": "year(day) % 7 + month(day) * 31 + day(day)"}
    model = dtviewer.fit(frame, "y", pruning="none", ignore=[], compute=compute)
    rows = frame.drop(columns="y").mask(generator.random((200, 3)) < 0.1)
    assert_module_matches(model, rows)
    assert_module_matches(model, rows, rows.astype(str).to_dict("records"))
    zoned_rows = rows.assign(time=rows["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))
    assert_module_matches(model, rows, zoned_rows.to_dict("records"))
    assert_document_matches(model, rows, rows.assign(day=rows["day"].dt.date, wait=rows["wait"].dt.total_seconds()))
    assert "“wait” must be given as a number of seconds" in export_text(model, ".pmml").cautions[-1]


@pytest.mark.slow
def test_codes_of_statistics_file_are_read_as_their_labels(tmp_path):
    path = tmp_path / "survey.sav"
    codes = write_survey(path).drop(columns="vote")
    frame = dtviewer.read_table(path)
    model = dtviewer.fit(frame, "vote", pruning="none")
    assert_module_matches(model, frame)
    assert_module_matches(model, frame, codes.to_dict("records"))
    assert_document_matches(model, frame, codes.astype(float))


def test_module_reads_rows_of_untidy_csv_file(tmp_path):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "price": generator.choice(["1.250 €", "980,5 €", "12,25 €", "2.000 €", "NA", "", "-"], 200),
            "city": generator.choice(["Köln", "Köln", "köln ", "Bonn", "?", ""], 200),
            "sold": generator.choice(["01/02/2024", "13/02/2024", "05/01/2024", ""], 200),
            "y": generator.choice(["p", "q"], 200),
        }
    )
    path = tmp_path / "sales.csv"
    frame.to_csv(path, sep=";", index=False, encoding="utf-8-sig")
    document = open_document(path, ReadOptions(), Progress())
    model = Model.from_document(document.with_settings(target="y", ignored_columns=(), pruning="none"))
    with path.open(encoding="utf-8", newline="") as stream:
        records = list(csv.DictReader(stream, delimiter=";"))
    assert [document.table.frame[name].dtype.kind for name in ("price", "sold")] == ["f", "M"]
    assert_module_matches(model, document.table.frame, records)


@pytest.mark.parametrize(
    "missing_value", [None, np.nan, pd.NA, pd.NaT, np.float32("nan"), np.datetime64("NaT", "s"), ""]
)
@pytest.mark.parametrize("values", [[1.0, 2.0, None], ["u", "v", None]])
def test_module_accepts_every_missing_value(values, missing_value):
    module = export_module(fit_one_class_per_value(values))
    assert module.predict({"x": missing_value}) == module.predict({}) == "c2"


def test_module_matches_keys_and_rejects_invalid_numbers():
    module = export_module(fit_one_class_per_value([1.0, 2.0, None], name="Unit price"))
    assert module.predict({"unit_price": np.int64(2)}) == "c1"
    for text in ("many", "2 kg", "1,250"):
        with pytest.raises(ValueError, match=text):
            module.predict({"Unit price": text})


@pytest.mark.parametrize(
    "classes",
    [
        [True, False],
        [3, 10**12],
        [0.5, 2.0],
        [Decimal("1.50"), Decimal(2)],
        [date(2020, 1, 1), date(2021, 1, 1)],
        [pd.Timestamp("2020-01-01 10:00"), pd.Timestamp("2021-01-01")],
    ],
    ids=str,
)
def test_module_returns_classes_as_their_values(classes):
    module = export_module(fit_one_class_per_value(["u", "v"], classes=classes))
    predictions = [module.predict({"x": value}) for value in "uv"]
    assert predictions == classes
    assert all(isinstance(value, type(prediction)) for value, prediction in zip(classes, predictions, strict=True))


def test_class_of_other_type_is_text_with_caution():
    model = fit_one_class_per_value(["u", "v"], classes=[pd.Interval(0, 1), pd.Interval(1, 2)])
    assert export_module(model).predict({"x": "u"}) == "(0, 1]"
    assert "as text" in export_text(model, ".py").cautions[0]


def test_module_predicts_duration():
    frame = pd.DataFrame({"x": [0, 1] * 20, "y": pd.to_timedelta([90, 30] * 20, "s")})
    assert export_module(dtviewer.fit(frame, "y")).predict({"x": 0}) == timedelta(seconds=90)


@pytest.mark.slow
@pytest.mark.parametrize("values", [[True, False], [1, 2, 7], [0.5, 1e-7, 3.0]], ids=str)
def test_categories_and_classes_keep_their_types(values):
    model = fit_one_class_per_value(pd.Categorical(values), classes=values)
    rows = pd.DataFrame({"x": pd.Series([*values, None], dtype=object)})
    assert_module_matches(model, rows)
    assert_document_matches(model, rows)


@pytest.mark.parametrize("is_nested", [True, False])
def test_module_holds_any_text_only_as_literals(is_nested, monkeypatch):
    monkeypatch.setattr("dtviewer.export.python.nested_tree._MAX_LEAVES", 100 if is_nested else 1)
    texts = [f"{text}{index}" for index, text in enumerate([*MARKUP_TEXTS, "\0", "\ud800", "\x0c\u2028"])]
    name = "".join(texts)
    values = pd.Series(texts, dtype=object)
    model = fit_one_class_per_value(values, name=name, classes=values.tolist())
    assert_module_matches(model, pd.DataFrame({name: values}))
    text = export_text(model, ".py").text
    assert text.replace("\n", "").isprintable()
    assert "coding" not in "".join(text.split("\n")[:2])


@pytest.mark.slow
@pytest.mark.parametrize("settings", [{"algorithm": "cart"}, {"ensemble": "bagging", "trees": 2}], ids=str)
def test_document_holds_text_that_needs_escapes(settings):
    name = "".join(MARKUP_TEXTS)
    texts = [*MARKUP_TEXTS, "plain", "two words", "other"]
    frame = pd.DataFrame({name: texts * 8, "y": (['<"a">\n', "b\\"] * 10) * 8})
    model = dtviewer.fit(frame, "y", ignore=[], **settings)
    assert_document_matches(model, frame.drop(columns="y").head(20))


def test_document_refuses_character_that_xml_cannot_hold():
    with pytest.raises(Error, match=r"PMML cannot hold the character U\+0001 in “a b”"):
        export_text(fit_one_class_per_value(["a\x01b", "c"]), ".pmml")


@pytest.mark.slow
def test_added_fields_avoid_names_of_columns():
    frame = create_loans(1).rename(columns={"Amount": "probability(p)", "value": "score(p)", "term": "best"})
    model = dtviewer.fit(frame, "y", ensemble="boosting", trees=2)
    assert_document_matches(model, frame.drop(columns="y"))
