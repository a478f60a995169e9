"""The shaping options, applied to batches of rows in one fixed order."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from paracrawl_builder.files.batches import bounds_of, hashes_of, lists_of, numbers_of, ranks_within, with_columns
from paracrawl_builder.files.tokens import split_at
from paracrawl_builder.names import SEPARATOR, Config
from paracrawl_builder.options import Options
from paracrawl_builder.options.contexts import PUBLISHED_MAX_CONTEXTS, PUBLISHED_WINDOW
from paracrawl_builder.shape.block_lists import blocked_texts, blocked_urls
from paracrawl_builder.shape.boilerplate import without_boilerplate
from paracrawl_builder.shape.contacts import masked
from paracrawl_builder.shape.trim import DRAW_TOKENS, drawn, last_lines, last_tokens
from paracrawl_builder.tasks.shuffle import mixed

COMPANIONS = ("following", "urls")
NONE_LEFT, SEVERAL = "filtered: no context left", "filtered: several contexts"


def window_to_cut(options: Options) -> int:
    """Dropping lines and masking come before the window. They get as much text as prebuilt rows would give them."""
    changes_text = options.shaping.drop_boilerplate or options.shaping.mask_contacts
    return max(options.contexts.window, PUBLISHED_WINDOW * changes_text)


@dataclass(frozen=True)
class _Contexts:
    """The contexts of one side, one to an entry."""

    rows: np.ndarray
    texts: pa.Array
    companions: dict[str, pa.Array]  # the columns that have an entry for each context

    def take(self, entries: np.ndarray) -> "_Contexts":
        companions = {name: values.take(entries) for name, values in self.companions.items()}
        return _Contexts(self.rows[entries], self.texts.take(entries), companions)

    def where(self, keep: np.ndarray) -> "_Contexts":
        return self if keep.all() else self.take(np.flatnonzero(keep))


@dataclass(frozen=True)
class Shaper:
    config: Config
    options: Options
    # What the rows were cut with.
    window: int = PUBLISHED_WINDOW
    max_contexts: int = PUBLISHED_MAX_CONTEXTS
    domains_applied: bool = False

    @property
    def is_needed(self) -> bool:
        contexts = self.options.contexts
        narrower = contexts.window < self.window or contexts.max_contexts < self.max_contexts
        domains = contexts.block_domains and not self.domains_applied
        return bool(self.config.context_sides and (self.options.shaping.changed() or narrower or domains))

    def schema(self, schema: pa.Schema) -> pa.Schema:
        if not self.options.shaping.as_list:
            return schema
        lists = tuple(f"_{name}" for name in ("context", *COMPANIONS))
        return pa.schema([(f.name, pa.list_(pa.string()) if f.name.endswith(lists) else f.type) for f in schema])

    def __call__(self, batch: pa.RecordBatch, epoch: int = 0) -> tuple[pa.RecordBatch, dict[str, int]]:
        """The rows that stay, and how many went for each reason."""
        shaping, languages = self.options.shaping, self.config.pair.languages
        keep, alone = np.ones((2, batch.num_rows), bool)
        columns = {language: masked(batch[language]) for language in languages if shaping.mask_contacts}
        for side in self.config.context_sides:
            contexts, had_any = self._shaped(batch, languages[side])
            counts = np.bincount(contexts.rows, minlength=batch.num_rows)
            # A test set's first sentences have no context to begin with, and stay.
            keep &= (counts > 0) | ~had_any
            alone &= counts <= 1
            if shaping.draw:
                contexts, counts = self._drawn(batch, side, contexts, counts, epoch), np.minimum(counts, 1)
            for name, texts in {"context": contexts.texts, **contexts.companions}.items():
                column, lists = f"{languages[side]}_{name}", lists_of(texts, counts)
                as_list = shaping.as_list or pa.types.is_list(batch[column].type)
                columns[column] = lists if as_list else pc.binary_join(lists, SEPARATOR)
        lost = {NONE_LEFT: int((~keep).sum()), SEVERAL: int((keep & ~alone).sum()) * shaping.single_context}
        keep &= alone | (not shaping.single_context)
        batch = with_columns(batch, **columns)
        return batch if keep.all() else batch.filter(keep), lost

    def _shaped(self, batch: pa.RecordBatch, language: str) -> tuple[_Contexts, np.ndarray]:
        options, shaping = self.options.contexts, self.options.shaping
        lists = as_lists(batch[f"{language}_context"])
        rows, texts = numbers_of(pc.list_parent_indices(lists)), lists.flatten()
        present = (name for name in COMPANIONS if f"{language}_{name}" in batch.schema.names)
        companions = {name: as_lists(batch[f"{language}_{name}"]).flatten() for name in present}
        after = companions.get("following")
        had_any = np.bincount(rows, numbers_of(pc.binary_length(texts)), batch.num_rows) > 0
        if shaping.drop_boilerplate:
            texts, after = without_boilerplate(texts), after and without_boilerplate(after, following=True)
        if shaping.mask_contacts:
            texts, after = masked(texts), after and masked(after)
        if shaping.window_lines:
            texts = last_lines(texts, shaping.window_lines)
        if options.window < self.window:
            texts = last_tokens(texts, options.window)
        keep = numbers_of(pc.binary_length(texts)) > 0
        for each in (texts, after) if shaping.block_words else ():
            keep &= ~blocked_texts(each, shaping.block_words) if each else True
        if options.block_domains and not self.domains_applied:
            urls = companions["urls"] if "urls" in companions else batch[f"{language}_url"].take(rows)
            keep &= ~blocked_urls(urls, options.block_domains)
        companions |= {"following": after} if after else {}
        return self._distinct(_Contexts(rows, texts, companions).where(keep)), had_any

    def _distinct(self, contexts: _Contexts) -> _Contexts:
        """Shorter contexts may have become equal. The cap keeps the lowest seeded hashes, as it does in a store."""
        rivals = np.flatnonzero(np.bincount(contexts.rows)[contexts.rows] > 1)
        if not len(rivals):
            return contexts
        rows, hashes = contexts.rows[rivals], hashes_of(contexts.texts.take(rivals), self.options.contexts.seed)
        order = np.lexsort((hashes, rows))
        order = order[ranks_within(rows[order], hashes[order]) == 0]
        keep = np.ones(len(contexts.rows), bool)
        keep[rivals] = False
        keep[rivals[order[ranks_within(rows[order]) < self.options.contexts.max_contexts]]] = True
        return contexts.where(keep)

    def _drawn(
        self, batch: pa.RecordBatch, side: int, contexts: _Contexts, counts: np.ndarray, epoch: int
    ) -> _Contexts:
        """Seeded by the pair's text, so that neither the order of the rows nor who reads them matters."""
        seeds = (np.full(batch.num_rows, n) for n in (self.options.contexts.seed, self.options.shaping.epoch + epoch))
        row_seeds = mixed(*(hashes_of(batch[language]) for language in self.config.pair.languages), *seeds)
        rows = np.flatnonzero(counts)
        chosen = contexts.take(bounds_of(counts)[rows] + mixed(row_seeds[rows], rows * 0 + side) % counts[rows])
        return _Contexts(chosen.rows, drawn(chosen.texts, 1 + row_seeds[rows] % DRAW_TOKENS), chosen.companions)


def as_lists(contexts: pa.Array) -> pa.ListArray:
    """A column of contexts, whether they are joined by the separator or lists already."""
    return (
        contexts
        if pa.types.is_list(contexts.type)
        else split_at(contexts.fill_null("") if contexts.null_count else contexts, SEPARATOR)
    )
