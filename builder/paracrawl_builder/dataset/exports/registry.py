"""Every format that `export` writes."""

from paracrawl_builder.core.registry import Registry
from paracrawl_builder.dataset.exports.chat import Chat, PromptCompletion
from paracrawl_builder.dataset.exports.dual_encoder import DualEncoder
from paracrawl_builder.dataset.exports.format import Export
from paracrawl_builder.dataset.exports.g_transformer import GTransformer
from paracrawl_builder.dataset.exports.moses import Moses
from paracrawl_builder.dataset.exports.per_line import PerLine

EXPORTS: Registry[Export] = Registry(DualEncoder(), Moses(), GTransformer(), Chat(), PromptCompletion(), PerLine())
