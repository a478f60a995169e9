"""Pairs in other languages: by a lenient check, or by ALIA's strict one."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import py3langid

from paracrawl_builder.core.options import choice
from paracrawl_builder.core.text.language import MAX_CHARACTERS, MOST_LEAD, OPENING, leads
from paracrawl_builder.errors import OptionError, import_extra
from paracrawl_builder.names import Pair, language_code
from paracrawl_builder.rows.filters.scored import Scored, rewriters
from paracrawl_builder.rows.stage import Request, Stage

LANGUAGE_CHECK = choice(
    "language_check", ["lenient", "lingua", "off"], None, "drop pairs in other languages; lingua is ALIA's strict test"
)
WRONG_LANGUAGE = "wrong language"
LEAST_CONFIDENCE = 0.5


@dataclass(frozen=True)
class LanguageCheck(Scored):
    pair: Pair
    option = LANGUAGE_CHECK
    reason = WRONG_LANGUAGE
    score_name = "other_language_lead"

    @classmethod
    def of(cls, value: str, request: Request) -> Stage | None:
        if value == "off" and LANGUAGE_CHECK in request.made:
            request.refuse(LANGUAGE_CHECK, "these rows were checked when they were made")
        if value == "lingua":
            for language in request.config.pair.languages:
                _linguas_name(language)
        kind = {"lenient": LanguageCheck, "lingua": LinguaCheck}.get(value)
        return kind and kind(rewriters(request), request.config.pair)

    @property
    def method(self) -> Any:
        return self.score_name, self.pair, OPENING, MAX_CHARACTERS, py3langid.__version__

    @property
    def depends_on(self) -> Any:
        return self.method

    def score(self, source: list[str], target: list[str], threads: int) -> np.ndarray:
        return np.maximum(leads(source, self.pair.source), leads(target, self.pair.target))

    def accepts(self, scores: np.ndarray) -> np.ndarray:
        return scores <= MOST_LEAD


class LinguaCheck(LanguageCheck):
    """Lingua's confidence, among all its languages, in each side's language."""

    score_name = "lingua_confidence"

    @property
    def method(self) -> Any:
        return self.score_name, self.pair

    def score(self, source: list[str], target: list[str], threads: int) -> np.ndarray:
        sides = zip((source, target), map(_linguas_name, self.pair.languages), strict=True)
        confidence = _detector().compute_language_confidence
        return np.min([[confidence(text, language) for text in texts] for texts, language in sides], axis=0)

    def accepts(self, scores: np.ndarray) -> np.ndarray:
        return scores >= LEAST_CONFIDENCE


@cache
def _detector() -> Any:
    return import_extra("lingua", "lingua").LanguageDetectorBuilder.from_all_languages().build()


def _linguas_name(code: str) -> Any:
    for language in import_extra("lingua", "lingua").Language.all():
        if language_code(language.iso_code_639_1.name) == code:
            return language
    raise OptionError(f"Lingua does not know {code}: use --language-check lenient or off")
