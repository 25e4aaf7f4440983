"""Copies the source of the definitions that generated code refers to, so that it parses values as dtviewer does."""

import ast
import inspect
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from dtviewer.export.python import runtime


class Bundle(NamedTuple):
    """Import statements of the standard library, and definitions that each follow those that they refer to."""

    imports: str
    definitions: str


class _Import(NamedTuple):
    """The origin of an imported name. `name` is None if it is the module itself."""

    module_name: str
    name: str | None


class _Definition(NamedTuple):
    """A function, class or constant, with every name that its source reads."""

    source: str
    referenced_names: list[str]


def bundle_definitions(code: str) -> Bundle:
    """Return what `code` needs of the names in `runtime`, directly or through other definitions."""
    imports: set[_Import] = set()
    module_names: dict[str, str] = {}  # by the name of a definition
    sources = []

    def add_name(module_name: str, name: str) -> None:
        symbol = _read_symbols(module_name).get(name)
        if isinstance(symbol, _Import):
            if symbol.module_name.partition(".")[0] in sys.stdlib_module_names:
                imports.add(symbol)
                return
            assert symbol.name and symbol.module_name.startswith("dtviewer."), f"{symbol} cannot be exported"
            add_name(symbol.module_name, symbol.name)
        elif symbol and name in module_names:
            first_symbol = _read_symbols(module_names[name])[name]
            assert symbol == first_symbol, f"{name} differs in {module_name} and {module_names[name]}"
        elif symbol:
            module_names[name] = module_name
            for referenced_name in symbol.referenced_names:
                add_name(module_name, referenced_name)
            sources.append(symbol.source)

    for name in _list_referenced_names(ast.parse(code)):
        add_name(runtime.__name__, name)
    return Bundle(_render_imports(imports), "\n\n\n".join(sources))


@cache
def _read_symbols(module_name: str) -> dict[str, _Import | _Definition]:
    """Return the top-level names of a module."""
    source = inspect.getsource(import_module(module_name))
    lines = source.split("\n")
    symbols: dict[str, _Import | _Definition] = {}
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            symbols |= {alias.asname or alias.name: _Import(alias.name, None) for alias in statement.names}
        elif isinstance(statement, ast.ImportFrom):
            symbols |= {alias.name: _Import(str(statement.module), alias.name) for alias in statement.names}
        elif name := _get_defined_name(statement):
            first_line = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
            text = "\n".join(lines[first_line - 1 : statement.end_lineno])
            symbols[name] = _Definition(text, _list_referenced_names(statement))
    return symbols


def _get_defined_name(statement: ast.stmt) -> str | None:
    """Return the name of the function, class or constant that `statement` defines, or None."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def _list_referenced_names(root: ast.AST) -> list[str]:
    """Return the distinct names that the code under `root` reads."""
    names = (node.id for node in ast.walk(root) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
    return list(dict.fromkeys(names))


def _render_imports(imports: Iterable[_Import]) -> str:
    """Return the sorted statements for `imports`."""
    lines = []
    names_by_module = defaultdict(list)
    for module_name, name in imports:
        if name is None:
            lines.append(f"import {module_name}")
        else:
            names_by_module[module_name].append(name)
    lines.sort()
    for module_name, names in sorted(names_by_module.items()):
        lines.append(f"from {module_name} import {', '.join(sorted(names))}")
    return "\n".join(lines)
