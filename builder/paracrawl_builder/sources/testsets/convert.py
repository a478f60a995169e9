"""`testset`: test documents as rows of the three published views. A context never reaches past its document's start."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress, product
from pathlib import Path
from typing import Any

from paracrawl_builder.core.text.running_context import Excerpts, preceding
from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.delimited import HEAD_LINES, Delimited
from paracrawl_builder.files.lines import text_lines
from paracrawl_builder.files.source import COMPRESSION_SUFFIX, Source
from paracrawl_builder.languages import language_code, language_named, short_code
from paracrawl_builder.names import SIDES, Pair
from paracrawl_builder.sources.bitext.columns import layout_of
from paracrawl_builder.sources.bitext.inputs import language_suffix
from paracrawl_builder.sources.testsets.formats import (
    TEXT_READERS,
    Text,
    contrastive_examples,
    format_of,
    whole_records,
)


@dataclass
class TestRows:
    columns: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    overlapping: dict[str, Excerpts] = field(default_factory=lambda: defaultdict(Excerpts))  # more columns
    untranslated: int = 0  # segments that have no reference


def read_testset(sources: list[Source], pair: Pair, window: int, documents: Path | None) -> TestRows:
    kinds = [format_of(source) for source in sources]
    if "json" in kinds:
        if set(kinds) != {"json"}:
            raise InputError("A contrastive set has more columns than other test sets: convert it on its own")
        return TestRows(_contrastive(sources, pair, window, documents))
    if documents:
        raise OptionError("--documents is for a contrastive set; other test sets hold their contexts")
    rows = TestRows()
    by_id: dict[tuple[str | None, str], dict[str | None, Text]] = defaultdict(dict)
    for source, kind in zip(sources, kinds, strict=True):
        texts = _tsv_texts(source, pair) if kind == "lines" else TEXT_READERS[kind](source)
        for text in texts:
            # The two sides of these formats come in two files.
            sides = by_id[None if kind in ("sgml", "marked") else source.location, text.id]
            language = _language(text, source, pair)
            if kind == "sgml" and text.is_source and language in sides:
                raise InputError(f"{source.location}: the document {text.id} occurs twice")
            # Of several references, the first is taken unless a later one has more of the segments.
            sides[language] = max(sides.get(language, text), text, key=lambda each: each.filled)
    present = list({language: None for sides in by_id.values() for language in sides})
    languages = [present[number] for number in pair.sides_among(present, sources[0].location) or ()]
    for sides in by_id.values():
        both = [sides[language] for language in languages if language in sides]
        if len(both) < len(SIDES):
            rows.untranslated += sum(len(text.segments) for text in both)
        else:
            _add_document(rows, both, pair, window)
    if not rows.columns["source"]:
        found = ", ".join(sorted(map(str, present))) or "none"
        raise InputError(
            f"No document is there in both languages of {pair} (found: {found}). SGML and <d> files come in twos."
        )
    return rows


def _add_document(rows: TestRows, both: list[Text], pair: Pair, window: int) -> None:
    numbers = both[0].segments.keys()
    for odd in sorted(numbers ^ both[1].segments.keys()):
        raise InputError(f"Segment {odd} of the document {both[0].id} is there in only one language")
    is_translated = [all(text.segments[number] for text in both) for number in numbers]
    rows.untranslated += is_translated.count(False)
    for side, text, language in zip(SIDES, both, pair.languages, strict=True):
        sentences = [text.segments[number] for number in numbers]
        contexts = preceding(sentences, [number in text.paragraph_starts for number in numbers], window, language)
        rows.columns[side] += compress(sentences, is_translated)
        rows.overlapping[f"{side}_context"].extend(contexts, is_translated)


def _language(text: Text, source: Source, pair: Pair) -> str | None:
    """WMT's source sets say `any`, and then the file's name tells, as in newstest2014-deen-src.en.sgm."""
    if text.language and text.language.lower() != "any":
        return language_named(text.language)
    other = re.search(r"[._-]([a-z]{2})(\.(txt|sgml?|xml))?" + COMPRESSION_SUFFIX + "$", source.label)
    named = language_suffix(source.label, pair)[1] or (language_code(other[1]) if other else None)
    if not named and text.language is None and not text.is_source:
        raise InputError(f"{source.location} does not say its language: end its name with it, as in dev.{pair.target}")
    return named or pair.languages[not text.is_source]


def _tsv_texts(source: Source, pair: Pair) -> Iterator[Text]:
    """Document id, source, target. A header may name the languages' columns; the id is then the first other one."""
    if not (table := Delimited.of(source)):
        raise InputError(
            f"{source.location} is no table of document id, source and target: no tab, comma or semicolon separates "
            "columns in it. Nor is it XML, SGML or a file of <d> documents."
        )
    records = whole_records(table)
    skipped, (columns, _), _ = layout_of(records[:HEAD_LINES], "2,3", pair, source.location)
    width = len(SIDES) + 1
    if skipped:
        _, (columns, _), width = layout_of(records[:HEAD_LINES], None, pair, source.location)
    id_column = min({0, 1, 2} - set(columns))
    texts: list[Text] = []
    last = None
    for record in records[skipped:]:
        number, fields = record.line + 1, [each.strip() for each in record.fields]
        is_title = not texts and sum(map(bool, fields)) == 1
        if is_title:
            continue
        is_whole = len(fields) > max(*columns, id_column) and all(fields[column] for column in columns)
        if not is_whole or record.width > width:
            raise InputError(
                f"{source.location}, line {number:,}: expected a document id and two sentences, in three columns"
            )
        # A document is a run of lines, so that rows keep the file's order.
        if (name := unicodedata.normalize("NFC", fields[id_column])) != last:
            texts += [Text(f"{name} (line {number})", language) for language in pair.languages]
        last = name
        for text, column in zip(texts[-2:], columns, strict=True):
            text.add(source, None, fields[column], starts_paragraph=False)
    return iter(texts)


def _contrastive(sources: list[Source], pair: Pair, window: int, documents: Path | None) -> dict[str, list[Any]]:
    """The set holds no contexts. They come from the documents, or else from its own directly preceding segments."""
    examples = [example for source in sources for example in contrastive_examples(source)]
    columns: dict[str, list[Any]] = {
        "target_variants": [[" ".join(error["contrastive"].split()) for error in each["errors"]] for each in examples],
        "document_id": [str(each.get("document id", "")) for each in examples],
        "segment_id": [_whole_number(each.get("segment id")) for each in examples],
        "antecedent_distance": [_whole_number(each.get("ante distance")) for each in examples],
        "pronoun": [_pronoun(each) for each in examples],
    }
    places = list(zip(columns["document_id"], columns["segment_id"], strict=True))
    for side, language, key in zip(SIDES, pair.languages, ("src segment", "ref segment"), strict=True):
        columns[side] = [" ".join(each[key].split()) for each in examples]
        known: dict[str, dict[int, str]] = defaultdict(dict)
        for (name, number), sentence in zip(places, columns[side], strict=True):
            if documents and name not in known:
                known[name] = dict(enumerate(_document(documents, name, language), 1))
            elif not documents and name and number is not None:
                known[name][number] = sentence
        columns[f"{side}_context"] = [_context(known[name], number or 0, window, language) for name, number in places]
    return columns


def _pronoun(example: dict[str, Any]) -> str | None:
    """Such as `it:er`."""
    both = [str(example[key]).lower() for key in ("src pronoun", "ref pronoun") if example.get(key)]
    return ":".join(both) or None


def _whole_number(value: Any) -> int | None:
    return int(float(value)) if re.fullmatch(r"-?\d{1,9}(\.0)?", str(value)) else None


def _context(segments: dict[int, str], number: int, window: int, language: str) -> str:
    first = number
    while first - 1 in segments and number - first < window:
        first -= 1
    sentences = [*(segments[each] for each in range(first, number)), ""]
    (context,) = preceding(sentences, [False] * len(sentences), window, language)[-1:]
    return context


def _document(folder: Path, name: str, language: str) -> Iterator[str]:
    """One segment a line, in a file named by the document id and the language. ContraPro has a folder for each year."""
    year, stems = name.partition("_")[0], (name, name.rpartition(".")[0] or name)
    for place, stem, code in product(("", year, f"documents/{year}"), stems, (short_code(language), language)):
        path = Path(place, f"{stem}.{code}")
        # The id comes from the data, and must not lead out of the folder.
        if not path.is_absolute() and ".." not in path.parts and (folder / path).is_file():
            return text_lines(Source.at(folder / path))
    raise InputError(f"{folder} has no {name}.{short_code(language)}, the document of a contrastive example")
