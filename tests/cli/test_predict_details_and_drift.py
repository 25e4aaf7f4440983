"""The probability columns and the drift notes of the predict command."""

from dtviewer.cli import main
from tests.helpers.models import read_inline_frame


def test_details_adds_probabilities_and_node(tmp_path):
    table_path = tmp_path / "t.csv"
    output_path = tmp_path / "out.csv"
    read_inline_frame("x,y / p,a / p,a / p,a / p,=b / q,=b").to_csv(table_path, index=False)
    assert (
        main(["predict", str(table_path), str(table_path), "-o", str(output_path), "--details", "--cost", "=b", "4"])
        == 0
    )
    lines = output_path.read_text(encoding="utf-8-sig").splitlines()
    assert lines[:2] == ["x,y,predicted y,probability of =b,probability of a,node", "p,a,'=b,0.25,0.75,1"]


def test_unseen_categories_and_changed_unit_are_reported(tmp_path, capsys):
    training_path = tmp_path / "t.csv"
    input_path = tmp_path / "new.csv"
    rows = [f"{row % 2},{100 * (row // 2)} g,{'abcd'[row % 2 + 2 * (row > 19)]}" for row in range(40)]
    training_path.write_text("\n".join(["member,mass,y", *rows]))
    input_path.write_text("member,mass\ngold,3 kg\ngold,1 kg\n0,2 kg\n")
    assert main(["predict", str(training_path), str(input_path), "-o", str(tmp_path / "out.csv")]) == 0
    notes = capsys.readouterr().err
    assert "2 rows have a “member” that was not in the training rows: “gold”." in notes
    assert "The training categories are “0” and “1”." in notes
    assert "“mass” is in kg here, but was in g in training." in notes
