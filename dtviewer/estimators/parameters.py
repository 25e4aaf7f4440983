"""The signature and the documentation of the estimators' parameters, both derived from `SETTINGS`."""

import inspect
import textwrap

from dtviewer.model.settings import SETTINGS, SettingSpec

PARAMETER_DEFAULTS = {name: setting.fixed_default for name, setting in SETTINGS.items()}
# "together" removes a detected subject id from the inputs, which could happen in one fold and not in the next.
PARAMETER_DEFAULTS["copies"] = "exact"

_DOCSTRING_WIDTH = 100
_INDENT = "    "


def build_init_signature() -> inspect.Signature:
    """Return the signature of an `__init__` method with a keyword-only parameter for each setting."""
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_OR_KEYWORD)]
    for name, default in PARAMETER_DEFAULTS.items():
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
    return inspect.Signature(parameters)


def format_parameter_section() -> str:
    """Return the "Parameters" section of a docstring, in numpydoc's format."""
    lines = ["Parameters", "----------"]
    for name, setting in SETTINGS.items():
        lines.append(f"{name} : {_format_type(setting)}, default={PARAMETER_DEFAULTS[name]!r}")
        lines += textwrap.wrap(setting.help, _DOCSTRING_WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)
    return "\n".join(lines)


def _format_type(setting: SettingSpec) -> str:
    if setting.choices:
        return "{" + ", ".join(map(repr, setting.choices)) + "}"
    return setting.type.__name__
