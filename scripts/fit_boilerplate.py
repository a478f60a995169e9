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
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch
from xopen import xopen

from paracrawl_builder.core.text.context_lines import ContextLines
from paracrawl_builder.names import LINE_BREAK, PUBLISHED_WINDOW
from paracrawl_builder.rows.shaping.boilerplate.features import features_of
from paracrawl_builder.rows.shaping.boilerplate.model import SHIFT, WEIGHTS
from paracrawl_builder.sources.crawl.web_pages import text_of_body

CREDIT = "Fitted on the dev part of the Web Content Extraction Benchmark by Murrough Foley, CC BY 4.0"
HIDDEN, STEPS, BATCH = 24, 2000, 96  # units, and examples in a step
F1_WEIGHT = 4  # in the loss, against the cross-entropy
BEFORE_PROSE, BEFORE_ANY_LINE = 8, 2  # windows of each page
PAGE_WEIGHT = 4  # of a whole page, against one window
LARGEST_WEIGHT = 500  # as a whole number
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
    """Each weighs about the same, and within it each line by its words."""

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
        for (own, weight), first in zip(examples, contexts.bounds, strict=False):
            is_main, sizes = np.array(labels[own]), np.array([len(line.split()) + 1 for line in lines[own]])
            weights = weight * sizes / max(sizes[is_main].sum(), sizes.sum() / 4)
            parts.append((features[first : first + len(sizes)], is_main, weights))
    return [Example(*(torch.tensor(each, dtype=torch.float32) for each in part)) for part in parts]


def loss_of(odds: torch.Tensor, batch: list[Example]) -> torch.Tensor:
    _, labels, weights = map(torch.cat, zip(*batch, strict=True))
    owners = torch.repeat_interleave(torch.tensor([len(each.labels) for each in batch]))

    def sums(values: torch.Tensor) -> torch.Tensor:
        return torch.zeros(len(batch)).index_add(0, owners, values * weights)

    wanted = sums(labels)
    f1 = 2 * sums(odds.sigmoid() * labels) / (sums(odds.sigmoid()) + wanted + 1e-3)
    entropy = sums(torch.nn.functional.binary_cross_entropy_with_logits(odds, labels, reduction="none"))
    return (entropy - F1_WEIGHT * wanted * f1).mean()


def fitted(examples: list[Example], steps: int) -> dict[str, object]:
    torch.manual_seed(0)
    chance, features = random.Random(0), torch.cat([each.features for each in examples])
    centre, spread = features.mean(dim=0), features.std(dim=0).clamp(min=1)
    hidden, output = torch.nn.Linear(features.shape[1], HIDDEN), torch.nn.Linear(HIDDEN, 1)
    network = torch.nn.Sequential(hidden, torch.nn.ReLU(), output)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, total_steps=steps)
    for _ in range(steps):
        batch = chance.choices(examples, k=BATCH)
        optimizer.zero_grad()
        loss_of(network((torch.cat([each.features for each in batch]) - centre) / spread)[:, 0], batch).backward()
        optimizer.step()
        schedule.step()

    first = hidden.weight.detach() / spread
    first_scale, second_scale = LARGEST_WEIGHT / first.abs().max(), LARGEST_WEIGHT / output.weight.detach().abs().max()
    scale = first_scale / SHIFT * second_scale
    layers = {
        "hidden": first * first_scale,
        "hidden_bias": (hidden.bias - first @ centre) * first_scale + SHIFT / 2,
        "output": output.weight[0] * second_scale,
        "output_bias": output.bias[0] * scale,
        "scale": scale,
    }
    return {"credit": CREDIT} | {name: values.detach().round().int().tolist() for name, values in layers.items()}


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
