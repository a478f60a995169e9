"""When rows that a dataset has may stay, and when others may take their place."""

import math
from dataclasses import replace

from paracrawl_builder.core.options import Options, switch
from paracrawl_builder.dataset.entry import Entry, Origin
from paracrawl_builder.dataset.folder import OutFolder
from paracrawl_builder.dataset.plan import Plan
from paracrawl_builder.engine import Tally
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.errors import DamagedFile, OptionError, logger
from paracrawl_builder.rows.rows import ROWS
from paracrawl_builder.sources.bitext.reading import INPUT
from paracrawl_builder.sources.raw import FIRST_UNITS
from paracrawl_builder.sources.titles.pairs import PAIRS
from paracrawl_builder.sources.tmx.units import UNITS
from paracrawl_builder.store.pair.benchmark import ALIGNMENTS, PAGE_PAIRS
from paracrawl_builder.store.scan import CRAWL_LINES

OVERWRITE = switch("overwrite", "replace a config that was made from other inputs, or from more of them")
# These say how much was read, which is all that format 1 knows of its inputs.
_LEDGERS_OF_INPUTS = (UNITS[0], CRAWL_LINES, INPUT, PAGE_PAIRS[0], ALIGNMENTS[0])


def current_entry(out: OutFolder, plan: Plan, checked: bool = True) -> Entry | None:
    """The entry that has these rows already, with the command and the licence as they are now."""
    for entry in out.entries():
        if entry.config == str(plan.config) and entry.origin.key == plan.origin.key:
            now, then = (Options(origin.options)[MAX_DAMAGED] for origin in (plan.origin, entry.origin))
            if now < then and entry.tally.places:
                return None
            try:
                if checked:
                    out.check(entry)
            except DamagedFile as error:
                logger.info(f"{entry.config} is written again, because of {error.path}: {error.cause}.")
                return None
            return replace(entry, origin=plan.origin)
    return None


def check_replacement(out: OutFolder, plan: Plan, tally: Tally | None = None) -> list[Entry]:
    """The entries that the plan would replace. Call it before the work, and again with the counts."""
    new, splits = plan.origin, plan.view.splits(plan.options)
    replaced = [entry for entry in out.entries() if entry.is_replaced_by(str(plan.config), new.kind, splits)]
    for old in () if plan.options[OVERWRITE] else replaced:
        if old.origin.kind != new.kind or not _has_all_inputs(new, old, tally):
            raise OptionError(
                f"{out.path} has {described(old)}. This run has other inputs, or only a part of them. "
                "Add --overwrite to replace it, or write to another folder."
            )
    return replaced


def described(entry: Entry) -> str:
    rows = ", ".join(f"{count:,} rows in {split}" for split, count in entry.rows.items())
    return f"{entry.config} ({rows}), made by `{entry.origin.command}`"


def _has_all_inputs(new: Origin, old: Entry, tally: Tally | None) -> bool:
    if old.origin.inputs is None:
        ledgers = [each for each in old.tally.ledgers if each[0] in _LEDGERS_OF_INPUTS and each != PAIRS]
        ledgers = ledgers or [each for each in old.tally.ledgers if each[0] == ROWS]
        return tally is None or all(tally[each].total() == old.tally[each].total() for each in ledgers)
    new_units, old_units = (Options(origin.options)[FIRST_UNITS] or math.inf for origin in (new, old.origin))
    return new_units >= old_units and set(new.inputs or ()) >= set(old.origin.inputs)
