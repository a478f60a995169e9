"""Views, stages, crawl formats and exports are each kept in one of these."""

from collections.abc import Iterator
from typing import Generic, Protocol, TypeVar


class Named(Protocol):
    @property
    def name(self) -> str: ...


Item = TypeVar("Item", bound=Named)


class Registry(Generic[Item]):
    """Items by name, in an order."""

    def __init__(self, *items: Item) -> None:
        self._items = list(items)

    def add(self, item: Item, before: str | None = None) -> None:
        if item.name in self.names:
            raise ValueError(f"{item.name} is registered already")
        self._items.insert(self.names.index(before) if before else len(self._items), item)

    def get(self, name: str) -> Item | None:
        return next((item for item in self._items if item.name == name), None)

    @property
    def names(self) -> list[str]:
        return [item.name for item in self._items]

    def __iter__(self) -> Iterator[Item]:
        return iter(self._items)
