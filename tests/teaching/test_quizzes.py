"""The quizzes' answers, against the keys and against an independent calculation."""

import math
import re

import pandas as pd
import pytest

import dtviewer
from dtviewer.cli import main
from tests.helpers.models import SAMPLES_DIRECTORY, load_sample_frame
from tests.helpers.quiz_files import (
    compute_entropy,
    compute_gain,
    compute_row_gains,
    follow_id3,
    read_moodle_quiz,
    read_pdf_pages,
    read_qti_quiz,
)

pytestmark = pytest.mark.slow

ATTRIBUTES = ["Outlook", "Temperature", "Humidity", "Windy"]
VARIANT_COUNT = 4
READERS = {"moodle": ("quiz.xml", read_moodle_quiz), "qti": ("quiz.zip", read_qti_quiz)}
MARKUP_TEXTS = ["<b>a</b> &lt; b", "{1:SA:=x}~#=%0%", "[answer1] $$x$$", r"\(x\) \[y\] c\ ".strip(), "a\x01b @@"]


def read_quiz(directory, file_format):
    name, read_file = READERS[file_format]
    return read_file(directory / name)


def to_records(table):
    return [dict(zip(table[0], row, strict=True)) for row in table[1:]]


@pytest.fixture(scope="module", params=READERS)
def file_format(request):
    return request.param


@pytest.fixture(scope="module")
def directory(file_format, tmp_path_factory):
    directory = tmp_path_factory.mktemp(file_format)
    arguments = ["homework", str(SAMPLES_DIRECTORY / "weather.csv"), "-o", str(directory), "--format", file_format]
    assert main([*arguments, "--variants", str(VARIANT_COUNT)]) == 0
    return directory


@pytest.fixture(scope="module")
def questions(directory, file_format):
    return read_quiz(directory, file_format)[1]


@pytest.fixture(scope="module")
def weather_question(file_format, tmp_path_factory):
    """The only question of the quiz on the weather table itself."""
    directory = tmp_path_factory.mktemp(file_format)
    dtviewer.fit(load_sample_frame("weather"), "Play").homework(directory, format=file_format, exercises=[])
    (question,) = read_quiz(directory, file_format)[1]
    return question


def test_each_student_gets_one_variant_with_equal_marks(directory, file_format):
    groups, questions = read_quiz(directory, file_format)
    assert groups == {"moodle": ["$course$/top/Grow a tree that predicts Play"], "qti": [1]}[file_format]
    assert len(questions) == VARIANT_COUNT
    assert len({tuple(field.label for field in question.fields) for question in questions}) == 1


def test_only_the_requested_quiz_is_written(directory, file_format):
    assert list(directory.rglob("quiz*")) == [directory / READERS[file_format][0]]


def test_quiz_shows_table_of_its_variant(directory, questions):
    for number, question in enumerate(questions, 1):
        table = pd.read_csv(directory / f"table-0{number}.csv", header=None, dtype=str)
        assert [row[1:] for row in question.tables[0]] == table.to_numpy().tolist()


def test_answers_equal_table_of_answers(directory, questions):
    answers = pd.read_csv(directory / "keys" / "answers.csv", dtype=str)
    for question, (_, row) in zip(questions, answers.iterrows(), strict=True):
        expected = {f"Gain(S, {name})": row[f"gain({name})"] for name in ATTRIBUTES}
        expected |= {"Attribute of the best split": row["root"], "Best threshold": row["threshold"]}
        expected |= {"Its information gain": row["threshold_gain"], "Its cost": row["pruned_cost"]}
        expected["Leaves of the pruned tree"] = row["pruned_leaves"]
        for name, prediction in zip("abc", row["examples"].split("; "), strict=True):
            expected[f"Prediction for example {name}"] = prediction
        for name in "ABCD":
            expected[f"Node {name}"] = "Prune" if name in row["pruned_nodes"] else "Keep"
        assert [label for label, text in expected.items() if not question.find_fields(label)[0].accepts(text)] == []


def test_answers_are_on_printed_key(directory, questions):
    for number, question in enumerate(questions, 1):
        key_text = " ".join(" ".join(read_pdf_pages(directory / "keys" / f"key-0{number}.pdf")).split())
        chosen_attributes = [field.answer for field in question.find_fields("Attribute of the best split")]
        assert re.findall(r"split on (\w+)", key_text) == chosen_attributes
        printed_numbers = re.findall(r"\d+\.?\d*", key_text)
        for field in question.fields:
            if field.answer[0].isdigit():
                assert any(abs(float(text) - float(field.answer)) < 6e-4 for text in printed_numbers), field.label


def test_growth_answers_equal_independent_id3(questions):
    for question in questions:
        rows = to_records(question.tables[0])
        for name, gain in compute_row_gains(rows, ATTRIBUTES, "Play").items():
            (field,) = question.find_fields(f"Gain(S, {name})")
            assert field.accepts(f"{gain:.4f}")
            assert field.accepts(f"{gain:.3f}")
            assert not field.accepts(f"{gain + 0.03:.3f}")
        locations = re.findall(r"row (\d+) reaches, (\d+) level", question.body.text_content())
        nodes = [rows]
        for row_number, depth in locations:
            nodes.append(follow_id3(rows, ATTRIBUTES, "Play", rows[int(row_number) - 1], int(depth)))
        assert len(nodes) == 3
        for step, node_rows in enumerate(nodes):
            labels = [row["Play"] for row in node_rows]
            gains = compute_row_gains(node_rows, ATTRIBUTES, "Play")
            assert question.find_fields("Rows where Play is No")[step].accepts(str(labels.count("No")))
            assert question.find_fields("Entropy of the node")[step].accepts(f"{compute_entropy(labels):.3f}")
            assert question.find_fields("Attribute of the best split")[step].answer == max(gains, key=gains.get)
            if step:
                assert question.find_fields("Gain of the best split")[step - 1].accepts(f"{max(gains.values()):.3f}")


def test_example_answers_equal_independent_id3(questions):
    for question in questions:
        rows = to_records(question.tables[0])
        for example in to_records(question.tables[1]):
            (field,) = question.find_fields(f"Prediction for example {example['Example']}")
            assert {row["Play"] for row in follow_id3(rows, ATTRIBUTES, "Play", example)} == {field.answer}


def test_threshold_answers_equal_independent_search(questions):
    for question in questions:
        values = [float(value) for value, _ in question.tables[2][1:]]
        labels = [label for _, label in question.tables[2][1:]]
        thresholds = [(values[index] + values[index + 1]) / 2 for index in range(len(values) - 1)]
        gains = {threshold: compute_gain([value <= threshold for value in values], labels) for threshold in thresholds}
        (field,) = question.find_fields("Best threshold")
        assert [threshold for threshold in gains if field.accepts(f"{threshold:g}")] == [max(gains, key=gains.get)]
        assert question.find_fields("Its information gain")[0].accepts(f"{max(gains.values()):.3f}")


def list_prunings(item):
    """Return the errors and the leaf count of every pruning of the tree in the list item `item`."""
    counts = re.search(r"\[(\d+) \w+, (\d+) \w+\]", item.text_content()).groups()
    prunings = [(min(map(int, counts)), 1)]
    if children := item.findall("ul/li"):
        left_prunings, right_prunings = map(list_prunings, children)
        prunings += [(left[0] + right[0], left[1] + right[1]) for left in left_prunings for right in right_prunings]
    return prunings


def test_pruning_answer_is_only_cheapest_subtree(questions):
    for question in questions:
        alpha = float(re.search(r"α = ([\d.]+)", question.body.text_content())[1])
        prunings = list_prunings(question.body.find(".//ul/li"))
        (cost, leaf_count), (next_cost, _), *_ = sorted((errors + alpha * count, count) for errors, count in prunings)
        assert cost < next_cost
        assert 2 < leaf_count < 5
        assert question.find_fields("Its cost")[0].accepts(f"{cost:g}")
        assert question.find_fields("Leaves of the pruned tree")[0].accepts(str(leaf_count))


@pytest.mark.parametrize("response", ["0.2467", "0.2464", "0.247", "0.246", "0.25"])
def test_rounding_along_the_way_is_accepted(weather_question, response):
    assert weather_question.find_fields("Gain(S, Outlook)")[0].accepts(response)


@pytest.mark.parametrize(
    ("value", "expected_feedback"),
    [(0.2467 * math.log(2), "natural logarithms"), (0.6935, "remainder"), (-0.2467, "sign error")],
)
def test_known_mistake_is_wrong_and_has_feedback(weather_question, file_format, value, expected_feedback):
    (field,) = weather_question.find_fields("Gain(S, Outlook)")
    assert not field.accepts(f"{value:.3f}")
    if file_format == "moodle":
        assert expected_feedback in field.match_response(f"{value:.3f}").feedback
    else:
        assert re.search(rf"{str(value)[:4]}\d*(, \S+)* [^.]*{expected_feedback}", weather_question.feedback)


def test_wrong_answers_are_outside_tolerance(questions):
    for question in questions:
        for field in question.fields:
            for alternative in field.alternatives:
                response = alternative.text.partition(":")[0] if field.is_numeric else alternative.text
                assert field.match_response(response).is_correct == alternative.is_correct


def test_user_text_stays_text(file_format, tmp_path):
    names = [f"{text} {number}" for number, text in enumerate(MARKUP_TEXTS)]
    frame = load_sample_frame("weather").set_axis(names, axis="columns")
    frame[names[0]] = frame[names[0]].map(dict(zip(["Sunny", "Overcast", "Rainy"], MARKUP_TEXTS, strict=False)))
    frame[names[4]] = frame[names[4]].map({"Yes": MARKUP_TEXTS[1], "No": MARKUP_TEXTS[3]})
    dtviewer.fit(frame, names[4]).homework(tmp_path, format=file_format, title="a/b <i>\x02")
    (question,) = read_quiz(tmp_path, file_format)[1]
    header, *rows = question.tables[0]
    assert header[1:] == [name.replace("\x01", " ") for name in names]
    assert [row[1] for row in rows] == frame[names[0]].tolist()
    assert [row[5] for row in rows] == frame[names[4]].tolist()
    assert question.body.xpath("//b | //i") == []
    assert [text for text in question.body.itertext() if re.search(r"\$\$|\\[(\[]|\{\w|@@", text)] == []
    root_field = question.find_fields("Attribute of the best split")[0]
    if file_format == "moodle":
        assert [alternative.text for alternative in root_field.alternatives] == names[:4]
    assert root_field.answer == {"moodle": names[0], "qti": "1"}[file_format]


def test_question_too_long_for_canvas_is_refused(tmp_path):
    frame = load_sample_frame("weather")
    frame["Outlook"] = frame["Outlook"].astype(str) + " and so on" * 150
    with pytest.raises(dtviewer.Error, match="16,384 characters"):
        dtviewer.fit(frame, "Play", ignore=[]).homework(tmp_path / "set", format="qti")
    assert not (tmp_path / "set").exists()


@pytest.mark.parametrize(
    ("settings", "expected_message"),
    [({"force": {(): "Windy"}}, "manual splits"), ({"costs": {"No": 3}}, "costs"), ({"max_depth": 0}, "no split")],
)
def test_tree_that_rules_do_not_give_is_refused(settings, expected_message, tmp_path):
    model = dtviewer.fit(load_sample_frame("weather"), "Play", **settings)
    with pytest.raises(dtviewer.Error, match=expected_message):
        model.homework(tmp_path / "set", format="moodle")
    assert not (tmp_path / "set").exists()
