"""Detecting the text encoding of a file."""

import pytest

from tests.helpers.source_tables import join_notes


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8-sig", "été 晴れ"),
        ("utf-16", "été 晴れ"),
        ("utf-16-le", "été hiver"),
        ("cp1252", "Größe Männer Frühling"),
        ("cp1250", "pochmurno_żółty słonecznie deszczowo_śnieg Łódź Kraków więcej"),
        ("cp1254", "güneşli yağmurlu bulutlu_ışık İstanbul soğuk hayır"),
        ("cp1251", "солнечно пасмурно дождь"),
        ("cp932", "今日は晴れです くもりのち雨になります テニスに行かない"),
    ],
)
def test_encoding_is_detected_and_reported_unless_unicode(read_content, encoding, words):
    table = read_content(("x,y\n" + "".join(f"{word},a\n" for word in words.split() * 3)).encode(encoding))
    assert table.frame["x"].tolist() == words.split() * 3
    assert (f"“{words.split()[0]}”" in join_notes(table)) == (not encoding.startswith("utf"))


def test_encoding_option_overrides_detection(read_content):
    assert read_content("x,y\nŁódź,a\n".encode("cp1250"), encoding="cp1250").frame["x"][0] == "Łódź"


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "miejscowość;płeć\nŁódź;mężczyzna\nKraków;kobieta\nGdańsk;mężczyzna\nPoznań;kobieta\n"),
        ("cp1254", "şehir;sonuç\nİstanbul;başarılı\nMuğla;başarısız\nEskişehir;başarılı\nÇanakkale;başarısız\n"),
    ],
)
def test_legacy_code_page_is_detected_in_short_file(open_content, encoding, text):
    frame = open_content(text.encode(encoding), "t.csv").prepare_frame()
    assert [";".join(row) for row in [frame.columns, *frame.to_numpy()]] == text.splitlines()
