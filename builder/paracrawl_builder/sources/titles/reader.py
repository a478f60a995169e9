"""Finding a titles file, and its languages."""

import os
import re
from collections.abc import Mapping

from paracrawl_builder.errors import InputError, OptionError
from paracrawl_builder.files.source import COMPRESSION_SUFFIX, Source, children_of
from paracrawl_builder.files.xml import XML_LANG, local_name, records
from paracrawl_builder.languages import language_code
from paracrawl_builder.names import Pair


def language_of(attributes: Mapping[str, str]) -> str:
    return (attributes.get("lang") or attributes.get(XML_LANG) or "").strip()


def language_tags(source: Source) -> tuple[str, str]:
    """As the file's first entry spells them, L1 first."""
    for record in records(source, "translation"):
        tags = [language_of(each.attrib) for each in record if local_name(each) == "entry"]
        # They become the suffixes of file names.
        if len(set(tags)) == 2 == len(tags) and all(re.fullmatch(r"[A-Za-z][\w-]{1,15}", tag) for tag in tags):
            return tags[0], tags[1]
        raise InputError(
            f'{source.location}, line {record.sourceline}: expected two <entry lang="..."> in two languages'
        )
    raise InputError(f"{source.location} holds no <translation>: it is not a Wikipedia titles file")


def find_titles(raw: str | None, pair: Pair) -> Source:
    """RAW is the file, or a folder in which one XML file has the pair's languages."""
    if not raw:
        raise OptionError("name the titles file, or its folder, with --raw")
    is_xml = re.compile(rf"\.xml{COMPRESSION_SUFFIX}$").search
    paths = (
        [raw] if os.path.isfile(raw) or is_xml(raw) else [f"{raw}/{name}" for name in children_of(raw) if is_xml(name)]
    )
    files = [Source.at(path) for path in sorted(paths)]
    fitting, others = [], []
    for file in files:
        try:
            tags = language_tags(file)
        except InputError as error:
            others.append(str(error))
            continue
        others.append(f"{file.label} is {'-'.join(tags)}")
        if pair.sides_among(list(map(language_code, tags)), file.label):
            fitting.append(file)
    if len(fitting) != 1:
        count = "several titles files; name one with --raw" if fitting else "no titles file"
        raise InputError("\n  ".join([f"For {pair}, {raw} has {count}.", *others[:5]]))
    return fitting[0]
