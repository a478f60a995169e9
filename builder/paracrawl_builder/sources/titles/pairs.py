"""From entries to pairs: the cross product of each side's names, less what the options exclude."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product

from paracrawl_builder.core.options import AnyOptions, Options, list_files, switch
from paracrawl_builder.engine import KEPT, Tally
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.files.lines import listed_entries
from paracrawl_builder.files.source import Progress, Source
from paracrawl_builder.languages import language_code, script_of
from paracrawl_builder.sources.titles.reader import read_entries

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
_AT_ONCE = 10_000  # pairs
_DIGIT = re.compile("[0-9]")
_CJK = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL")
_SCRIPTS = {"Hans": _CJK, "Hant": _CJK, "Jpan": _CJK, "Kore": _CJK}


def title_pairs(
    source: Source, tags: tuple[str, str], options: Options, tally: Tally, progress: Progress | None = None
) -> Iterator[list[tuple[str, str]]]:
    """Some pairs at a time, in the file's order: each side's title first, then its redirects, then its text links."""
    included = {"entry": True, "redirects": options[REDIRECTS], "textlinks": options[TEXT_LINKS]}
    kinds = [kind for kind, is_included in included.items() if is_included]
    excluded, required = ([categories_in(options[each]) for each in both] for both in (EXCLUDED, REQUIRED))
    by_category = any(each is not None for each in excluded + required)
    rules = _name_rules(tags, options)
    for line, *sides in read_entries(source, tags, {*kinds, "categories"} if by_category else set(kinds), progress):
        names = [list(dict.fromkeys(name for kind in kinds for name in side.get(kind, ()))) for side in sides]
        has_titles = all(side.get("entry") for side in sides)
        if not has_titles or len(names[0]) * len(names[1]) > MOST_PAIRS:
            tally.damaged(ENTRIES, TOO_MANY if has_titles else NO_TITLE, f"{source.label}, line {line:,}")
            continue
        if by_category and (reason := _category_fault(sides, excluded, required)):
            tally.count(ENTRIES, reason)
            continue
        tally.count(ENTRIES, KEPT)
        for reason, is_faulty in rules.items():
            before = len(names[0]) * len(names[1])
            names = [[name for name in names[side] if not is_faulty(name, side)] for side in (0, 1)]
            tally.count(PAIRS, reason, before - len(names[0]) * len(names[1]))
        step = 1 + _AT_ONCE // max(len(names[1]), 1)
        for first in range(0, len(names[0]), step):
            pairs = list(product(names[0][first : first + step], names[1]))
            kept = [pair for pair in pairs if pair[0] != pair[1]] if options[NO_EQUAL] else pairs
            tally.count(PAIRS, "equal sides", len(pairs) - len(kept))
            tally.count(PAIRS, KEPT, len(kept))
            yield kept
    tally.check_damage(ENTRIES, (NO_TITLE, TOO_MANY), options[MAX_DAMAGED], source.location)


def categories_in(files: tuple[str, ...]) -> set[str] | None:
    return set(listed_entries(map(Source.at, files))) if files else None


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
