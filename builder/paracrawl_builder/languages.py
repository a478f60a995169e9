"""The one notion of a language: a three-letter code, then any script and region, as in `zho_Hant` or `por_BR`.

A *wanted* language comes from the user. A *tag* is how an input spells one.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from paracrawl_builder.errors import InputError

# langcodes would turn these into their neighbours.
_THEMSELVES = {"tl": "tgl", "tgl": "tgl", "sh": "hbs", "hbs": "hbs", "cnr": "cnr"}
_WINDOWS_TAGS = {"zh-chs": "zh-Hans", "zh-cht": "zh-Hant"}
_CHINESE = ("zho", "cmn", "yue", "wuu", "hak", "nan", "lzh")
# For any other language its usual script goes without saying.
_IN_SEVERAL_SCRIPTS = {
    *_CHINESE,
    *("srp", "hbs", "cnr", "uzb", "uzn", "aze", "kaz", "mon", "khk", "pan", "kas", "kur"),
    *("ace", "bjn", "knc", "min", "mni", "snd", "taq"),
}
_UNSPACED_SCRIPTS = {"Hans", "Hant", "Hani", "Jpan", "Hira", "Kana", "Thai", "Laoo", "Khmr", "Mymr", "Tibt"}
_SAME_SCRIPT = {"Hang": "Kore"}
_TAG = r"[a-z]{2,3}(?:_[a-z]{4})?(?:_(?:[a-z]{2}|\d{3}))?"
PAIR_IN_NAME = rf"({_TAG})-({_TAG})"  # to be matched in any case


class _Parts(NamedTuple):
    code: str
    script: str | None  # stated, or told by the region
    region: str | None


def _langcodes() -> Any:
    import langcodes  # here, so that `--help` does without it

    return langcodes


@lru_cache(maxsize=4096)
def language_code(tag: str) -> str | None:
    """From a tag such as `de`, `ger`, `deu_Latn` or `zh-tw`; None if it is no language."""
    tag = tag.strip().lower().replace("_", "-")
    first, langcodes = tag.partition("-")[0], _langcodes()
    try:
        parsed = langcodes.Language.get(_WINDOWS_TAGS.get(tag, tag), normalize=first not in _THEMSELVES)
        code = _THEMSELVES.get(first) or parsed.to_alpha3()
    except (ValueError, LookupError):
        return None
    script, region = _SAME_SCRIPT.get(parsed.script, parsed.script), parsed.territory
    if not re.fullmatch("[a-z]{3}", code) or code == "und":
        return None
    if (script or region) and not langcodes.Language.make(script=script, territory=region).is_valid():
        return None
    if script and code not in _IN_SEVERAL_SCRIPTS and script == _usual_script(code):
        script = None
    return "_".join(filter(None, (code, script, region)))


@lru_cache(maxsize=4096)
def language_named(text: str) -> str | None:
    """From a tag, or from an English name such as `german`."""
    text = text.strip().lower()
    if not re.fullmatch(r"[a-z]{4,}[a-z ()]*", text):
        return language_code(text)
    try:
        found = _langcodes().find(text, "en")
    except LookupError:
        return None
    names = (
        found.language_name(),
        found.display_name(),
        f"{found.script and found.script_name()} {found.language_name()}",
    )
    return language_code(str(found)) if text in map(str.lower, names) else None  # `find` also takes "english url"


def pairs_in_name(name: str) -> Iterator[tuple[str, str]]:
    """What a file's name may state, as `news.de-en.tsv` and `MaCoCu-sq-en.tmx` do."""
    for found in re.finditer(rf"(?i)(?<![^._-])(?={PAIR_IN_NAME}(?![^._-]))", name):
        source, target = language_code(found[1]), language_code(found[2]) or language_code(base_code(found[2]))
        if source and target:
            yield source, target


def base_code(language: str) -> str:
    return language.partition("_")[0]


def short_code(language: str) -> str:
    """Without script and region; of two letters where the language has such a code."""
    code = base_code(language)
    return "tl" if code == "tgl" else code if code in _THEMSELVES else _langcodes().Language.get(code).language or code


def short_tag(language: str) -> str:
    """As BCP 47 has it: `de`, `zh-Hant`."""
    return "-".join([short_code(language), *language.split("_")[1:]])


@lru_cache(maxsize=4096)
def macrolanguage(language: str) -> str:
    """Or the language's own code. Indonesian is not what anyone means by Malay."""
    code, macros = base_code(language), _langcodes().data_dicts.MACROLANGUAGES
    macro = None if code == "ind" else macros.get(short_code(code)) or macros.get(code)
    return language_code(macro or code) or code


@lru_cache(maxsize=4096)
def main_code(language: str) -> str:
    """The macrolanguage, for that one of its members which is meant by it: `ara` for `arb`, but not for `arz`."""
    code = base_code(language)
    is_meant = code == "nob" or short_code(code) in _langcodes().data_dicts.NORMALIZED_MACROLANGUAGES
    return macrolanguage(code) if is_meant and code not in _THEMSELVES else code


@lru_cache(maxsize=4096)
def _usual_script(code: str, region: str | None = None) -> str | None:
    likely = _langcodes().Language.make(short_code(main_code(code)), territory=region).maximize()
    return likely.script


@lru_cache(maxsize=4096)
def _parts(language: str) -> _Parts:
    code, *rest = language.split("_")
    script, region = (
        next((each for each in rest if (len(each) == 4) == is_script), None) for is_script in (True, False)
    )
    if region and not script and (code in _CHINESE or _usual_script(code, region) != _usual_script(code)):
        script = _usual_script(code, region)
    return _Parts(code, script, region)


def script_of(language: str) -> str | None:
    return _parts(language).script or _usual_script(base_code(language))


def has_usual_script(language: str) -> bool:
    return script_of(language) == _usual_script(base_code(language))


def is_unspaced(language: str) -> bool:
    """Whether it is written without spaces between words."""
    return script_of(language) in _UNSPACED_SCRIPTS


def _is_same_language(wanted: str, found: str) -> bool:
    return base_code(wanted) in (base_code(found), macrolanguage(found)) or main_code(wanted) == main_code(found)


@lru_cache(maxsize=4096)
def distance(wanted: str, found: str | None) -> int | None:
    """0 for the wanted language itself, more for what may stand for it, and None for anything else."""
    if found == wanted:
        return 0
    if not found or not _is_same_language(wanted, found):
        return None
    ours, theirs = _parts(wanted), _parts(found)
    takes_any_script = not ours.script and ours.code in _IN_SEVERAL_SCRIPTS
    if not takes_any_script and script_of(wanted) != script_of(found):
        return None
    if ours.region and theirs.region and ours.region != theirs.region:
        return None
    return 1 + 4 * (ours.region != theirs.region) + 2 * (ours.script != theirs.script) + (ours.code != theirs.code)


def side_of(found: str | None, languages: Iterable[str]) -> int | None:
    """Which of a pair's languages this one stands for. None also if it is as close to both."""
    distances = {side: each for side, wanted in enumerate(languages) if (each := distance(wanted, found)) is not None}
    closest = [side for side, each in distances.items() if each == min(distances.values())]
    return closest[0] if len(closest) == 1 else None


def variants_among(wanted: str, present: Iterable[str | None], other: str | None = None) -> list[str]:
    """Those that stand for the wanted language, and not for the pair's `other` one. The closest comes first.

    If there are none, then an input's only variant will do where either leaves its script unstated.
    """
    found = sorted({each for each in present if each and (not other or side_of(each, (wanted, other)) != 1)})
    if fitting := [each for each in found if distance(wanted, each) is not None]:
        return sorted(fitting, key=lambda each: distance(wanted, each) or 0)
    related = [each for each in found if _is_same_language(wanted, each)]
    is_unstated = len(related) == 1 and any(base_code(each) == each for each in (wanted, related[0]))
    return related if is_unstated else []


def refuse_mixing(wanted: str, variants: list[str], where: object) -> None:
    """Regions may be read together. Scripts, and the members of a macrolanguage, may not."""
    if len({(main_code(each), script_of(each)) for each in variants}) > 1:
        raise _ambiguous(wanted, variants, where)


def one_variant(wanted: str, present: Iterable[str | None], where: object, other: str | None = None) -> str | None:
    """For an input of which only one can be read, as with columns."""
    variants = variants_among(wanted, present, other)
    if len(variants) > 1 and variants[0] != wanted:
        refuse_mixing(wanted, variants, where)
        if distance(wanted, variants[0]) == distance(wanted, variants[1]):
            raise _ambiguous(wanted, variants, where)
    return variants[0] if variants else None


def _ambiguous(wanted: str, variants: list[str], where: object) -> InputError:
    names = (_unmistakable(each) if each == wanted else each for each in variants)
    described = " and ".join(f"{name} ({short_tag(name)}, in the script {script_of(name)})" for name in names)
    return InputError(f"{where} has several variants of {wanted}: {described}. Name the one that you want in the pair.")


def _unmistakable(language: str) -> str:
    """A name that stands for this language, and for none of its other variants."""
    members = [*_langcodes().data_dicts.NORMALIZED_MACROLANGUAGES, "nob"]
    code, *rest = language.split("_")
    stated = rest or [script_of(language) or ""] * (code in _IN_SEVERAL_SCRIPTS)
    return "_".join([next((each for each in members if main_code(each) == code), code), *stated])
