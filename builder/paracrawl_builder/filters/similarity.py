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


def _embedded(model: Any, texts: list[str]) -> np.ndarray:
    """In batches of nearly one length in tokens. The library sorts by characters, and pads a quarter in vain."""
    tokens = model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)["input_ids"]
    lengths = np.array([len(each) for each in tokens])
    order, vectors = np.argsort(-lengths, kind="stable"), []
    most, evenness = (2048, 0.95) if model.device.type == "cpu" else (32_768, 0.7)
    left = order
    while len(left):
        longest = lengths[left[0]]
        count = min(max(most // longest, 1), np.count_nonzero(lengths[left] >= evenness * longest))
        vectors.append(model.encode([texts[n] for n in left[:count]], batch_size=int(count), show_progress_bar=False))
        left = left[count:]
    ordered = np.concatenate(vectors).astype(np.float32)[np.argsort(order)]
    return ordered / np.linalg.norm(ordered, axis=1, keepdims=True)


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
        numbers = {text: number for number, text in enumerate(dict.fromkeys(source + target))}
        vectors = _embedded(_model(self.model, self.threads), list(numbers))[
            [numbers[text] for text in source + target]
        ]
        return np.einsum("ij,ij->i", vectors[: len(source)], vectors[len(source) :])

    def accepts(self, scores: np.ndarray) -> np.ndarray:
        return scores >= self.least
