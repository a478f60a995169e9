"""Pairs in other languages: by a lenient check, or by ALIA's strict one."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import py3langid

from paracrawl_builder.core.options import choice
from paracrawl_builder.errors import OptionError, import_extra
from paracrawl_builder.languages import language_code, main_code
from paracrawl_builder.names import Pair
from paracrawl_builder.rows.filters.scored import Scored, rewriters
from paracrawl_builder.rows.stage import Request, Stage
from paracrawl_builder.sources.langid.leads import MAX_CHARACTERS, MOST_LEAD, OPENING, WRONG_LANGUAGE, leads, neighbours

LANGUAGE_CHECK = choice(
    "language_check", ["lenient", "lingua", "off"], None, "drop pairs in other languages; lingua is ALIA's strict test"
)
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
                _linguas_names(language)
        kind = {"lenient": LanguageCheck, "lingua": LinguaCheck}.get(value)
        return kind and kind(rewriters(request), request.config.pair)

    @property
    def method(self) -> Any:
        return self.score_name, self.pair, self._neighbours, OPENING, MAX_CHARACTERS, py3langid.__version__

    @property
    def _neighbours(self) -> list[list[str]]:
        return [sorted(neighbours(language)) for language in self.pair.languages]

    @property
    def depends_on(self) -> Any:
        return self.method

    def score(self, source: list[str], target: list[str], threads: int) -> np.ndarray:
        return np.maximum(leads(source, self.pair.source), leads(target, self.pair.target))

    def accepts(self, scores: np.ndarray) -> np.ndarray:
        return scores <= MOST_LEAD


class LinguaCheck(LanguageCheck):
    """Lingua's confidence, among all its languages, in each side's language and its close neighbours."""

    score_name = "lingua_confidence"

    @property
    def method(self) -> Any:
        return self.score_name, self.pair, self._neighbours

    def score(self, source: list[str], target: list[str], threads: int) -> np.ndarray:
        sides = zip((source, target), map(_linguas_names, self.pair.languages), strict=True)
        return np.min([[_confidence(text, languages) for text in texts] for texts, languages in sides], axis=0)

    def accepts(self, scores: np.ndarray) -> np.ndarray:
        return scores >= LEAST_CONFIDENCE


@cache
def _detector() -> Any:
    return import_extra("lingua", "lingua").LanguageDetectorBuilder.from_all_languages().build()


def _confidence(text: str, languages: list[Any]) -> float:
    return sum(
        each.value for each in _detector().compute_language_confidence_values(text) if each.language in languages
    )


def _linguas_names(language: str) -> list[Any]:
    known, accepted = import_extra("lingua", "lingua").Language.all(), neighbours(language)
    if names := [each for each in known if main_code(language_code(each.iso_code_639_1.name) or "und") in accepted]:
        return names
    raise OptionError(f"Lingua does not know {language}: use --language-check lenient or off")
