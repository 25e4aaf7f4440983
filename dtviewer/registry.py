"""An ordered collection of declarations with unique ids."""

from collections.abc import Iterable, Iterator
from typing import Generic, Protocol, TypeVar


class _Identified(Protocol):
    @property
    def id(self) -> str: ...


EntryT = TypeVar("EntryT", bound=_Identified)


class Registry(Generic[EntryT]):
    """Entries by their `id`. Iteration yields the entries in order of registration."""

    def __init__(self, entries: Iterable[EntryT] = ()) -> None:
        self._entries: dict[str, EntryT] = {}
        for entry in entries:
            self.register(entry)

    def register(self, entry: EntryT) -> None:
        """Append `entry`. Raises `ValueError` if its id is already registered."""
        if entry.id in self._entries:
            raise ValueError(f"id={entry.id!r} is already registered")
        self._entries[entry.id] = entry

    def unregister(self, entry_id: str) -> None:
        """Remove the entry with `entry_id`."""
        del self._entries[entry_id]

    def __getitem__(self, entry_id: str) -> EntryT:
        return self._entries[entry_id]

    def __iter__(self) -> Iterator[EntryT]:
        return iter(self._entries.values())
