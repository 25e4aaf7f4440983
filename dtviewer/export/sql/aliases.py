"""Names for the added columns that the engine accepts and that collide with no other column."""

from collections.abc import Iterable, Sequence
from itertools import count

from dtviewer.export.sql.dialects.base import SqlDialect


def choose_aliases(names: Sequence[str], source_names: Iterable[str], dialect: SqlDialect) -> list[str]:
    """Return an alias for each of `names`: the name itself, unless it is invalid or taken."""
    source_keys = {name.casefold() for name in source_names}
    alias_keys: set[str] = set()

    def claim_alias(alias: str) -> bool:
        """Reserve `alias`, and return whether it was free."""
        key = alias if dialect.has_case_sensitive_aliases else alias.casefold()
        if alias.casefold() in source_keys or key in alias_keys:
            return False
        alias_keys.add(key)
        return True

    # Valid names are claimed first, so that a generated alias never takes another class's name.
    is_kept = [_make_valid(name, "", dialect) == name and claim_alias(name) for name in names]
    aliases = []
    for name, keeps_name in zip(names, is_kept, strict=True):
        if keeps_name:
            aliases.append(name)
            continue
        candidates = (_make_valid(name, suffix, dialect) for suffix in _generate_suffixes(name, source_keys))
        aliases.append(next(filter(claim_alias, candidates)))
    return aliases


def _generate_suffixes(name: str, source_keys: set[str]) -> Iterable[str]:
    """Yield the suffixes to try for `name`. A source column's name gets " (new)", as in a file of predictions."""
    yield ""
    if name.casefold() in source_keys:
        yield " (new)"
        yield " (new) (new)"
    for number in count(2):
        yield f"_{number}"


def _make_valid(name: str, suffix: str, dialect: SqlDialect) -> str:
    """Return `name` and `suffix` as one alias that `dialect` accepts, shortening `name` if necessary."""
    if dialect.max_alias_bytes is not None:
        available_bytes = dialect.max_alias_bytes - len(suffix)
        name = name.encode()[:available_bytes].decode(errors="ignore")
    alias = name + suffix
    if dialect.forbidden_alias_characters:
        alias = dialect.forbidden_alias_characters.sub("_", alias)
    return alias
