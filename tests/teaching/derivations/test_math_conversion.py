"""The conversion of an equation's tokens to the structure of an editable equation."""

from dtviewer.scene.math_markup import MathFraction, MathOverbar, MathParentheses, MathRun, MathScript
from dtviewer.teaching.derivations.math_conversion import convert_tokens
from dtviewer.teaching.derivations.notation import Fraction, TextToken

TWO = MathRun("2", "italic")


def test_scripts_follow_their_base():
    assert convert_tokens(["pᵢ²"]) == [MathScript(MathRun("p", "italic"), (MathRun("i", "italic"),), (TWO,))]


def test_squared_fraction_has_growing_parentheses():
    fraction = MathFraction((MathRun("1,000.5", "italic"),), (TWO,))
    expected = MathScript(MathParentheses([fraction]), superscript=(TWO,))
    assert convert_tokens([Fraction("1,000.5", "2", is_squared=True)]) == [expected]


def test_mean_has_overbar():
    assert convert_tokens(["ȳ"]) == [MathOverbar(MathRun("y", "italic"))]


def test_text_tokens_are_joined_and_never_parsed():
    assert convert_tokens([TextToken("pᵢ²,"), TextToken("Σ ȳ")]) == [MathRun("pᵢ², Σ ȳ", "text")]
