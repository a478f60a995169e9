"""Everything that a config's rows depend on, settled before any work: its inputs, its pipeline, and a key of both."""

from dataclasses import dataclass
from functools import cached_property

from paracrawl_builder.core.keys import digest
from paracrawl_builder.core.options import Options
from paracrawl_builder.dataset.entry import Origin
from paracrawl_builder.dataset.scope import LICENCE, WRITING_OPTIONS, refuse_unused
from paracrawl_builder.engine.tally import MAX_DAMAGED
from paracrawl_builder.names import Config
from paracrawl_builder.rows.pipeline import Offer, Pipeline
from paracrawl_builder.rows.registry import row_options
from paracrawl_builder.rows.shaping.counting import TOKENIZER
from paracrawl_builder.sources.raw import FIRST_UNITS
from paracrawl_builder.store.store import Store
from paracrawl_builder.views.registry import view_of
from paracrawl_builder.views.view import Inputs, View


@dataclass(frozen=True)
class Plan:
    view: View
    inputs: Inputs
    options: Options
    made: Options  # the limits that the view keeps itself
    pipeline: Pipeline
    store: Store

    @classmethod
    def of(
        cls, config: Config, options: Options, store: Store, view: View | None = None, may_cut: bool = True
    ) -> "Plan":
        view = view or view_of(config)
        inputs = store.known_inputs.recognised(view.find_inputs(config, options, store))
        options |= view.implied(inputs)
        columns = view.columns(options)
        names = view.final_names(columns.names, config.pair)
        spare = [each for each in view.spare_columns(inputs) if each.name not in names]
        offer = Offer(columns, names, view.made(options), spare)
        pipeline = Pipeline.of(config, options, offer, store.scores)
        # The view may cut more tightly itself, as long as no earlier stage wants to see the whole contexts.
        for stage in (stage for stage in pipeline.stages if stage.reads_contexts and may_cut):
            if stage.option not in view.cuts or TOKENIZER in options:
                break
            offer = offer._replace(made=offer.made | options.only([stage.option]))
            pipeline = Pipeline.of(config, options, offer, store.scores)
        refuse_unused(options, [*view.honoured(options), *WRITING_OPTIONS], pipeline, is_prebuilt=False)
        return cls(view, inputs, options, offer.made, pipeline, store)

    @property
    def config(self) -> Config:
        return self.pipeline.config

    @property
    def columns(self) -> set[str]:
        """That the view must render."""
        spare = {each.name for each in self.view.spare_columns(self.inputs)}
        needed = {name for stage in self.pipeline.stages for name in stage.spare_columns}
        return {*self.pipeline.columns.names, *(spare & needed)}

    @cached_property
    def origin(self) -> Origin:
        view, options = self.view, self.options
        own = options.only(option for option in view.honoured(options) if option.keyed)
        key = digest(view.command, self.config, view.version, self.inputs, own, self.made, self.pipeline)
        public = dict.fromkeys([*view.options, *row_options(), LICENCE])
        flags = [option.public_flags(options[option]) for option in public if option in options]
        command = " ".join(["paracrawl-context", view.command, view.arguments(self.config, self.inputs), *flags])
        recorded = self.pipeline.limits | options.only([MAX_DAMAGED, FIRST_UNITS])
        licence = options[LICENCE] or self.inputs.licence
        command = command.replace("\n", "\\n") + " --out OUT"
        return Origin(view.command, key, command, licence, dict(recorded.given), view.input_names(self.inputs))
