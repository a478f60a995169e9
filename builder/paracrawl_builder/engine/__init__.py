"""Steps, who runs them, and what they share: a budget, a tally and a shuffle."""

from paracrawl_builder.engine.runner import Runner
from paracrawl_builder.engine.shuffle import ALL_KEYS, KeyRange, Runs, key_ranges
from paracrawl_builder.engine.step import Done, Job, Step
from paracrawl_builder.engine.tally import KEPT, Tally

__all__ = ["ALL_KEYS", "KEPT", "Done", "Job", "KeyRange", "Runner", "Runs", "Step", "Tally", "key_ranges"]
