"""Everything that a config's rows depend on, settled before any work: its inputs, its options, and a key of both."""

import os
from dataclasses import dataclass
from typing import Any

from paracrawl_builder import __version__
from paracrawl_builder.build.inputs import RawPair
from paracrawl_builder.errors import OptionError
from paracrawl_builder.files.keys import code_digest, digest
from paracrawl_builder.files.source import Source
from paracrawl_builder.names import Config
from paracrawl_builder.options import Options
from paracrawl_builder.output.entry import Origin
from paracrawl_builder.paragraphs.benchmark_layout import BenchmarkFiles, find_benchmark_files
from paracrawl_builder.shape.finish import check_lists
from paracrawl_builder.store.store import Store
from paracrawl_builder.titles.reader import LICENCE, find_titles


@dataclass(frozen=True)
class Plan:
    config: Config
    options: Options
    inputs: RawPair | BenchmarkFiles | Source | None  # None: whatever the store last held of the pair
    origin: Origin


def origin_of(kind: str, arguments: str, inputs: Any, licence: str | None, options: Options) -> Origin:
    changed = options.changed()
    key = digest(
        kind,
        arguments,
        inputs,
        changed,
        [Source.at(path) for path in options.listed_files()],
        __version__,
        code_digest(),
    )
    command = f"paracrawl-context {kind} {arguments} {options.public_flags()}".strip() + " --out OUT"
    cut = {name: getattr(options.contexts, name) for name in ("window", "max_contexts")}
    return Origin(kind, key, command, options.sources.licence or licence, cut)


def plan_configs(configs: list[Config], options: Options, store: Store) -> list[Plan]:
    options.check_honoured({config.view for config in configs})
    check_lists(options)
    sources = options.sources
    raws: dict[Any, RawPair] = {}
    plans = []
    for config in configs:
        inputs: RawPair | BenchmarkFiles | Source | None
        own = options.for_view(config.view)
        if config.view == "sentences":
            raise OptionError(f"{config} is made by `paracrawl-context clean`, and loaded with prebuilt=")
        if config.view == "titles":
            inputs = find_titles(sources.raw_dir, config.pair)
            identity, licence = inputs.identity, LICENCE
        elif config.view == "paragraphs" and (inputs := find_benchmark_files(own, config.pair)):
            identity, licence = digest(inputs), None
        elif sources.given:
            inputs = raws[config.pair] = raws.get(config.pair) or RawPair.find(config.pair, sources)
            inputs.require(config.context_sides or (0, 1), sources)
            identity, licence = inputs.key, inputs.licence
        elif os.path.isdir(store.folder):
            listing = store.listing(config.pair, sources)
            inputs, identity, licence = None, digest(listing), listing["licence"]
        else:
            raise OptionError("name the sources with --raw, or a store that holds them with --store")
        arguments = f"{config} --store STORE" if inputs is None else str(config)
        plans.append(Plan(config, own, inputs, origin_of("build", arguments, identity, licence, own)))
    return plans
