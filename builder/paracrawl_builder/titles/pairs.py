"""From entries to pairs: the cross product of each side's names, less what the options exclude."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import product

from paracrawl_builder.files.lines import listed_entries
from paracrawl_builder.files.source import Progress, Source
from paracrawl_builder.names import language_code
from paracrawl_builder.options.titles import Titles
from paracrawl_builder.tasks.tally import KEPT, Tally
from paracrawl_builder.titles.reader import read_entries

ENTRIES, PAIRS = ("source", "entries"), ("source", "pairs")  # ledgers
NO_TITLE, TOO_MANY = "a title is missing", "too many pairs"
MOST_PAIRS = 10_000_000  # of one entry
_DIGIT = re.compile("[0-9]")
_CJK = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
_SCRIPTS = {"Hans": _CJK, "Hant": _CJK, "Jpan": _CJK, "Kore": _CJK}


def title_pairs(
    source: Source,
    tags: tuple[str, str],
    options: Titles,
    max_damaged: float,
    tally: Tally,
    progress: Progress | None = None,
) -> Iterator[list[tuple[str, str]]]:
    """Some pairs at a time, in the file's order: each side's title first, then its redirects, then its text links."""
    kinds = ["entry"] + ["redirects"] * options.include_redirects + ["textlinks"] * options.include_textlinks
    excluded = [_categories(files) for files in (options.exclude_categories_l1, options.exclude_categories_l2)]
    required = [_categories(files) for files in (options.only_categories_l1, options.only_categories_l2)]
    by_category = any(each is not None for each in excluded + required)
    scripts = [_script(tag) for tag in tags]
    foreign: list[tuple[str, ...]] = (
        scripts[::-1] if options.check_unicode_range and scripts[0] != scripts[1] else [(), ()]
    )
    for line, *sides in read_entries(source, tags, {*kinds, *["categories"] * by_category}, progress):
        names = [list(dict.fromkeys(name for kind in kinds for name in side.get(kind, ()))) for side in sides]
        if not all(side.get("entry") for side in sides) or len(names[0]) * len(names[1]) > MOST_PAIRS:
            tally.damaged(
                ENTRIES, TOO_MANY if all(s.get("entry") for s in sides) else NO_TITLE, f"{source.label}, line {line:,}"
            )
            continue
        if by_category and (reason := _category_fault(sides, excluded, required)):
            tally.count(ENTRIES, reason)
            continue
        tally.count(ENTRIES, KEPT)
        names = _allowed(names, options, foreign, tally)
        step = 1 + 10_000 // max(len(names[1]), 1)
        for first in range(0, len(names[0]), step):
            pairs = list(product(names[0][first : first + step], names[1]))
            kept = [pair for pair in pairs if pair[0] != pair[1]] if options.no_equal else pairs
            tally.count(PAIRS, "equal sides", len(pairs) - len(kept))
            tally.count(PAIRS, KEPT, len(kept))
            yield kept
    tally.check_damage(ENTRIES, (NO_TITLE, TOO_MANY), max_damaged, source.location)


def _categories(files: tuple[str, ...]) -> set[str] | None:
    return {" ".join(name.split()) for name in listed_entries(files)} if files else None


def _category_fault(
    sides: list[dict[str, list[str]]], excluded: list[set[str] | None], required: list[set[str] | None]
) -> str | None:
    for side, bad, needed in zip(sides, excluded, required, strict=True):
        categories = {unicodedata.normalize("NFC", name) for name in side.get("categories", ())}
        if bad and bad & categories:
            return "in an excluded category"
        if needed is not None and not needed & categories:
            return "in no chosen category"
    return None


def _allowed(names: list[list[str]], options: Titles, foreign: list[tuple[str, ...]], tally: Tally) -> list[list[str]]:
    """These three rules judge one side, so they are applied before the product."""

    def apply(reason: str, kept: list[list[str]]) -> list[list[str]]:
        tally.count(PAIRS, reason, len(names[0]) * len(names[1]) - len(kept[0]) * len(kept[1]))
        return kept

    if options.no_colon:
        names = apply("a colon", [[name for name in side if ":" not in name] for side in names])
    if options.no_numbers:
        names = apply("a digit", [[name for name in side if not _DIGIT.search(name)] for side in names])
    if any(foreign):
        sides = zip(names, foreign, strict=True)
        kept = [[name for name in side if not any(_is_of(letter, script) for letter in name)] for side, script in sides]
        names = apply("a letter of the other script", kept)
    return names


def _script(tag: str) -> tuple[str, ...]:
    """How the Unicode names of the language's letters begin."""
    import langcodes

    language = langcodes.Language.get(language_code(tag) or "en").maximize()
    return _SCRIPTS.get(language.script or "") or (language.script_name().upper().partition(" ")[0],)


@cache
def _is_of(character: str, script: tuple[str, ...]) -> bool:
    return character.isalpha() and unicodedata.name(unicodedata.normalize("NFKC", character)[0], "").startswith(script)
