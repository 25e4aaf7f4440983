"""Typesetting of derivations, with stacked fractions where they fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dtviewer.scene import fonts, shapes
from dtviewer.scene.math_markup import TEXT_WIDTH_FACTOR, estimate_math_height, estimate_math_width
from dtviewer.scene.pages.page_layout import Chart
from dtviewer.scene.shapes import (
    CENTRE,
    RIGHT,
    Box,
    Drawing,
    NativeEquation,
    PlacedDrawing,
    Rect,
    Scene,
    Shape,
    Text,
    build_paragraph,
    paginate_scenes,
    stack_scenes,
)
from dtviewer.scene.tables.grid import TableStyle, build_grid
from dtviewer.scene.theme import Theme
from dtviewer.scene.tree.cards import LINE_HEIGHT
from dtviewer.scene.tree.tree_scene import Size
from dtviewer.teaching.derivations.math_conversion import convert_tokens
from dtviewer.teaching.derivations.notation import (
    Derivation,
    DerivationTable,
    Equation,
    Fraction,
    Term,
    TextToken,
    Token,
    format_equation,
    format_token,
)

_TOKEN_SPACING = 3.5
_EQUATION_SPACING = 3.0
_TABLE_MARGIN = 6.0
_ROW_MARGIN = 4.0
_MAX_TEXT_LINES = 3
_TEXT_TOKEN_MARGIN = 30.0  # for the sign before a text token that fills its row
_BRACKET_FONT_SIZE = 26.0
_FRACTION_ROW_HEIGHT = 2 * LINE_HEIGHT + 2
_MIN_WIDTH = 340.0  # for a column of equation names
_MIN_HANGING_WIDTH = 290.0
_HANGING_INDENT = 14.0  # of the continuation rows, in less than the minimum width
_UNLIMITED_WIDTH = 1e6
_MAX_NAME_FRACTION = 0.36  # of the available width
_INLINE_OVERFLOW_RATIO = 1.25  # inline fractions are used only if stacked ones exceed the height by this factor


def build_derivation_chart(derivation: Derivation, caption: str) -> Chart:
    """Return a chart of `derivation`, which can be abridged to fit or spread over several pages."""
    screen_chart = _Typesetter(derivation, is_editable=False).build_chart(caption)
    return replace(_Typesetter(derivation, is_editable=True).build_chart(caption), screen_variant=screen_chart)


@dataclass(frozen=True)
class _Typesetter:
    """Draws `derivation`. If `is_editable`, each row has a native equation, and the space that it needs in a deck."""

    derivation: Derivation
    is_editable: bool

    def build_chart(self, caption: str) -> Chart:
        """Return the chart that draws with this typesetter."""
        return Chart(
            title=self.derivation.title,
            draw=self._draw_to_fit,
            caption=caption,
            draw_pages=self._draw_pages,
            draw_complete=self._draw_complete,
        )

    def _draw_pages(self, available_size: Size, theme: Theme) -> list[Scene]:
        if scene := self._draw_complete(available_size, theme):
            return [scene]
        return paginate_scenes(self._draw_each_equation(available_size, theme), available_size[1], _EQUATION_SPACING)

    def _draw_complete(self, available_size: Size, theme: Theme) -> Scene | None:
        """Draw everything with stacked fractions or, in a wide and low area, one line each. None if too large."""
        width, height = available_size
        if width < _MIN_HANGING_WIDTH:
            return None
        stacked = self._typeset(width, theme, is_stacked=True)
        if _is_within(stacked, available_size):
            return stacked
        if stacked.height <= _INLINE_OVERFLOW_RATIO * height:
            return None
        inline = self._typeset(width, theme, is_stacked=False)
        if not _is_within(inline, available_size):
            return None
        unwrapped_height = self._typeset(_UNLIMITED_WIDTH, theme, is_stacked=False).height
        if self.derivation.conclusion:
            unwrapped_height += LINE_HEIGHT  # the conclusion may wrap once
        return inline if inline.height <= unwrapped_height else None

    def _draw_to_fit(self, available_size: Size, theme: Theme) -> Scene:
        """Draw the most detailed form that fits, falling back to the results of the last equations."""
        width, height = available_size
        derivation = self.derivation
        abridged_equations = tuple(map(_abridge_branch_equation, derivation.equations))
        abridged = replace(derivation, equations=abridged_equations, appendix_tables=())
        for typesetter in (self, replace(self, derivation=abridged)):
            for is_stacked in (True, False):
                scene = typesetter._typeset(width, theme, is_stacked=is_stacked)
                if _is_within(scene, available_size):
                    return scene
        max_lines = max(1, int(height // (LINE_HEIGHT + _EQUATION_SPACING)))
        main_equations = [equation for equation in derivation.equations if not equation.is_branch]
        scenes = [_draw_result(equation, width, theme) for equation in main_equations[-max_lines:]]
        return stack_scenes(scenes, _EQUATION_SPACING)

    def _draw_each_equation(self, available_size: Size, theme: Theme) -> list[Scene]:
        """Return a scene per equation, for pagination. An equation that exceeds a page is set more compactly."""
        width = available_size[0]
        derivation = self.derivation
        indent = _compute_indent(derivation.equations, width)
        scenes = []
        for equation in derivation.equations:
            for is_stacked in (True, False):
                scene = self._draw_equation(equation, indent, width, theme, is_stacked=is_stacked)
                if _is_within(scene, available_size):
                    break
            else:
                scene = _draw_result(equation, width, theme)
            scenes.append(scene)
        scenes += _draw_conclusion(derivation, available_size, theme)
        return _add_tables(derivation, scenes, width, theme)

    def _typeset(self, max_width: float, theme: Theme, *, is_stacked: bool) -> Scene:
        """Draw the whole derivation in one scene of any height."""
        derivation = self.derivation
        indent = _compute_indent(derivation.equations, max_width)
        scenes = [
            self._draw_equation(equation, indent, max_width, theme, is_stacked=is_stacked)
            for equation in derivation.equations
        ]
        width = min(max_width, max(1.4 * _MIN_WIDTH, *(scene.width for scene in scenes)))
        scenes += _draw_conclusion(derivation, (width, 20 * LINE_HEIGHT), theme)
        return stack_scenes(_add_tables(derivation, scenes, width, theme), _EQUATION_SPACING)

    def _measure_row(self, tokens: Sequence[Token], *, has_result: bool) -> Size:
        """Return the size that a row of `tokens` needs. With `has_result`, its last token is bold."""
        width = sum(_measure_token(token) + _TOKEN_SPACING for token in tokens)
        has_fraction = any(isinstance(token, Fraction) for token in tokens)
        height = _FRACTION_ROW_HEIGHT if has_fraction else LINE_HEIGHT
        if not self.is_editable:
            return width, height
        nodes = convert_tokens(tokens, has_result=has_result)
        return max(width, estimate_math_width(nodes)), max(height, estimate_math_height(nodes))

    def _wrap_equation(self, equation: Equation, max_width: float, *, is_stacked: bool) -> list[list[Token]]:
        """Return the tokens in rows, breaking before an equals sign if possible, and otherwise between terms."""
        max_text_width = max_width - _TEXT_TOKEN_MARGIN
        if self.is_editable:
            max_text_width /= TEXT_WIDTH_FACTOR

        def split_term(term: Term) -> list[list[Token]]:
            """Return the tokens of `term` in one list, or in several if a text token has to be wrapped."""
            parts: list[list[Token]] = [[]]
            for token in term:
                if not isinstance(token, TextToken):
                    parts[-1].append(token if is_stacked else format_token(token))
                    continue
                lines = fonts.wrap_text(token, max_text_width, max_lines=_MAX_TEXT_LINES)
                parts[-1] += map(TextToken, lines[:1])
                parts += [[TextToken(line)] for line in lines[1:]]
            return parts

        def is_too_wide(tokens: Sequence[Token]) -> bool:
            return self._measure_row(tokens, has_result=True)[0] + _ROW_MARGIN > max_width

        rows: list[list[Token]] = [[]]
        for step in equation.steps:
            terms = [part for term in step for part in split_term(term)]
            step_tokens = [token for term in terms for token in term]
            for chunk in terms if is_too_wide(step_tokens) else [step_tokens]:
                if rows[-1] and is_too_wide([*rows[-1], *chunk]):
                    rows.append([])
                rows[-1] += chunk
        return rows

    def _draw_equation(
        self, equation: Equation, indent: float, max_width: float, theme: Theme, *, is_stacked: bool
    ) -> Scene:
        """Draw `equation` with its name right-aligned at `indent`. The derivation's final result is accented.

        A narrow area has no room for a column of names, so there the name starts the first row and the others hang.
        """
        is_last = equation is self.derivation.equations[-1]
        is_final_result = is_last and not (equation.is_formula or equation.is_branch)
        colour = theme.accent if is_final_result else theme.foreground
        if max_width < _MIN_WIDTH:
            indent = _HANGING_INDENT
            left = 0.0
            name_lines: tuple[str, ...] = ()
            wrapped_equation = equation._replace(steps=(((TextToken(equation.name),),), *equation.steps))
        else:
            left = indent + _TOKEN_SPACING
            name_lines = fonts.wrap_text(equation.name, indent + 0.01, max_lines=_MAX_TEXT_LINES)
            wrapped_equation = equation
        rows = self._wrap_equation(wrapped_equation, max_width - indent - _TOKEN_SPACING, is_stacked=is_stacked)
        items = []
        top = 0.0
        for row in rows:
            has_result = row is rows[-1] and not equation.is_formula
            drawing = self._draw_row(row, theme, colour if has_result else None)
            height = drawing.height
            if row is rows[0] and name_lines:
                name = _draw_name(name_lines, indent, colour)
                height = max(height, name.height)
                items.append(PlacedDrawing(name, y=(height - name.height) / 2))
            if row is rows[0]:
                drawing = replace(drawing, description=format_equation(equation))
            items.append(PlacedDrawing(drawing, x=left, y=top + (height - drawing.height) / 2))
            left = indent + _TOKEN_SPACING
            top += height
        return Scene(max(item.rect.right for item in items), top, items)

    def _draw_row(self, tokens: Sequence[Token], theme: Theme, result_colour: str | None) -> Drawing:
        """Draw one row of an equation. Its last token is bold and in `result_colour`, unless that is None."""
        has_result = result_colour is not None
        width, height = self._measure_row(tokens, has_result=has_result)
        row_shapes: list[Shape] = []
        x = 0.0
        for token_number, token in enumerate(tokens, 1):
            if result_colour and token_number == len(tokens):
                row_shapes += _draw_token(token, x, height / 2, result_colour, bold=True)
            else:
                row_shapes += _draw_token(token, x, height / 2, theme.foreground, bold=False)
            x += _measure_token(token) + _TOKEN_SPACING
        native_equation = None
        if self.is_editable:
            nodes = convert_tokens(tokens, has_result=has_result)
            native_equation = NativeEquation(nodes, Rect(0.0, 0.0, width, height), theme.foreground)
        return Drawing(row_shapes, width, height, equation=native_equation)


def _draw_name(lines: Sequence[str], width: float, colour: str) -> Drawing:
    """Draw the `lines` of an equation's name, right-aligned in `width`."""
    texts = tuple(Text(line, width, index * LINE_HEIGHT, colour, align=RIGHT) for index, line in enumerate(lines))
    height = len(lines) * LINE_HEIGHT
    return Drawing([Box(Rect(0.0, 0.0, width, height), lines=texts)], width, height)


def _is_within(scene: Scene, available_size: Size) -> bool:
    return scene.width <= available_size[0] and scene.height <= available_size[1]


def _abridge_branch_equation(equation: Equation) -> Equation:
    """Return `equation` with only its last step if it is a branch's, and otherwise unchanged."""
    return equation._replace(steps=equation.steps[-1:]) if equation.is_branch else equation


def _add_tables(derivation: Derivation, scenes: list[Scene], max_width: float, theme: Theme) -> list[Scene]:
    """Return `scenes` between those of the leading tables of `derivation` and those of its appendix."""
    margin = Scene(0, _TABLE_MARGIN)

    def draw_table(table: DerivationTable) -> Scene:
        grid = build_grid(table.cells, max_width, theme, table.caption or derivation.title, TableStyle())
        captions = [build_paragraph(table.caption, max_width, theme.muted_foreground)] if table.caption else []
        return stack_scenes([*captions, replace(grid, hit_regions=[])], _EQUATION_SPACING)

    leading_scenes = [stack_scenes([draw_table(table), margin], 0.0) for table in derivation.tables]
    appendix_scenes = [stack_scenes([margin, draw_table(table)], 0.0) for table in derivation.appendix_tables]
    return [*leading_scenes, *scenes, *appendix_scenes]


def _draw_conclusion(derivation: Derivation, available_size: Size, theme: Theme) -> list[Scene]:
    if not derivation.conclusion:
        return []
    width, height = available_size
    max_lines = max(1, int(height // LINE_HEIGHT))
    return [build_paragraph(derivation.conclusion, width, theme.foreground, max_lines=max_lines)]


def _compute_indent(equations: Sequence[Equation], max_width: float) -> float:
    """Return the width of the column of equation names."""
    name_width = max(fonts.measure_width(equation.name[:200]) for equation in equations)
    return min(_MAX_NAME_FRACTION * max_width, name_width)


def _draw_result(equation: Equation, max_width: float, theme: Theme) -> Scene:
    """Draw only the name and the last step of `equation`, on one line."""
    abridged = equation._replace(name=fonts.elide_text(equation.name, 0.6 * max_width), steps=equation.steps[-1:])
    return build_paragraph(format_equation(abridged), max_width, theme.foreground, max_lines=1)


def _measure_token(token: Token) -> float:
    """Return the width of `token`, including the brackets and exponent of a squared fraction."""
    if isinstance(token, str):
        return fonts.measure_width(token)
    width = max(fonts.measure_width(token.numerator), fonts.measure_width(token.denominator)) + 3
    if token.is_squared:
        width += 2 * fonts.measure_width("(", _BRACKET_FONT_SIZE) + fonts.measure_width("²")
    return width


def _draw_token(token: Token, x: float, centre_y: float, colour: str, *, bold: bool) -> list[Shape]:
    """Return the shapes of `token`, starting at `x` and vertically centred on `centre_y`."""
    if isinstance(token, str):
        return [Text(token, x, centre_y - LINE_HEIGHT / 2, colour, bold=bold)]
    items: list[Shape] = []
    bar_width = _measure_token(token._replace(is_squared=False))
    if token.is_squared:
        bracket_width = fonts.measure_width("(", _BRACKET_FONT_SIZE)
        bracket_top = centre_y - _BRACKET_FONT_SIZE * fonts.LINE_HEIGHT_RATIO / 2 - 1
        items.append(Text("(", x, bracket_top, colour, _BRACKET_FONT_SIZE))
        items.append(Text(")", x + bracket_width + bar_width, bracket_top, colour, _BRACKET_FONT_SIZE))
        items.append(Text("²", x + 2 * bracket_width + bar_width, centre_y - LINE_HEIGHT, colour))
        x += bracket_width
    bar_y = centre_y + 0.5
    items.append(Text(token.numerator, x + bar_width / 2, centre_y - LINE_HEIGHT, colour, align=CENTRE))
    items.append(shapes.Line([(x, bar_y), (x + bar_width, bar_y)], colour, 0.8))
    items.append(Text(token.denominator, x + bar_width / 2, bar_y, colour, align=CENTRE))
    return items
