"""Updates the default slide text that a project saved beside a custom title or caption.

`CustomText` recognises a reworded default by its numbers, so only the defaults without numbers, or with one in another
form, are listed.
"""

import re
from collections.abc import Callable

_REPLACEMENTS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"^The best guide to ": "The strongest predictor of ",
    r"^(The whole \w+: )?[Nn]o better than (guessing|the baseline) on [^,]*": "no better than the baseline",
    r"(?<=[Ee]xplains )(\d\d?)%(?= of the varia)": lambda match: f"0.{int(match[1]):02}",
    r"(?<=splits may be )chance$": "due to chance",
}


def update_default_wording(default_text: str) -> str:
    """Return `default_text`, which an earlier release may have written, in the current wording."""
    for pattern, replacement in _REPLACEMENTS.items():
        default_text = re.sub(pattern, replacement, default_text)
    return default_text
