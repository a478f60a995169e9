"""Whether two sentences mean the same, by the cosine of their embeddings."""

import importlib
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Option, choice, share, text
from paracrawl_builder.engine.budget import ENGINE
from paracrawl_builder.errors import InputError, import_extra
from paracrawl_builder.files.checksums import checksum_of
from paracrawl_builder.rows.filters.clear_pairs import MOST_ESTIMATED_ERRORS, unclear_scores
from paracrawl_builder.rows.filters.scored import Scored, rewriters
from paracrawl_builder.rows.rows import Rows
from paracrawl_builder.rows.stage import Request, Stage

MODEL = Option("model", text, "sentence-transformers/LaBSE", "the embedding model, by name or folder", "NAME")
# Only `clean` takes it, since what is clear depends on the batch, and only there are the batches always the same.
EMBED = choice("embed", ["unclear", "all"], None, "which pairs are embedded (all; unclear for the default threshold)")
# Tokens in a batch, and those of padding in it: about as many as cost what one more batch would.
_ON_A_CPU, _ON_A_GPU = (2048, 50), (32_768, 5000)


@dataclass(frozen=True)
class MinSimilarity(Scored):
    least: float
    model: str
    content: list[str]  # of the files of a model in a folder
    number_format: str
    spares_clear: bool
    option = Option(
        "min_similarity", share, None, "drop pairs whose embeddings are less alike; 0 embeds nothing", "SCORE"
    )
    other_options = (MODEL,)
    reason = "not similar enough"
    score_name = "similarity"
    uses_every_core = True

    @classmethod
    def of(cls, value: float, request: Request) -> Stage | None:
        if not value:
            return None
        if not importlib.util.find_spec("sentence_transformers"):  # fail now, not after hours of cheaper steps
            instead = "do without embeddings: `clean --recipe light` needs no extra, nor does --min-similarity 0"
            import_extra("sentence_transformers", "embeddings", instead)
        model = request.options[MODEL]
        # On a cluster, this machine says nothing of those that will compute.
        number_format = fastest_format() if request.options[ENGINE] == "local" else "float32"
        return cls(
            rewriters(request), value, model, _content(Path(model)), number_format, request.options[EMBED] == "unclear"
        )

    @property
    def method(self) -> Any:
        method = [self.score_name, "" if self.content else self.model, self.content]
        return method if self.number_format == "float32" else [*method, self.number_format]

    @property
    def depends_on(self) -> Any:
        return self.method, self.least, *[MOST_ESTIMATED_ERRORS] * self.spares_clear

    def scores_of(self, rows: Rows) -> np.ndarray:
        if not self.spares_clear:
            return super().scores_of(rows)
        source, target = rows.pairs
        return unclear_scores(source, target, self.least, partial(self.some_scores, rows))

    def score(self, source: list[str], target: list[str], threads: int) -> np.ndarray:
        numbers = {text: number for number, text in enumerate(dict.fromkeys(source + target))}
        import_extra("torch", "embeddings").set_num_threads(threads)
        vectors = _embedded(_model(self.model, digest(self.content), self.number_format), list(numbers))
        source_vectors, target_vectors = (vectors[[numbers[text] for text in side]] for side in (source, target))
        return np.einsum("ij,ij->i", source_vectors, target_vectors)

    def accepts(self, scores: np.ndarray) -> np.ndarray:
        return scores >= self.least


def fastest_format() -> str:
    torch = import_extra("torch", "embeddings")
    if torch.cuda.device_count():  # unlike is_available(), it leaves CUDA usable in forked processes
        return "float16"
    return "bfloat16" if torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported() else "float32"


def _content(folder: Path) -> list[str]:
    """Without its card, and without what git and the Hub's client keep there."""
    paths = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".md")
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return [f"{path} {checksum_of(folder / path)}" for path in visible]


@lru_cache(maxsize=2)
def _model(name: str, content: str, number_format: str) -> Any:
    library, torch = import_extra("sentence_transformers", "embeddings"), import_extra("torch", "embeddings")
    try:
        return library.SentenceTransformer(name).to(getattr(torch, number_format))  # takes a GPU if there is one
    except (OSError, ValueError) as error:
        raise InputError(f"The embedding model {name} cannot be loaded: {error}") from error


def _embedded(model: Any, texts: list[str]) -> np.ndarray:
    """In batches of nearly one length in tokens. The library sorts by characters, and pads a quarter in vain."""
    tokens = model.tokenizer(texts, truncation=True, max_length=model.max_seq_length)["input_ids"]
    lengths = np.array([len(each) for each in tokens])
    order, vectors = np.argsort(-lengths, kind="stable"), []
    most, padding = _ON_A_CPU if model.device.type == "cpu" else _ON_A_GPU
    left = order
    while len(left):
        longest = lengths[left[0]]
        count = min(max(most // longest, 1), np.count_nonzero(np.cumsum(longest - lengths[left]) <= padding))
        vectors.append(model.encode([texts[n] for n in left[:count]], batch_size=int(count), show_progress_bar=False))
        left = left[count:]
    ordered = np.concatenate(vectors).astype(np.float32)[np.argsort(order)]
    return ordered / np.linalg.norm(ordered, axis=1, keepdims=True)
