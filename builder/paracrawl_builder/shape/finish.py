"""What happens to rows last, whichever view they are of and wherever they come from."""

from dataclasses import dataclass

import pyarrow as pa

from paracrawl_builder.options import Options
from paracrawl_builder.shape.block_lists import blocked_texts, blocked_urls
from paracrawl_builder.shape.leaks import HOLDS_TEST_SENTENCE, holds_test_sentence, load_tests
from paracrawl_builder.shape.shaper import Shaper


def check_lists(options: Options) -> None:
    """Reads the user's lists now, so that a faulty one does not end a build after its scan."""
    nothing = pa.array([], pa.string())
    if options.contexts.block_domains:
        blocked_urls(nothing, options.contexts.block_domains)
    if options.shaping.block_words:
        blocked_texts(nothing, options.shaping.block_words)
    if options.filters.exclude_tests:
        load_tests(options.filters.exclude_tests)


@dataclass(frozen=True)
class Finish:
    shaper: Shaper
    tests: tuple[str, ...]  # test sets to keep out

    def __call__(
        self, batch: pa.RecordBatch, epoch: int = 0, keep_tests: bool = False
    ) -> tuple[pa.RecordBatch, dict[str, int]]:
        """The rows that stay, and how many went for each reason."""
        lost = {}
        if self.tests and not keep_tests and batch.num_rows:
            # Before shaping, which could cut a test sentence in two.
            leaks = holds_test_sentence(batch, self.tests)
            batch, lost = batch.filter(~leaks), {HOLDS_TEST_SENTENCE: int(leaks.sum())}
        if self.shaper.is_needed and batch.num_rows:
            batch, more = self.shaper(batch, epoch)
            lost |= more
        return batch, lost
