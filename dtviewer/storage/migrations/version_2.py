"""From format version 2 to version 3."""

from typing import Any

Json = dict[str, Any]

# Duplicate rows were separate cases, and each tree of an ensemble voted for one class.
VERSION_2_DEFAULTS = {"copies": "separate", "vote": "majority"}


def migrate_choices(choices: Json) -> Json:
    """Return version 2 `choices` with the behaviour that version 3 made optional. Nodes always showed counts."""
    migrated = dict(choices)
    migrated["look"] = choices["look"] | {"style": "counts", "title": None, "caption": None}
    for key in ("tree", "pinned"):
        if tree := choices[key]:
            migrated[key] = tree | {"defaults": tree["defaults"] | VERSION_2_DEFAULTS}
    return migrated
