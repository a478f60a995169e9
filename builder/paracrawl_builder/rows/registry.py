"""Every stage that an option asks for, in the one order in which they are applied."""

from typing import Any

import pyarrow as pa

from paracrawl_builder.core.options import Option
from paracrawl_builder.core.registry import Registry
from paracrawl_builder.rows.filters.alignment import MinAlignment
from paracrawl_builder.rows.filters.bicleaner import MinBicleaner
from paracrawl_builder.rows.filters.domains import BlockDomains
from paracrawl_builder.rows.filters.duplicates import DeduplicateLists, DeduplicatePairs
from paracrawl_builder.rows.filters.junk import DropJunk
from paracrawl_builder.rows.filters.language import LanguageCheck
from paracrawl_builder.rows.filters.length import MinSentences, MinWords
from paracrawl_builder.rows.filters.needs.stage import Needs
from paracrawl_builder.rows.filters.similarity import MinSimilarity
from paracrawl_builder.rows.filters.single_context import SingleContext
from paracrawl_builder.rows.filters.test_sentences import ExcludeTests
from paracrawl_builder.rows.filters.words import BlockWords
from paracrawl_builder.rows.shaping.boilerplate.stage import DropBoilerplate
from paracrawl_builder.rows.shaping.cap import MaxContexts
from paracrawl_builder.rows.shaping.contacts import MaskContacts
from paracrawl_builder.rows.shaping.draw import Draw
from paracrawl_builder.rows.shaping.foreign_lines.stage import DropForeignLines
from paracrawl_builder.rows.shaping.lists import AsList
from paracrawl_builder.rows.shaping.max_tokens import MaxTokens
from paracrawl_builder.rows.shaping.runs import CutIntoRuns
from paracrawl_builder.rows.shaping.window import Window, WindowLines
from paracrawl_builder.rows.stage import Stage

STAGES: Registry[type[Stage]] = Registry(
    ExcludeTests,  # before shaping, which could cut a test sentence in two
    BlockDomains,
    MinBicleaner,
    MinAlignment,
    DropJunk,
    Needs,
    DropBoilerplate,
    DropForeignLines,  # after boilerplate, which is told by a line's neighbours
    MaskContacts,
    WindowLines,
    Window,
    BlockWords,
    MaxContexts,
    SingleContext,
    # The next two filters are slow, and judge equal pairs alike: so the first copy that they see is the one that stays.
    DeduplicatePairs,
    LanguageCheck,
    MinSimilarity,
    MaxTokens,
    CutIntoRuns,
    MinSentences,
    MinWords,
    DeduplicateLists,
    Draw,
    AsList,
)


def row_options(columns: pa.Schema | None = None) -> list[Option[Any]]:
    """Of the stages that fit rows with these columns, or of all."""
    fitting = (stage for stage in STAGES if columns is None or not stage.unfit(columns))
    return list(dict.fromkeys(option for stage in fitting for option in (stage.option, *stage.other_options)))
