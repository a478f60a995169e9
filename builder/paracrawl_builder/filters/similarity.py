"""Whether two sentences mean the same, by the cosine of their embeddings."""

import importlib.util
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from paracrawl_builder.errors import InputError, import_extra
from paracrawl_builder.files.source import Source


@cache
def _model(name: str, threads: int) -> Any:
    library, torch = import_extra("sentence_transformers", "embeddings"), import_extra("torch", "embeddings")
    torch.set_num_threads(threads)
    try:
        model = library.SentenceTransformer(name)  # takes a GPU if there is one
    except (OSError, ValueError) as error:
        raise InputError(f"The embedding model {name} cannot be loaded: {error}") from error
    if model.device.type == "cuda":
        return model.half()
    has_bfloat16 = torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()
    return model.bfloat16() if model.device.type == "cpu" and has_bfloat16 else model


@dataclass(frozen=True)
class Similarity:
    model: str
    least: float
    threads: int
    name: ClassVar = "similarity"
    reason: ClassVar = "not similar enough"

    def __post_init__(self) -> None:
        if not importlib.util.find_spec("sentence_transformers"):  # fail now, not after hours of cheaper steps
            import_extra("sentence_transformers", "embeddings")

    @property
    def identity(self) -> Any:
        files = sorted(Path(self.model).rglob("*")) if os.path.isdir(self.model) else []
        return self.name, self.model, [Source.at(file).identity for file in files if file.is_file()]

    def score(self, source: list[str], target: list[str]) -> np.ndarray:
        vectors = _model(self.model, self.threads).encode(source + target, show_progress_bar=False).astype(np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return np.einsum("ij,ij->i", vectors[: len(source)], vectors[len(source) :])

    def accepts(self, scores: np.ndarray) -> np.ndarray:
        return scores >= self.least
