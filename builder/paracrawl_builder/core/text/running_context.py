"""Contexts in the published form, for sentences that come as a list instead of on a page."""

from collections import deque

from paracrawl_builder.core.text.flatten import without_markers
from paracrawl_builder.names import LINE_BREAK


def preceding(sentences: list[str], starts_paragraph: list[bool], window: int) -> list[str]:
    """For each sentence, the last `window` tokens before it. The first has none."""
    tokens: deque[str] = deque(maxlen=window)
    contexts = []
    for sentence, starts in zip(sentences, starts_paragraph, strict=True):
        if starts and tokens and tokens[-1] != LINE_BREAK:
            tokens.append(LINE_BREAK)
        contexts.append(" ".join(tokens))
        tokens.extend(without_markers(sentence.encode()).decode().split())
    return contexts
