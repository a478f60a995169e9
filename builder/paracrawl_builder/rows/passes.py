"""The passes over all rows that some stages need before the pipeline can run."""

from collections.abc import Sequence
from dataclasses import dataclass

from paracrawl_builder.engine import Job, Runner, Runs, Step
from paracrawl_builder.engine.regroup import in_few_runs
from paracrawl_builder.rows.pipeline import Part, Pipeline
from paracrawl_builder.rows.stage import Stage, Surveying


def prepared(pipeline: Pipeline, parts: Sequence[Part], runner: Runner, alone: bool = False) -> Pipeline:
    ready: list[Stage] = []
    for stage in pipeline.stages:
        before, own = pipeline.with_stages(ready), runner.within(pipeline.config, len(ready))
        surveying = stage if isinstance(stage, Surveying) else None
        # Scores are saved, so all workers can compute the cheap ones before one model goes through the rows.
        if surveying or (before.is_slow and pipeline.with_stages([stage]).uses_every_core):
            steps = [Survey(part, number, before, surveying) for number, part in enumerate(parts)]
            notes = Runs.of(own.map("look at all rows", steps, alone=alone or before.uses_every_core))
            stage = surveying.decided(in_few_runs(notes, own), own) if surveying else stage
        ready.append(stage)
    return pipeline.with_stages(ready)


@dataclass(frozen=True)
class Survey(Step[None]):
    part: Part
    number: int
    before: Pipeline
    stage: Surveying | None

    def run(self, job: Job) -> None:
        trip = self.before.trip(self.part, self.number, job.tally, job.budget.cores)
        with job.runs(share=2) as notes:
            for batch in self.part.batches(job):
                if (rows := self.before.run(batch, trip)) and self.stage:
                    notes.add(self.stage.notes(rows))
