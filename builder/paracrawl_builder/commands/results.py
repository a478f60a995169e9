"""What the commands that write a dataset return."""

from dataclasses import dataclass, field
from pathlib import Path

from paracrawl_builder.dataset.entry import Entry
from paracrawl_builder.dataset.folder import PAGE
from paracrawl_builder.dataset.summary import rows_lost, summary


@dataclass(frozen=True)
class BuiltConfig:
    rows: dict[str, int]  # by split
    dropped: dict[str, int]  # rows, by reason
    files: list[Path]
    summary: str = field(repr=False)  # with the other losses too, as the command prints it


@dataclass(frozen=True)
class Built:
    out: Path
    configs: dict[str, BuiltConfig]  # by name; without those that have no rows
    plan: list[str] = field(default_factory=list)  # of a dry run, which has no configs

    @classmethod
    def of(cls, entries: list[Entry], out: Path) -> "Built":
        configs = {}
        for entry in entries:
            files, text = [out / name for name in entry.files], summary(entry.config, entry.tally, entry.rows)
            configs[entry.config] = BuiltConfig(entry.rows, rows_lost(entry.tally), files, text)
        return cls(out, configs)

    @property
    def report(self) -> Path:
        return self.out / PAGE

    @property
    def rows(self) -> int:
        """Of all configs and splits."""
        return sum(sum(config.rows.values()) for config in self.configs.values())

    def __str__(self) -> str:
        return "\n".join(self.plan or [*(config.summary for config in self.configs.values()), f"Report: {self.report}"])
