"""Whether the numbers of two sentences contradict each other, however each language writes them."""

import re

_THOUSANDS = re.compile(r"(?<=\d)[.,'’٬ \xa0\u202f](?=\d{3}(?!\d))|(?<=\d),(?=\d\d,\d{3})")  # also 1,00,000
_LAST_ZERO = re.compile(r"(?<=\d[.,]\d)0(?!\d)")  # 2.50 is 2.5
_NUMBER = re.compile(r"(?<!\d)\d{1,18}(?!\d|\s?[月월])")  # other languages write a month as a word
# With one of these words, one side has zeros that the other has not.
_SCALE = re.compile(
    r"(?i)[十百千万萬億亿兆만억천백조]|ล้าน|แสน|หมื่น|พัน|लाख|करोड़|हज़?ार|ألف|آلاف|مليون|مليار|\d\s?(?:k|m|bn)\b"
    r"|[mb]il+[ijlh]|\bmil\b|\bm(?:io|rd|ln|ld)\b|lakh|crore|thousand|tausend|tys|tis[ií]|тыс|тис|милли|мільй|млн|млрд"
)
_HOURS, _HALF_A_DAY = range(25), 12
_YEARS, _THAI_CALENDAR = range(1800, 2700), 543


def contradict(first: str, second: str) -> bool:
    """Each has a number that the other lacks. One that only one side has may be a word in the other."""
    has_scale = bool(_SCALE.search(first) or _SCALE.search(second))
    ours, theirs = _numbers(first, has_scale), _numbers(second, has_scale)
    return _lacks_any(ours, theirs) and _lacks_any(theirs, ours)


def _numbers(text: str, has_scale: bool) -> list[set[int]]:
    """For each number, its readings: `1.250` is one number or two."""
    plain = _LAST_ZERO.sub("", _THOUSANDS.sub("", text))
    parts, whole = _NUMBER.findall(text), _NUMBER.findall(plain)
    readings = [{int(number) for number in each} - {0} for each in (parts, whole)]
    if has_scale:
        digits = _NUMBER.findall(re.sub(r"(?<=\d)[.,](?=\d)", "", text))
        readings.append({int(str(int(number)).rstrip("0") or 0) for number in digits} - {0})
    return readings


def _lacks_any(ours: list[set[int]], theirs: list[set[int]]) -> bool:
    """In every reading."""
    known = {each for reading in theirs for number in reading for each in _equivalents(number)}
    return all(reading - known for reading in ours)


def _equivalents(number: int) -> set[int]:
    apart = _HALF_A_DAY if number in _HOURS else _THAI_CALENDAR if number in _YEARS else 0
    return {number - apart, number, number + apart}
