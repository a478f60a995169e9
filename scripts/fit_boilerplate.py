"""Fits the model of `--drop-boilerplate`, and writes its weights into the package. It needs PyTorch.

    python scripts/fit_boilerplate.py WCXB [--leave-out N]

WCXB is the dev part of the Web Content Extraction Benchmark (Murrough-Foley/web-content-extraction-benchmark, CC BY
4.0): its folder, with `html/` and `ground-truth/`, or JSON Lines with each page's `lines` and its `main` text.
"""

import argparse
import json
import random
import re
import string
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, pad
from xopen import xopen

from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.names import LINE_BREAK, PUBLISHED_WINDOW
from paracrawl_builder.rows.shaping.boilerplate.features import features_of
from paracrawl_builder.rows.shaping.boilerplate.model import (
    REACHES,
    STATE_UNITS,
    WEIGHT_UNITS,
    WEIGHTS,
    WHOLE_TEXT,
)
from paracrawl_builder.sources.crawl.web_pages import text_of_body

CREDIT = "Fitted on the dev part of the Web Content Extraction Benchmark by Murrough Foley, CC BY 4.0"
STEPS, BATCH = 1500, 96  # examples in a step
F1_WEIGHT = 6  # in the loss, against the cross-entropy
LENGTH_POWER = 0.7  # a line weighs less than its words do, so that short ones are learned too
# The pages are few, so a network that learns their labels comes out a little different each time. Several do, and the
# small one that ships learns their mean.
TEACHERS, TEACHER_WIDTH, WIDTH = 6, 12, 8
FEATURE_DROPOUT, LAYER_DROPOUT = 0.1, 0.2  # of a teacher
BEFORE_PROSE, BEFORE_ANY_LINE = 20, 4  # windows of each page
PAGE_WEIGHT = 8  # of a whole page, against one window

# The pages are English. Some examples are shown in another alphabet, or in that without spaces, as most scripts look.
OTHER_ALPHABET = {ord(letter): "ж" for letter in string.ascii_letters}
SCRIPTS, SCRIPT_SHARES = ({}, OTHER_ALPHABET, OTHER_ALPHABET | {ord(" "): "ж"}), (0.8, 0.1, 0.1)


def pages_in(path: Path) -> Iterator[tuple[list[str], str]]:
    """The lines of each, and its main text."""
    for file in sorted(path.rglob("wcxb-dev*.jsonl*")) if path.is_dir() else [path]:
        with xopen(file, "rb") as lines:
            yield from ((page["lines"], page["main"]) for page in map(json.loads, lines))
    for truth in sorted(path.glob("ground-truth/*.json")):
        with xopen(next(path.glob(f"html/{truth.stem}.html*")), "rb") as page:
            lines = [" ".join(line.split()) for line in text_of_body(page.read(), "").decode().split("\n")]
        yield list(filter(None, lines)), json.loads(truth.read_bytes())["ground_truth"]["main_content"] or ""


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def labels_of(lines: list[str], main: str) -> list[bool]:
    """The benchmark gives the main text whole. A line is part of it if it stands there, or most of its words do."""
    own = words(main)
    whole_lines, phrases = (
        {" ".join(words(line)) for line in main.split("\n")} - {""},
        set(zip(own, own[1:], own[2:], strict=False)),
    )

    def is_main(line: list[str]) -> bool:
        found = [phrase in phrases for phrase in zip(line, line[1:], line[2:], strict=False)]
        return " ".join(line) in whole_lines or (len(found) > 1 and mean(found) > 0.5)

    return [is_main(words(line)) for line in lines]


def examples_of(lines: list[str], labels: list[bool], chance: random.Random) -> Iterator[tuple[slice, float]]:
    """Lines that are the context of the line after them, and their weight: windows, and the page up to its last."""
    sizes = np.cumsum([0, *(len(line.split()) + 1 for line in lines)])
    prose = [n for n, line in enumerate(lines) if labels[n] and len(line.split()) >= 8 and n]
    ends = chance.choices(prose, k=BEFORE_PROSE) if prose else []
    for end in ends + chance.choices(range(1, len(lines)), k=BEFORE_ANY_LINE):
        yield slice(int(np.searchsorted(sizes, sizes[end] - PUBLISHED_WINDOW)), end), 1
    yield slice(0, len(lines) - 1), PAGE_WEIGHT


class Example(NamedTuple):
    """Each weighs about the same. They have a row for each line, and the last is the sentence's own."""

    features: torch.Tensor
    labels: torch.Tensor
    weights: torch.Tensor


def training_data(pages: list[tuple[list[str], str]]) -> list[Example]:
    chance, parts = random.Random(0), []
    for lines, main in (page for page in pages if len(page[0]) > 1):
        lines, labels = [line.replace(LINE_BREAK, "") for line in lines], labels_of(lines, main)
        examples = [(own, weight) for own, weight in examples_of(lines, labels, chance) if lines[own]]
        written = [[line.translate(script) for line in lines] for script in SCRIPTS]
        shown = [(chance.choices(written, SCRIPT_SHARES)[0], own) for own, _ in examples]
        contexts = ContextLines.of(pa.array([f" {LINE_BREAK} ".join([*page[own], ""]) for page, own in shown]))
        features = features_of(contexts, pa.array([page[own.stop] for page, own in shown])).T
        for (own, weight), (first, end) in zip(examples, pairwise(contexts.bounds), strict=True):
            is_main = np.array([*labels[own], False])
            sizes = np.array([*(len(line.split()) + 1 for line in lines[own]), 0]) ** LENGTH_POWER
            parts.append((features[first:end], is_main, weight * sizes / max(sizes[is_main].sum(), sizes.sum() / 4)))
    return [Example(*(torch.tensor(each, dtype=torch.float32) for each in part)) for part in parts]


def joined(batch: list[Example]) -> tuple[Example, torch.Tensor]:
    """And for each line the number of its example."""
    owners = torch.repeat_interleave(torch.tensor([len(each.labels) for each in batch]))
    return Example(*map(torch.cat, zip(*batch, strict=True))), owners


class Network(torch.nn.Module):
    """The package's `Model`, in floats and with gradients."""

    def __init__(self, examples: list[Example], width: int) -> None:
        super().__init__()
        features = torch.cat([each.features for each in examples])
        self.centre, self.spread = features.mean(dim=0), features.std(dim=0).clamp(min=1)
        self.first, self.last = torch.nn.Linear(features.shape[1], width), torch.nn.Linear(width, 1)
        self.layers = torch.nn.ModuleList(torch.nn.Linear(3 * width, width) for _ in REACHES)

    def forward(self, features: torch.Tensor, owners: torch.Tensor, with_dropout: bool = False) -> torch.Tensor:
        def thinned(values: torch.Tensor, share: float) -> torch.Tensor:
            """Alike for all lines of an example."""
            return values * dropout(torch.ones(BATCH, values.shape[1]), share, with_dropout)[owners]

        state = self.first(thinned((features - self.centre) / self.spread, FEATURE_DROPOUT)).relu()
        for reach, layer in zip(REACHES, self.layers, strict=True):
            inputs = torch.cat([state, *states_around(state, owners, reach)], dim=1)
            state = state + thinned(layer(inputs).relu(), LAYER_DROPOUT)
        return self.last(state)[:, 0]

    @torch.no_grad()
    def whole_numbers(self) -> dict[str, list]:
        def matrix(weights: torch.Tensor, bias: torch.Tensor) -> list:
            return (WEIGHT_UNITS * torch.column_stack([weights, STATE_UNITS * bias])).round().int().tolist()

        first, half_unit = self.first.weight / self.spread, 0.5 / STATE_UNITS  # since the model rounds down
        return {
            "first": matrix(STATE_UNITS * first, self.first.bias - first @ self.centre + half_unit),
            "layers": [matrix(layer.weight, layer.bias + half_unit) for layer in self.layers],
            "last": matrix(pad(self.last.weight, (0, 2 * self.last.in_features)), self.last.bias),
        }


def states_around(state: torch.Tensor, owners: torch.Tensor, reach: int) -> list[torch.Tensor]:
    if reach == WHOLE_TEXT:
        highest = torch.zeros(BATCH, state.shape[1]).scatter_reduce(0, owners[:, None].expand_as(state), state, "amax")
        return [highest[owners], state[owners.bincount().cumsum(0) - 1][owners]]
    return [state.roll(step, 0) * (owners.roll(step) == owners)[:, None] for step in (reach, -reach)]


def teachers_loss(network: Network, batch: Example, owners: torch.Tensor) -> torch.Tensor:
    def sums(values: torch.Tensor) -> torch.Tensor:
        return torch.zeros(BATCH).index_add(0, owners, values * batch.weights)

    odds, wanted = network(batch.features, owners, with_dropout=True), sums(batch.labels)
    f1 = 2 * sums(odds.sigmoid() * batch.labels) / (sums(odds.sigmoid()) + wanted + 1e-3)
    entropy = sums(binary_cross_entropy_with_logits(odds, batch.labels, reduction="none"))
    return (entropy - F1_WEIGHT * wanted * f1).mean()


def students_loss(teachers: list[Network], network: Network, batch: Example, owners: torch.Tensor) -> torch.Tensor:
    with torch.no_grad():
        taught = torch.stack([teacher(batch.features, owners) for teacher in teachers]).mean(dim=0).sigmoid()
    odds = network(batch.features, owners)
    return binary_cross_entropy_with_logits(odds, taught, batch.weights, reduction="sum") / BATCH


def trained(examples: list[Example], width: int, steps: int, loss_of: Callable[..., torch.Tensor]) -> Network:
    network = Network(examples, width)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
    for numbers in torch.randint(len(examples), (steps, BATCH)).tolist():
        optimizer.zero_grad()
        loss_of(network, *joined([examples[number] for number in numbers])).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        schedule.step()
    return network


def fitted(examples: list[Example], steps: int) -> dict[str, object]:
    torch.manual_seed(0)
    teachers = [trained(examples, TEACHER_WIDTH, steps, teachers_loss) for _ in range(TEACHERS)]
    student = trained(examples, WIDTH, 2 * steps, partial(students_loss, teachers))
    return {"credit": CREDIT, **student.whole_numbers()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", type=Path, metavar="WCXB")
    parser.add_argument("--leave-out", type=int, metavar="N", help="every Nth page from the first, to test on")
    parser.add_argument("--steps", type=int, default=STEPS, metavar="N")
    parser.add_argument("--to", type=Path, default=WEIGHTS, metavar="FILE")
    arguments = parser.parse_args()
    pages = [
        page
        for n, page in enumerate(pages_in(arguments.benchmark))
        if not arguments.leave_out or n % arguments.leave_out
    ]
    if not pages:
        parser.error(f"{arguments.benchmark} holds no pages")
    arguments.to.write_text(json.dumps(fitted(training_data(pages), arguments.steps)) + "\n")


if __name__ == "__main__":
    main()
