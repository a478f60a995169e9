"""From entries to pairs: the cross product of each side's names, less what the options exclude."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.core.arrays import numbers_of
from paracrawl_builder.core.groups import Groups, equal_pairs
from paracrawl_builder.core.options import AnyOptions, Options, list_files, switch
from paracrawl_builder.engine import KEPT, Tally
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.files.lines import listed_entries
from paracrawl_builder.files.source import Progress, Source
from paracrawl_builder.languages import language_code, script_of
from paracrawl_builder.sources.titles.entries import CATEGORY, REDIRECT, TEXT_LINK, TITLE, Names, read_entries

REDIRECTS = switch("include_redirects", "pair each side's redirects too")
TEXT_LINKS = switch("include_textlinks", "pair each side's text links too")
EXCLUDED = [list_files(f"exclude_categories_l{n}", f"skip entries in these L{n} categories") for n in (1, 2)]
REQUIRED = [list_files(f"only_categories_l{n}", f"keep only entries in these L{n} categories") for n in (1, 2)]
NO_EQUAL = switch("no_equal", "skip pairs whose sides are equal")
NO_COLON = switch("no_colon", "skip pairs with a colon")
NO_NUMBERS = switch("no_numbers", "skip pairs with a digit")
OWN_SCRIPT = switch("check_unicode_range", "skip pairs with a letter of the other side's script")
TITLE_OPTIONS: AnyOptions = (REDIRECTS, TEXT_LINKS, *EXCLUDED, *REQUIRED, NO_EQUAL, NO_COLON, NO_NUMBERS, OWN_SCRIPT)

ENTRIES, PAIRS = ("source", "entries"), ("source", "pairs")  # ledgers
NO_TITLE, TOO_MANY = "a title is missing", "too many pairs"
MOST_PAIRS = 10_000_000  # of one entry
_AT_ONCE = 50_000  # pairs
_DIGIT = re.compile("[0-9]")
_CJK = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
_SCRIPTS = {"Hans": _CJK, "Hant": _CJK, "Jpan": _CJK, "Kore": _CJK}


def title_pairs(
    source: Source, tags: tuple[str, str], options: Options, tally: Tally, progress: Progress | None = None
) -> Iterator[tuple[pa.Array, pa.Array]]:
    """Some pairs at a time, in the file's order: each side's title first, then its redirects, then its text links."""
    excluded, required = ([categories_in(options[each]) for each in both] for both in (EXCLUDED, REQUIRED))
    by_category = any(each is not None for each in excluded + required)
    is_read = {TITLE: True, REDIRECT: options[REDIRECTS], TEXT_LINK: options[TEXT_LINKS], CATEGORY: by_category}
    rules = _name_rules(tags, options)
    for lines, texts in read_entries(source, tags, [kind for kind in is_read if is_read[kind]], progress):
        names, count = _distinct(texts.where(texts.kind != CATEGORY)), len(lines)
        has_titles = np.min(names.where(names.kind == TITLE).counts(count), axis=0) > 0
        is_kept = has_titles & (names.counts(count).prod(axis=0) <= MOST_PAIRS)
        for entry in np.flatnonzero(~is_kept):
            tally.damaged(
                ENTRIES, TOO_MANY if has_titles[entry] else NO_TITLE, f"{source.label}, line {lines[entry]:,}"
            )
        for reason, is_lost in _category_faults(texts.where(texts.kind == CATEGORY), count, excluded, required):
            tally.count(ENTRIES, reason, (is_kept & is_lost).sum())
            is_kept &= ~is_lost
        tally.count(ENTRIES, KEPT, is_kept.sum())
        names = names.where(is_kept[names.entry])
        for reason, is_faulty in rules.items():
            before = names.counts(count).prod(axis=0).sum()
            names = names.where(~np.array(list(map(is_faulty, names.text.to_pylist(), names.side.tolist())), bool))
            tally.count(PAIRS, reason, before - names.counts(count).prod(axis=0).sum())
        yield from _products(names, options[NO_EQUAL], tally)
    tally.check_damage(ENTRIES, (NO_TITLE, TOO_MANY), options[MAX_DAMAGED], source.location)


def _distinct(names: Names) -> Names:
    """By entry, side and kind. A name that a side has twice keeps its first place."""
    names = names.take(Groups(names.entry, names.side, names.kind).order)
    return names.where(Groups(names.entry, names.side, numbers_of(names.text.dictionary_encode().indices)).ranks == 0)


def _products(names: Names, skips_equal: bool, tally: Tally) -> Iterator[tuple[pa.Array, pa.Array]]:
    first, second = (names.where(names.side == side) for side in (0, 1))
    for own, other in equal_pairs(first.entry, second.entry, _AT_ONCE):
        sides = first.text.take(own), second.text.take(other)
        if skips_equal:
            differ = pc.not_equal(*sides)
            sides = sides[0].filter(differ), sides[1].filter(differ)
        tally.count(PAIRS, "equal sides", len(own) - len(sides[0]))
        tally.count(PAIRS, KEPT, len(sides[0]))
        yield sides


def categories_in(files: tuple[str, ...]) -> set[str] | None:
    return set(listed_entries(map(Source.at, files))) if files else None


def _category_faults(
    categories: Names, count: int, excluded: list[set[str] | None], required: list[set[str] | None]
) -> Iterator[tuple[str, np.ndarray]]:
    """Each reason, with the entries that it applies to."""
    spellings = [unicodedata.normalize("NFC", text) for text in categories.text.to_pylist()]

    def have_any(side: int, listed: set[str]) -> np.ndarray:
        return categories.where(np.array([each in listed for each in spellings], bool)).counts(count)[side] > 0

    for side, (bad, needed) in enumerate(zip(excluded, required, strict=True)):
        if bad:
            yield "in an excluded category", have_any(side, bad)
        if needed is not None:
            yield "in no chosen category", ~have_any(side, needed)


def _name_rules(tags: tuple[str, str], options: Options) -> dict[str, Callable[[str, int], bool]]:
    """By their reasons. These judge a name of one side, so they are applied before the product."""
    rules: dict[str, Callable[[str, int], bool]] = {}
    if options[NO_COLON]:
        rules["a colon"] = lambda name, side: ":" in name
    if options[NO_NUMBERS]:
        rules["a digit"] = lambda name, side: bool(_DIGIT.search(name))
    scripts = [_script(tag) for tag in tags]
    if options[OWN_SCRIPT] and scripts[0] != scripts[1]:
        rules["a letter of the other script"] = lambda name, side: any(_is_of(each, scripts[1 - side]) for each in name)
    return rules


def _script(tag: str) -> tuple[str, ...]:
    """How the Unicode names of the language's letters begin."""
    import langcodes

    language = langcodes.Language.make(script=script_of(language_code(tag) or "eng"))
    return _SCRIPTS.get(language.script or "") or (language.script_name().upper().partition(" ")[0],)


@cache
def _is_of(character: str, script: tuple[str, ...]) -> bool:
    return character.isalpha() and unicodedata.name(unicodedata.normalize("NFKC", character)[0], "").startswith(script)
