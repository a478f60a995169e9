"""The one counter of what was kept and why the rest was not."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from paracrawl_builder.core.options import Option, share
from paracrawl_builder.errors import InputError

KEPT = "kept"
MAX_PLACES = 100
# In a small file one bad record is a large share, and still no reason to stop.
ALWAYS_TOLERATED = 10

MAX_DAMAGED = Option("max_damaged", share, 0.05, "stop if more of a file's records are damaged", "SHARE", keyed=False)

Ledger = tuple[str, ...]


class Tally:
    """Counts records by ledger, such as ("units",) or ("side", "eng"), and by outcome.

    Every record of a ledger is counted once, as KEPT or under the reason for its loss, so read = kept + dropped.
    """

    def __init__(self) -> None:
        self.ledgers: defaultdict[Ledger, Counter[str]] = defaultdict(Counter)
        self.places: list[str] = []  # where the first damaged records are

    def count(self, ledger: Ledger, outcome: str, number: int = 1) -> None:
        if number:
            self.ledgers[ledger][outcome] += int(number)

    def count_each(self, ledger: Ledger, outcomes: Sequence[str], numbers: np.ndarray) -> None:
        """`numbers` says of each record which of the outcomes it had."""
        for outcome, count in zip(outcomes, np.bincount(numbers).tolist(), strict=False):
            self.count(ledger, outcome, count)

    def damaged(self, ledger: Ledger, reason: str, place: str) -> None:
        self.count(ledger, reason)
        if len(self.places) < MAX_PLACES:
            self.places.append(f"{place}: {reason}")

    def __getitem__(self, ledger: Ledger) -> Counter[str]:
        return self.ledgers.get(ledger, Counter())

    def add(self, other: "Tally") -> None:
        for ledger, counts in other.ledgers.items():
            self.ledgers[ledger].update(counts)
        self.places += other.places[: MAX_PLACES - len(self.places)]

    @classmethod
    def sum(cls, tallies: Iterable["Tally"]) -> "Tally":
        total = cls()
        for tally in tallies:
            total.add(tally)
        return total

    def renamed(self, rename: Callable[[Ledger], Ledger | None]) -> "Tally":
        """Ledgers that get the same name are added up, and those that get None are left out."""
        tally = Tally()
        tally.places = self.places
        for ledger, counts in self.ledgers.items():
            if new := rename(ledger):
                tally.ledgers[new].update(counts)
        return tally

    def check_damage(self, ledger: Ledger, reasons: Iterable[str], most: float, file: str) -> None:
        """Stops the run if more than the share `most` of a file's records were lost for these reasons."""
        read, lost = self[ledger].total(), sum(self[ledger][reason] for reason in reasons)
        if lost > most * read and (lost > ALWAYS_TOLERATED or lost == read or not most):
            raise InputError(
                f"{file}: {lost:,} of {read:,} records are damaged, more than {most:.0%}"
                + "".join(f"\n  {place}" for place in self.places[:3])
                + "\nReplace the file, or raise --max-damaged to go on without those records."
            )

    def to_json(self) -> dict[str, Any]:
        ledgers = [{"of": list(ledger), "counts": dict(counts)} for ledger, counts in sorted(self.ledgers.items())]
        return {"ledgers": ledgers, "damage": self.places}

    @classmethod
    def from_json(cls, value: dict[str, Any]) -> "Tally":
        tally = cls()
        tally.ledgers.update((tuple(each["of"]), Counter(each["counts"])) for each in value["ledgers"])
        tally.places = list(value["damage"])
        return tally
