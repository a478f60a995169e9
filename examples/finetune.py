"""Fine-tunes a small translation model on streamed contexts, and scores a contrastive set with and without context.

paracrawl-context testset contrapro.json --pair eng-deu --documents documents --out contrastive
python examples/finetune.py --contrastive contrastive --steps 1000
"""

import argparse
from itertools import count, islice

import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from paracrawl_builder.names import Pair, language_name
from paracrawl_context import load_dataset, score

CONTEXT_TOKENS, SENTENCE_TOKENS = 256, 128


class Translator:
    def __init__(self, name: str, pair: Pair) -> None:
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForSeq2SeqLM.from_pretrained(name).to(self.device)
        self.task = f"translate {language_name(pair.source)} to {language_name(pair.target)}: "

    def losses(self, sources: list[str], contexts: list[str], targets: list[str]) -> tuple[torch.Tensor, int]:
        """The negative log-likelihood of each target, and the number of their tokens."""
        inputs = []
        for source, context in zip(sources, contexts, strict=True):
            # The end of a context is what matters, so it is cut from the left.
            before = self.tokenizer.encode(context.replace("<docline>", " "), add_special_tokens=False)
            sentence = self.tokenizer.encode(self.task + source, truncation=True, max_length=SENTENCE_TOKENS)
            inputs.append({"input_ids": before[-CONTEXT_TOKENS:] + sentence})
        batch = self.tokenizer.pad(inputs, return_tensors="pt").to(self.device)
        wanted = self.tokenizer(
            text_target=targets, padding=True, truncation=True, max_length=SENTENCE_TOKENS, return_tensors="pt"
        )
        labels = wanted.input_ids.masked_fill(wanted.attention_mask == 0, -100).to(self.device)
        logits = self.model(**batch, labels=labels).logits
        losses = torch.nn.functional.cross_entropy(logits.transpose(1, 2), labels, reduction="none")
        return losses.sum(dim=1), int(wanted.attention_mask.sum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--pair", type=Pair.parse, default="eng-deu")
    parser.add_argument("--prebuilt", help="a built folder or a repository (the published one)")
    parser.add_argument("--contrastive", required=True, help="a folder made by `testset` from a contrastive set")
    parser.add_argument("--model", default="google-t5/t5-small")
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--save", help="folder for the tuned model")
    arguments = parser.parse_args()
    source, target = arguments.pair.languages
    config, context = f"{arguments.pair}.src_contexts", f"{source}_context"

    torch.manual_seed(0)
    translator = Translator(arguments.model, arguments.pair)
    optimizer = torch.optim.AdamW(translator.model.parameters(), lr=1e-4)
    stream = load_dataset(config, prebuilt=arguments.prebuilt, split="train", streaming=True, draw=True)
    stream = stream.shuffle(seed=0, buffer_size=10_000)

    def batches():
        for epoch in count():
            stream.set_epoch(epoch)  # a new order, and a new context for every sentence
            yield from stream.iter(arguments.batch)

    translator.model.train()
    for step, batch in enumerate(islice(batches(), arguments.steps), 1):
        losses, tokens = translator.losses(batch[source], batch[context], batch[target])
        (losses.sum() / tokens).backward()
        optimizer.step()
        optimizer.zero_grad()
        print(f"step {step}: loss {losses.sum().item() / tokens:.3f}", flush=True)
    if arguments.save:
        translator.model.save_pretrained(arguments.save)
        translator.tokenizer.save_pretrained(arguments.save)

    translator.model.eval()
    examples = next(iter(load_dataset(config, prebuilt=arguments.contrastive).values()))
    for name, with_context in (("with context", True), ("without context", False)):
        scores = []
        for example in examples:
            targets = [example[target], *example[f"{target}_variants"]]
            sources, contexts = [example[source]] * len(targets), [example[context] * with_context] * len(targets)
            with torch.no_grad():
                losses, _ = translator.losses(sources, contexts, targets)
            scores += losses.tolist()
        print(f"{name}:\n{score(arguments.contrastive, config, scores=scores, better='lower')}")


if __name__ == "__main__":
    main()
