"""ALIA's language check: Lingua's confidence, among all its languages, in each side's language."""

from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import numpy as np

from paracrawl_builder.errors import OptionError, import_extra
from paracrawl_builder.names import Pair, language_code

LEAST_CONFIDENCE = 0.5


@cache
def _detector() -> Any:
    return import_extra("lingua", "lingua").LanguageDetectorBuilder.from_all_languages().build()


def _language(code: str) -> Any:
    for language in import_extra("lingua", "lingua").Language.all():
        if language_code(language.iso_code_639_1.name) == code:
            return language
    raise OptionError(f"Lingua does not know {code}: use --language-check lenient or off")


@dataclass(frozen=True)
class LinguaCheck:
    pair: Pair
    name: ClassVar = "lingua_confidence"
    reason: ClassVar = "wrong language"

    def __post_init__(self) -> None:
        for code in self.pair.languages:
            _language(code)

    @property
    def identity(self) -> Any:
        return self.name, self.pair

    def score(self, source: list[str], target: list[str]) -> np.ndarray:
        sides = zip((source, target), map(_language, self.pair.languages), strict=True)
        confidence = _detector().compute_language_confidence
        return np.min([[confidence(text, language) for text in texts] for texts, language in sides], axis=0)

    def accepts(self, scores: np.ndarray) -> np.ndarray:
        return scores >= LEAST_CONFIDENCE
