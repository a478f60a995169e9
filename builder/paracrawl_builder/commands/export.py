import argparse
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from paracrawl_builder.commands.keywords import takes
from paracrawl_builder.commands.reading import add_dataset, batches_of, loader_for_text, only_config, rows_of
from paracrawl_builder.commands.terminal import add_options, keywords_in, say
from paracrawl_builder.core.options import AnyOptions, Options, StrPath, local_path
from paracrawl_builder.dataset.contrastive import VARIANTS, with_variants
from paracrawl_builder.dataset.exports.format import CONTEXT_SIDE, Export, Pairs, sides_with_contexts
from paracrawl_builder.dataset.exports.registry import EXPORTS
from paracrawl_builder.dataset.loading.prebuilt import Prebuilt
from paracrawl_builder.dataset.loading.room import announce
from paracrawl_builder.dataset.loading.sample import SAMPLE
from paracrawl_builder.dataset.protected import refuse_protected
from paracrawl_builder.dataset.summary import rows_kept, rows_lost, summary
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import OptionError, logger
from paracrawl_builder.files.text_files import text_files, with_part
from paracrawl_builder.names import PUBLISHED_WINDOW, SIDES
from paracrawl_builder.rows.filters.single_context import SingleContext
from paracrawl_builder.rows.registry import STAGES, row_options
from paracrawl_builder.rows.rows import ROWS
from paracrawl_builder.rows.shaping.cap import MAX_CONTEXTS, MaxContexts
from paracrawl_builder.rows.shaping.counting import TOKENIZER, Counting
from paracrawl_builder.rows.shaping.draw import Draw
from paracrawl_builder.rows.shaping.max_tokens import MaxTokens
from paracrawl_builder.rows.shaping.runs import CutIntoRuns
from paracrawl_builder.rows.shaping.window import WINDOW_TOKENS
from paracrawl_builder.rows.stage import Shaping
from paracrawl_builder.views.registry import view_of


@dataclass(frozen=True)
class Exported:
    pairs: int  # of sentences, that were written
    rows: int  # that those come from
    dropped: dict[str, int]  # rows, by reason
    files: list[Path]
    summary: str = field(repr=False)

    def __str__(self) -> str:
        return f"{self.summary}\nWrote {self.pairs:,} sentence pairs to {', '.join(map(str, self.files))}"


def _options() -> AnyOptions:
    return [CONTEXT_SIDE, SAMPLE, *row_options()]


@takes(_options())
def export(
    dataset: StrPath, config: str | None = None, *, format: str, to: StrPath, split: str | None = None, **options: Any
) -> Exported:
    """Writes one split of a config, from a built folder or a repository, in a trainer's format.

    `format` is dual-encoder, moses, g-transformer, chat, prompt-completion or per-line. `to` is compressed if its name
    ends in .gz, .zst, .xz or .bz2. A folder's only config need not be named.
    """
    if not (form := EXPORTS.get(format)):
        raise OptionError(f"format={format!r}: must be one of {', '.join(EXPORTS.names)}")
    given, path = Options.parse(options, _options()), local_path(to)
    return _exported(Prebuilt(only_config(dataset, config), dataset), split, form, path, given)


def _exported(prebuilt: Prebuilt, split: str | None, form: Export, to: Path, options: Options) -> Exported:
    config, columns = prebuilt.config, loader_for_text(prebuilt, Options()).pipeline.schema
    own, who = form.options(columns), f"The {form.name} export of {config}"
    for_pipeline = options.without(own)
    counts_window = WINDOW_TOKENS in own and WINDOW_TOKENS in options
    if counts_window and MaxTokens.option not in options:
        for_pipeline = for_pipeline.without([TOKENIZER])
    for_pipeline.refuse([CONTEXT_SIDE], who, "it writes no context of a side that could be chosen")
    if not form.writes_contexts or not sides_with_contexts(columns):
        for_pipeline.refuse(
            [kind.option for kind in STAGES if issubclass(kind, Shaping)], who, "it writes no such contexts"
        )
    languages, sides = dict(zip(SIDES, config.pair.languages, strict=True)), sides_with_contexts(columns) or SIDES
    side = options[CONTEXT_SIDE] or sides[0]
    if side not in sides:
        raise OptionError(f"{config} cannot honour side: it has no {languages[side]} contexts")
    for_pipeline = _with_one_context(for_pipeline, form, columns, who)
    tally, count, counting = Tally(), 0, Counting.of(options) if counts_window else Counting()
    names = view_of(config).final_names(form.files(columns), config.pair) | languages
    paths = [with_part(to, names[name]) for name in form.files(columns)] or [to]
    shards = [shard.local_path for shard in prebuilt.shards]
    refuse_protected(paths, [*shards, *options.files(row_options())])
    rows = rows_of(loader_for_text(prebuilt, for_pipeline), split)
    announce(rows.pieces, "for the export")
    if left_out := _left_out(form, columns, side, options):
        final_names = view_of(config).final_names(left_out, config.pair)
        advice = " With --runs, no row goes across a gap." if "gap" in left_out else ""
        logger.info(f"{who} has no place for {', '.join(final_names[name] for name in left_out)}.{advice}")
    with text_files(paths) as files:
        for batch in batches_of(rows, tally):
            batch = with_variants(batch) if VARIANTS in columns.names else batch
            pairs = Pairs(batch, config.pair, side, options[WINDOW_TOKENS] or PUBLISHED_WINDOW, counting, count)
            form.write(pairs, files)
            count += len(pairs.sentences("source"))
    kept = rows_kept(tally[ROWS, prebuilt.stored.view])
    return Exported(count, kept, rows_lost(tally), paths, summary(str(config), tally, {"": kept}))


def _with_one_context(options: Options, form: Export, columns: pa.Schema, who: str) -> Options:
    """Unless the user has said how many, or has another option choose."""
    if not form.joins_contexts and (options[MAX_CONTEXTS] or 1) > 1:
        options.refuse([MAX_CONTEXTS], who, "it has room for one context")
    is_chosen = options.only([MAX_CONTEXTS, Draw.option, SingleContext.option]).given
    if is_chosen or form.all_contexts or not form.writes_contexts or MaxContexts.unfit(columns):
        return options
    return options.having(MAX_CONTEXTS, 1)


def _left_out(form: Export, columns: pa.Schema, side: str, options: Options) -> list[str]:
    carried = {*SIDES, *(f"{each}_language" for each in SIDES), VARIANTS, *form.carried(side)}
    if options.only([CutIntoRuns.option, MaxTokens.option]).given:
        carried.add("gap")  # rows end there
    return [name for name in columns.names if name not in carried]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_dataset(parser)
    parser.add_argument("--format", required=True, choices=EXPORTS.names)
    about = "compressed if it ends in .gz, .zst, .xz or .bz2; moses and g-transformer add each language to the name"
    parser.add_argument("--to", required=True, metavar="FILE", help=about)
    add_options(parser, "sampling, shaping and filters", _options())


def run(arguments: argparse.Namespace) -> None:
    chosen = {"format": arguments.format, "to": arguments.to, "split": arguments.split}
    say(export(arguments.dataset, arguments.config, **chosen, **keywords_in(arguments)))
