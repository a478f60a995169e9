"""`testset`: test documents as rows of the three published views. A context never reaches past its document's start."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from paracrawl_builder.bitext.columns import header_columns, is_all_quoted, unquoted
from paracrawl_builder.bitext.inputs import stem_and_suffix, without_txt
from paracrawl_builder.bitext.running_context import preceding
from paracrawl_builder.errors import InputError
from paracrawl_builder.files.lines import text_lines
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import Pair, language_code, short_code
from paracrawl_builder.testsets.formats import READERS, Text, contrastive_examples, format_of


@dataclass
class TestRows:
    """Columns of both sides, by side."""

    sentences: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))
    contexts: tuple[list[str], list[str]] = field(default_factory=lambda: ([], []))
    extras: dict[str, list[Any]] = field(default_factory=dict)
    untranslated: int = 0  # segments of documents that have no reference


def read_testset(sources: list[Source], pair: Pair, window: int, documents: Path | None) -> TestRows:
    kinds = [format_of(source) for source in sources]
    if "json" in kinds:
        if set(kinds) != {"json"}:
            raise InputError("A contrastive set has more columns than other test sets: convert it on its own")
        return _contrastive(sources, pair, window, documents)
    rows = TestRows()
    by_id: dict[tuple[str | None, str], dict[str | None, Text]] = defaultdict(dict)
    for source, kind in zip(sources, kinds, strict=True):
        texts = _tsv_texts(source, pair) if kind == "lines" else READERS[kind](source)
        for text in texts:
            # The two sides of these formats come in two files.
            sides = by_id[None if kind in ("sgml", "marked") else source.location, text.id]
            if kind == "sgml" and text.is_source and _language(text, source, pair) in sides:
                raise InputError(f"{source.location}: the document {text.id} occurs twice")
            sides.setdefault(_language(text, source, pair), text)
    for sides in by_id.values():
        both = [sides[language] for language in pair.languages if language in sides]
        if len(both) < 2:
            rows.untranslated += sum(len(text.segments) for text in both)
        elif both[0].segments.keys() != both[1].segments.keys():
            odd = sorted(both[0].segments.keys() ^ both[1].segments.keys())[0]
            raise InputError(f"Segment {odd} of the document {both[0].id} is there in only one language")
        else:
            for side, text in enumerate(both):
                sentences = [text.segments[number] for number in both[0].segments]
                rows.sentences[side].extend(sentences)
                rows.contexts[side].extend(
                    preceding(sentences, [n in text.paragraph_starts for n in both[0].segments], window)
                )
    if not rows.sentences[0]:
        present = ", ".join(sorted({str(language) for sides in by_id.values() for language in sides})) or "none"
        raise InputError(
            f"No document is there in both languages of {pair} (found: {present}). SGML and <d> files come in twos."
        )
    return rows


def _language(text: Text, source: Source, pair: Pair) -> str | None:
    """WMT's source sets say `any`, and then the file's name tells, as in newstest2014-deen-src.en.sgm."""
    if text.language and text.language.lower() != "any":
        return language_code(text.language)
    stem, suffix = stem_and_suffix(source.label)
    suffix = suffix if language_code(suffix) in pair.languages else without_txt(stem)[1]
    named = language_code(suffix) if len(suffix) == 2 or language_code(suffix) in pair.languages else None
    if not named and text.language is None and not text.is_source:
        raise InputError(f"{source.location} does not say its language: end its name with it, as in dev.{pair.target}")
    return named or pair.languages[not text.is_source]


def _tsv_texts(source: Source, pair: Pair) -> Iterator[Text]:
    """Document id, source, target. A header may name the languages' columns; the id is then the first other one."""
    lines = [line.split("\t") for line in text_lines(source)]
    skipped, columns = header_columns(lines[:10], "2,3", pair, source.location)
    if skipped:
        columns = header_columns(lines[:10], None, pair, source.location)[1]
    id_column = min({0, 1, 2} - set(columns))
    texts: list[Text] = []
    all_quoted, last = is_all_quoted(lines[:10]), None
    for number, line in enumerate(lines[skipped:], skipped + 1):
        fields = [each.strip() for each in unquoted(pa.array(line, pa.string()), all_quoted).to_pylist()]
        is_title = not texts and sum(map(bool, fields)) == 1
        if is_title or not any(fields):
            continue
        if (
            len(fields) <= max(*columns, id_column)
            or not all(fields[n] for n in columns)
            or (not skipped and any(fields[3:]))
        ):
            raise InputError(
                f"{source.location}, line {number:,}: expected a document id and two sentences, with tabs between"
            )
        # A document is a run of lines, so that rows keep the file's order.
        if (name := unicodedata.normalize("NFC", fields[id_column])) != last:
            texts += [Text(f"{name} (line {number})", language) for language in pair.languages]
        last = name
        for text, column in zip(texts[-2:], columns, strict=True):
            text.add(source, None, fields[column], starts_paragraph=False)
    return iter(texts)


def _contrastive(sources: list[Source], pair: Pair, window: int, documents: Path | None) -> TestRows:
    """The set holds no contexts. They come from the documents, or else from its own directly preceding segments."""
    examples = [example for source in sources for example in contrastive_examples(source)]
    rows = TestRows(
        extras={
            f"{pair.target}_variants": [
                [" ".join(e["contrastive"].split()) for e in each["errors"]] for each in examples
            ]
        }
    )
    rows.extras["document_id"] = [str(each.get("document id", "")) for each in examples]
    for name, key in (("segment_id", "segment id"), ("antecedent_distance", "ante distance")):
        rows.extras[name] = [
            int(float(each[key])) if re.fullmatch(r"-?\d{1,9}(\.0)?", str(each.get(key))) else None for each in examples
        ]
    places = list(zip(rows.extras["document_id"], rows.extras["segment_id"], strict=True))
    for side, key in enumerate(("src segment", "ref segment")):
        rows.sentences[side].extend(" ".join(each[key].split()) for each in examples)
        known: dict[str, dict[int, str]] = defaultdict(dict)
        for (name, number), sentence in zip(places, rows.sentences[side], strict=True):
            if documents and name not in known:
                known[name] = dict(enumerate(_document(documents, name, pair.languages[side]), 1))
            elif not documents and name and number is not None:
                known[name][number] = sentence
        for name, number in places:
            first = number = number or 0
            while first - 1 in known[name] and number - first < window:
                first -= 1
            before = [known[name][each] for each in range(first, number)]
            rows.contexts[side].append(preceding([*before, ""], [False] * (len(before) + 1), window)[-1])
    return rows


def _document(folder: Path, name: str, language: str) -> Iterator[str]:
    """One segment a line, in a file named by the document id and the language."""
    stems = dict.fromkeys((name, name.rpartition(".")[0] or name))
    paths = [folder / f"{stem}.{code}" for stem in stems for code in (short_code(language), language)]
    # The id comes from the data, and must not lead out of the folder.
    path = next(
        (
            each
            for each in paths
            if ".." not in each.parts[len(folder.parts) :] and each.is_relative_to(folder) and each.is_file()
        ),
        None,
    )
    if not path:
        raise InputError(f"{folder} has no {name}.{short_code(language)}, the document of a contrastive example")
    return text_lines(Source.at(path))
