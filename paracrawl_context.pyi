# Written by scripts/generate.py, so that editors show every keyword.
from collections.abc import Sequence
from typing import Any, Literal

import datasets

from paracrawl_builder.commands.export import Exported
from paracrawl_builder.commands.info import SplitSize
from paracrawl_builder.commands.results import Built
from paracrawl_builder.commands.verify import Verified
from paracrawl_builder.core.options import StrPath
from paracrawl_builder.dataset.contrastive import Accuracy
from paracrawl_builder.dataset.hub.publish import Published
from paracrawl_builder.errors import ParaCrawlError as ParaCrawlError

class ParaCrawlContextConfig(datasets.BuilderConfig):
    def __init__(self, name: str) -> None: ...

class ParaCrawlContext(datasets.GeneratorBasedBuilder):
    def __init__(self, config_name: str | None = None, *arguments: Any, **options: Any) -> None: ...

def build(
    configs: str | Sequence[str],
    out: StrPath,
    *,
    dry_run: bool = False,
    quiet: bool = False,
    raw_dir: StrPath | None = None,
    tmx: StrPath | None = None,
    crawl: StrPath | Sequence[StrPath] | None = None,
    bitext: StrPath | Sequence[StrPath] | None = None,
    bitext_columns: str | None = None,
    collections: str | Sequence[str] | None = None,
    first_units: int | None = None,
    match: Literal["tolerant", "exact"] = "tolerant",
    max_damaged: float = 0.05,
    split_by: Literal["page", "site", "none"] | None = None,
    held_out: int = 400,
    seed: int = 0,
    following: int = 0,
    site_boilerplate: int | None = None,
    with_urls: bool = False,
    fill_gaps: bool = False,
    keep_repeated: bool = False,
    keep_wrong_language: bool = False,
    max_overlap: float = 0.5,
    include_redirects: bool = False,
    include_textlinks: bool = False,
    exclude_categories_l1: StrPath | Sequence[StrPath] | None = None,
    exclude_categories_l2: StrPath | Sequence[StrPath] | None = None,
    only_categories_l1: StrPath | Sequence[StrPath] | None = None,
    only_categories_l2: StrPath | Sequence[StrPath] | None = None,
    no_equal: bool = False,
    no_colon: bool = False,
    no_numbers: bool = False,
    check_unicode_range: bool = False,
    exclude_tests: StrPath | Sequence[StrPath] | None = None,
    block_domains: StrPath | Sequence[StrPath] | None = None,
    min_bicleaner: float | None = None,
    min_alignment: float | None = None,
    drop_junk: bool | None = None,
    needs: str | Sequence[str] | None = None,
    drop_boilerplate: bool = False,
    drop_foreign_lines: bool = False,
    mask_contacts: bool = False,
    window_lines: int | None = None,
    window: int | None = None,
    tokenizer: StrPath | None = None,
    block_words: StrPath | Sequence[StrPath] | None = None,
    max_contexts: int | None = None,
    single_context: bool = False,
    deduplicate: bool | None = None,
    language_check: Literal["lenient", "lingua", "off"] | None = None,
    min_similarity: float | None = None,
    model: str = "sentence-transformers/LaBSE",
    max_tokens: int | None = None,
    runs: int | None = None,
    min_sentences: int | None = None,
    min_words: int | None = None,
    draw: bool = False,
    epoch: int = 0,
    as_list: bool = False,
    licence: str | None = None,
    store: StrPath | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    engine: Literal["local", "slurm", "dask"] = "local",
    scheduler: str | None = None,
    slurm_account: str | None = None,
    slurm_partition: str | None = None,
    slurm_time: str = "24:00:00",
    slurm_flags: str | Sequence[str] | None = None,
    overwrite: bool = False,
) -> Built:
    """Builds configs from a TMX and a crawl, or from a store, into the dataset folder `out`.

    A config is PAIR.VIEW, and a bare pair stands for its three published views. A dry run changes nothing, and its
    result has the plan. `quiet` hides the progress bars.

    Options:
        raw_dir: folder or URL with PAIR.tmx.gz and crawl/COLLECTION/LANGUAGE/
        tmx: the TMX, or a folder of them, if not in RAW
        crawl: a folder or a file of the crawl, if not in RAW; one or a list
        bitext: pairs with two URLs or a document id, in place of a TMX
        bitext_columns: of --bitext: the pair's, by number or name
        collections: only these collections of the crawl
        first_units: read only the first N units of the TMX
        match: how a sentence is found; exact is the paper's method
        max_damaged: stop if more of a file's records are damaged
        split_by: hold out validation and test rows (page for paragraphs, else none)
        held_out: most rows in each of validation and test
        seed: seeds the choice among contexts, the draw and the splits
        following: also keep this many tokens after the sentence
        site_boilerplate: drop lines that stand on N or more pages of a host
        with_urls: also keep the URL of each context
        fill_gaps: also align the sentences of the two pages that the TMX lacks
        keep_repeated: keep paragraph pairs that have occurred before
        keep_wrong_language: keep sentences that seem to be in another language
        max_overlap: drop paragraphs whose two sides share more of their words
        include_redirects: pair each side's redirects too
        include_textlinks: pair each side's text links too
        exclude_categories_l1: skip entries in these L1 categories; one or a list
        exclude_categories_l2: skip entries in these L2 categories; one or a list
        only_categories_l1: keep only entries in these L1 categories; one or a list
        only_categories_l2: keep only entries in these L2 categories; one or a list
        no_equal: skip pairs whose sides are equal
        no_colon: skip pairs with a colon
        no_numbers: skip pairs with a digit
        check_unicode_range: skip pairs with a letter of the other side's script
        exclude_tests: drop training rows that hold a sentence of this test set, or built folder; one or a list
        block_domains: drop what comes from the domains listed, one to a line; one or a list
        min_bicleaner: drop sentence pairs with a lower Bicleaner score, or none
        min_alignment: drop sentence pairs of which the aligner was less sure
        drop_junk: drop pairs without letters, bare URLs, copies, absurd lengths, other numbers
        needs: keep only rows whose translation depends on the context
        drop_boilerplate: drop lines that a small model takes for menus, labels and footers
        drop_foreign_lines: drop the lines of a context that are in another language
        mask_contacts: replace e-mail addresses and phone numbers by <email> and <phone>
        window_lines: keep only the last N lines of each context
        window: tokens of context (512, or all that built rows have)
        tokenizer: count tokens as subwords: a model on the Hub, a folder, or a tokenizer.json
        block_words: drop contexts and rows with a word or phrase listed, one to a line; one or a list
        max_contexts: most contexts of one sentence (1000)
        single_context: keep only rows with one context a side
        deduplicate: keep only the first of the rows that have equal sentences
        language_check: drop pairs in other languages; lingua is ALIA's strict test
        min_similarity: drop pairs whose embeddings are less alike; 0 embeds nothing
        model: the embedding model, by name or folder
        max_tokens: cut documents at every gap, and into rows of at most N tokens a side
        runs: cut documents at every gap, and into rows of at most N sentences
        min_sentences: drop rows of fewer sentences (2 for paragraphs)
        min_words: drop rows with fewer words on either side (30 for paragraphs)
        draw: the paper's training draw: one context a side, of 1 to 256 tokens
        epoch: which draw; a stream adds what `set_epoch` is given
        as_list: give contexts as a list instead of joining them by |||
        licence: of the data that goes in, as the Hub names it, such as cc-by-4.0
        store: keeps matched pages for later builds (OUT/.store)
        workers: tasks at once (every core; 32 on a cluster), if the memory allows
        memory: for all processes together (0.5GB a worker, 2GB on a cluster; at least 4GB)
        engine: who runs the tasks
        scheduler: dask: the scheduler's address
        slurm_account: slurm: the account to charge
        slurm_partition: slurm: the partition
        slurm_time: slurm: each job's time limit, as sbatch takes it
        slurm_flags: slurm: further flags for sbatch, as in --slurm-flags='--qos=long'
        overwrite: replace a config that was made from other inputs, or from more of them
    """

def clean(
    inputs: StrPath | Sequence[StrPath],
    out: StrPath,
    *,
    pair: str,
    quiet: bool = False,
    columns: str | None = None,
    recipe: Literal["default", "light", "alia"] = "default",
    embed: Literal["unclear", "all"] | None = None,
    bifixer: str = "bifixer",
    keep_rejected: bool = False,
    max_damaged: float = 0.05,
    exclude_tests: StrPath | Sequence[StrPath] | None = None,
    drop_junk: bool | None = None,
    needs: str | Sequence[str] | None = None,
    mask_contacts: bool = False,
    block_words: StrPath | Sequence[StrPath] | None = None,
    deduplicate: bool | None = None,
    language_check: Literal["lenient", "lingua", "off"] | None = None,
    min_similarity: float | None = None,
    model: str = "sentence-transformers/LaBSE",
    licence: str | None = None,
    store: StrPath | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    engine: Literal["local", "slurm", "dask"] = "local",
    scheduler: str | None = None,
    slurm_account: str | None = None,
    slurm_partition: str | None = None,
    slurm_time: str = "24:00:00",
    slurm_flags: str | Sequence[str] | None = None,
    overwrite: bool = False,
) -> Built:
    """Merges, normalises, deduplicates and filters sentence pairs, into the config PAIR.sentences of the folder `out`.

    An input is TMX, TSV, CSV, either file of a Moses pair, an OPUS zip, Parquet, JSON, JSON Lines or a built folder.

    Options:
        columns: the pair's, by number from 1 or by name; for one input, append #A,B to it
        recipe: sets the normalisation, and the filters that are not given
        embed: which pairs are embedded (all; unclear for the default threshold)
        bifixer: the Bifixer program, for the alia recipe
        keep_rejected: write dropped rows, with reasons and scores, to OUT/rejected
        max_damaged: stop if more of a file's records are damaged
        exclude_tests: drop training rows that hold a sentence of this test set, or built folder; one or a list
        drop_junk: drop pairs without letters, bare URLs, copies, absurd lengths, other numbers
        needs: keep only rows whose translation depends on the context
        mask_contacts: replace e-mail addresses and phone numbers by <email> and <phone>
        block_words: drop contexts and rows with a word or phrase listed, one to a line; one or a list
        deduplicate: keep only the first of the rows that have equal sentences
        language_check: drop pairs in other languages; lingua is ALIA's strict test
        min_similarity: drop pairs whose embeddings are less alike; 0 embeds nothing
        model: the embedding model, by name or folder
        licence: of the data that goes in, as the Hub names it, such as cc-by-4.0
        store: keeps matched pages for later builds (OUT/.store)
        workers: tasks at once (every core; 32 on a cluster), if the memory allows
        memory: for all processes together (0.5GB a worker, 2GB on a cluster; at least 4GB)
        engine: who runs the tasks
        scheduler: dask: the scheduler's address
        slurm_account: slurm: the account to charge
        slurm_partition: slurm: the partition
        slurm_time: slurm: each job's time limit, as sbatch takes it
        slurm_flags: slurm: further flags for sbatch, as in --slurm-flags='--qos=long'
        overwrite: replace a config that was made from other inputs, or from more of them
    """

def export(
    dataset: StrPath,
    config: str | None = None,
    *,
    format: str,
    to: StrPath,
    split: str | None = None,
    side: Literal["source", "target"] | None = None,
    sample: int | float | None = None,
    exclude_tests: StrPath | Sequence[StrPath] | None = None,
    block_domains: StrPath | Sequence[StrPath] | None = None,
    min_bicleaner: float | None = None,
    min_alignment: float | None = None,
    drop_junk: bool | None = None,
    needs: str | Sequence[str] | None = None,
    drop_boilerplate: bool = False,
    drop_foreign_lines: bool = False,
    mask_contacts: bool = False,
    window_lines: int | None = None,
    window: int | None = None,
    tokenizer: StrPath | None = None,
    block_words: StrPath | Sequence[StrPath] | None = None,
    max_contexts: int | None = None,
    seed: int = 0,
    single_context: bool = False,
    deduplicate: bool | None = None,
    language_check: Literal["lenient", "lingua", "off"] | None = None,
    min_similarity: float | None = None,
    model: str = "sentence-transformers/LaBSE",
    max_tokens: int | None = None,
    runs: int | None = None,
    min_sentences: int | None = None,
    min_words: int | None = None,
    draw: bool = False,
    epoch: int = 0,
    as_list: bool = False,
) -> Exported:
    """Writes one split of a config, from a built folder or a repository, in a trainer's format.

    `format` is dual-encoder, moses, g-transformer, chat, prompt-completion or per-line. `to` is compressed if its name
    ends in .gz, .zst, .xz or .bz2. A folder's only config need not be named.

    Options:
        side: whose context is written (the first that has one)
        sample: a seeded sample: a share such as 0.01, or a number of rows
        exclude_tests: drop training rows that hold a sentence of this test set, or built folder; one or a list
        block_domains: drop what comes from the domains listed, one to a line; one or a list
        min_bicleaner: drop sentence pairs with a lower Bicleaner score, or none
        min_alignment: drop sentence pairs of which the aligner was less sure
        drop_junk: drop pairs without letters, bare URLs, copies, absurd lengths, other numbers
        needs: keep only rows whose translation depends on the context
        drop_boilerplate: drop lines that a small model takes for menus, labels and footers
        drop_foreign_lines: drop the lines of a context that are in another language
        mask_contacts: replace e-mail addresses and phone numbers by <email> and <phone>
        window_lines: keep only the last N lines of each context
        window: tokens of context (512, or all that built rows have)
        tokenizer: count tokens as subwords: a model on the Hub, a folder, or a tokenizer.json
        block_words: drop contexts and rows with a word or phrase listed, one to a line; one or a list
        max_contexts: most contexts of one sentence (1000)
        seed: seeds the choice among contexts, the draw and the splits
        single_context: keep only rows with one context a side
        deduplicate: keep only the first of the rows that have equal sentences
        language_check: drop pairs in other languages; lingua is ALIA's strict test
        min_similarity: drop pairs whose embeddings are less alike; 0 embeds nothing
        model: the embedding model, by name or folder
        max_tokens: cut documents at every gap, and into rows of at most N tokens a side
        runs: cut documents at every gap, and into rows of at most N sentences
        min_sentences: drop rows of fewer sentences (2 for paragraphs)
        min_words: drop rows with fewer words on either side (30 for paragraphs)
        draw: the paper's training draw: one context a side, of 1 to 256 tokens
        epoch: which draw; a stream adds what `set_epoch` is given
        as_list: give contexts as a list instead of joining them by |||
    """

def info(
    dataset: StrPath | None = None,
    revision: str | None = None,
    token: str | None = None,
) -> list[SplitSize]:
    """The rows and bytes of each split of a folder or a repository, by default the published one. No rows are read."""

def load_dataset(
    name: str,
    *,
    prebuilt: StrPath | None = None,
    split: str | datasets.Split | list[str] | None = None,
    streaming: bool = False,
    revision: str | None = None,
    token: str | bool | None = None,
    cache_dir: StrPath | None = None,
    features: datasets.Features | None = None,
    num_proc: int | None = None,
    keep_in_memory: bool | None = None,
    download_config: datasets.DownloadConfig | None = None,
    download_mode: datasets.DownloadMode | str | None = None,
    verification_mode: datasets.VerificationMode | str | None = None,
    sample: int | float | None = None,
    columns: str | Sequence[str] | None = None,
    neutral_names: bool = False,
    raw_dir: StrPath | None = None,
    tmx: StrPath | None = None,
    crawl: StrPath | Sequence[StrPath] | None = None,
    bitext: StrPath | Sequence[StrPath] | None = None,
    bitext_columns: str | None = None,
    collections: str | Sequence[str] | None = None,
    first_units: int | None = None,
    match: Literal["tolerant", "exact"] = "tolerant",
    max_damaged: float = 0.05,
    split_by: Literal["page", "site", "none"] | None = None,
    held_out: int = 400,
    seed: int = 0,
    following: int = 0,
    site_boilerplate: int | None = None,
    with_urls: bool = False,
    fill_gaps: bool = False,
    keep_repeated: bool = False,
    keep_wrong_language: bool = False,
    max_overlap: float = 0.5,
    include_redirects: bool = False,
    include_textlinks: bool = False,
    exclude_categories_l1: StrPath | Sequence[StrPath] | None = None,
    exclude_categories_l2: StrPath | Sequence[StrPath] | None = None,
    only_categories_l1: StrPath | Sequence[StrPath] | None = None,
    only_categories_l2: StrPath | Sequence[StrPath] | None = None,
    no_equal: bool = False,
    no_colon: bool = False,
    no_numbers: bool = False,
    check_unicode_range: bool = False,
    exclude_tests: StrPath | Sequence[StrPath] | None = None,
    block_domains: StrPath | Sequence[StrPath] | None = None,
    min_bicleaner: float | None = None,
    min_alignment: float | None = None,
    drop_junk: bool | None = None,
    needs: str | Sequence[str] | None = None,
    drop_boilerplate: bool = False,
    drop_foreign_lines: bool = False,
    mask_contacts: bool = False,
    window_lines: int | None = None,
    window: int | None = None,
    tokenizer: StrPath | None = None,
    block_words: StrPath | Sequence[StrPath] | None = None,
    max_contexts: int | None = None,
    single_context: bool = False,
    deduplicate: bool | None = None,
    language_check: Literal["lenient", "lingua", "off"] | None = None,
    min_similarity: float | None = None,
    model: str = "sentence-transformers/LaBSE",
    max_tokens: int | None = None,
    runs: int | None = None,
    min_sentences: int | None = None,
    min_words: int | None = None,
    draw: bool = False,
    epoch: int = 0,
    as_list: bool = False,
    licence: str | None = None,
    store: StrPath | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    engine: Literal["local", "slurm", "dask"] = "local",
    scheduler: str | None = None,
    slurm_account: str | None = None,
    slurm_partition: str | None = None,
    slurm_time: str = "24:00:00",
    slurm_flags: str | Sequence[str] | None = None,
) -> datasets.Dataset | datasets.DatasetDict | datasets.IterableDataset | datasets.IterableDatasetDict:
    """As `datasets.load_dataset`, for the config `name`.

    With `raw_dir` (or `tmx` and `crawl`, or `store`) the rows are regenerated. Otherwise they are read from
    `prebuilt`, a folder or a repository, by default the published one.
    The other named keywords mean what they do in `datasets`.

    Options:
        sample: a seeded sample: a share such as 0.01, or a number of rows
        columns: only these columns
        neutral_names: call the columns source, target and so on, and add the two languages
        raw_dir: folder or URL with PAIR.tmx.gz and crawl/COLLECTION/LANGUAGE/
        tmx: the TMX, or a folder of them, if not in RAW
        crawl: a folder or a file of the crawl, if not in RAW; one or a list
        bitext: pairs with two URLs or a document id, in place of a TMX
        bitext_columns: of --bitext: the pair's, by number or name
        collections: only these collections of the crawl
        first_units: read only the first N units of the TMX
        match: how a sentence is found; exact is the paper's method
        max_damaged: stop if more of a file's records are damaged
        split_by: hold out validation and test rows (page for paragraphs, else none)
        held_out: most rows in each of validation and test
        seed: seeds the choice among contexts, the draw and the splits
        following: also keep this many tokens after the sentence
        site_boilerplate: drop lines that stand on N or more pages of a host
        with_urls: also keep the URL of each context
        fill_gaps: also align the sentences of the two pages that the TMX lacks
        keep_repeated: keep paragraph pairs that have occurred before
        keep_wrong_language: keep sentences that seem to be in another language
        max_overlap: drop paragraphs whose two sides share more of their words
        include_redirects: pair each side's redirects too
        include_textlinks: pair each side's text links too
        exclude_categories_l1: skip entries in these L1 categories; one or a list
        exclude_categories_l2: skip entries in these L2 categories; one or a list
        only_categories_l1: keep only entries in these L1 categories; one or a list
        only_categories_l2: keep only entries in these L2 categories; one or a list
        no_equal: skip pairs whose sides are equal
        no_colon: skip pairs with a colon
        no_numbers: skip pairs with a digit
        check_unicode_range: skip pairs with a letter of the other side's script
        exclude_tests: drop training rows that hold a sentence of this test set, or built folder; one or a list
        block_domains: drop what comes from the domains listed, one to a line; one or a list
        min_bicleaner: drop sentence pairs with a lower Bicleaner score, or none
        min_alignment: drop sentence pairs of which the aligner was less sure
        drop_junk: drop pairs without letters, bare URLs, copies, absurd lengths, other numbers
        needs: keep only rows whose translation depends on the context
        drop_boilerplate: drop lines that a small model takes for menus, labels and footers
        drop_foreign_lines: drop the lines of a context that are in another language
        mask_contacts: replace e-mail addresses and phone numbers by <email> and <phone>
        window_lines: keep only the last N lines of each context
        window: tokens of context (512, or all that built rows have)
        tokenizer: count tokens as subwords: a model on the Hub, a folder, or a tokenizer.json
        block_words: drop contexts and rows with a word or phrase listed, one to a line; one or a list
        max_contexts: most contexts of one sentence (1000)
        single_context: keep only rows with one context a side
        deduplicate: keep only the first of the rows that have equal sentences
        language_check: drop pairs in other languages; lingua is ALIA's strict test
        min_similarity: drop pairs whose embeddings are less alike; 0 embeds nothing
        model: the embedding model, by name or folder
        max_tokens: cut documents at every gap, and into rows of at most N tokens a side
        runs: cut documents at every gap, and into rows of at most N sentences
        min_sentences: drop rows of fewer sentences (2 for paragraphs)
        min_words: drop rows with fewer words on either side (30 for paragraphs)
        draw: the paper's training draw: one context a side, of 1 to 256 tokens
        epoch: which draw; a stream adds what `set_epoch` is given
        as_list: give contexts as a list instead of joining them by |||
        licence: of the data that goes in, as the Hub names it, such as cc-by-4.0
        store: keeps matched pages for later builds (OUT/.store)
        workers: tasks at once (every core; 32 on a cluster), if the memory allows
        memory: for all processes together (0.5GB a worker, 2GB on a cluster; at least 4GB)
        engine: who runs the tasks
        scheduler: dask: the scheduler's address
        slurm_account: slurm: the account to charge
        slurm_partition: slurm: the partition
        slurm_time: slurm: each job's time limit, as sbatch takes it
        slurm_flags: slurm: further flags for sbatch, as in --slurm-flags='--qos=long'
    """

def publish(
    out: StrPath,
    repo: str,
    *,
    public: bool = False,
    dry_run: bool = False,
    token: str | None = None,
) -> Published:
    """Uploads a built folder to a dataset repository on the Hub, such as user/name. After a failure, call it again.

    A new repository is private, and a public one is refused, unless `public` is given. A dry run changes nothing, and
    says what it would. The token is by default that of `hf auth login`, or HF_TOKEN.
    """

def score(
    dataset: StrPath,
    config: str | None = None,
    *,
    scores: Sequence[float],
    better: Literal["higher", "lower"] | None = None,
    split: str | None = None,
) -> Accuracy:
    """The accuracy on a contrastive set, from a score for each example's reference and then for each of its variants.

    `better` is needed unless the scores are plainly log-probabilities or losses.
    """

def verify(
    out: StrPath,
) -> Verified:
    """Reads all of a built folder and the store in it, or of a store. The result lists what is damaged."""
