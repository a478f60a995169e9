"""Before much is fetched or written: saying how much, and seeing that it fits."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from paracrawl_builder.dataset.loading.fetching import stored_batches
from paracrawl_builder.dataset.loading.reading import Piece
from paracrawl_builder.engine import Tally
from paracrawl_builder.errors import RunError, logger
from paracrawl_builder.files.disk import shortage, shown_size
from paracrawl_builder.rows.pipeline import Pipeline
from paracrawl_builder.rows.stage import Surveying

LARGE = 100_000_000  # bytes
LESS = 'For less, use streaming=True, sample=, columns=, window= or a slice such as split="train[:1000]".'


def remote_bytes(pieces: Sequence[Piece]) -> int:
    """About what reading them fetches from the Hub."""
    portions = [portion for piece in pieces for portion in piece.portions]
    remote = {shard for shard in {portion.span.shard for portion in portions} if shard.is_remote}
    size = sum(portion.high - portion.low for portion in portions if portion.span.shard in remote)
    if not size or not (read := next((read for piece in pieces for read in piece.reads(0)), None)):
        return 0
    wanted, whole = (sum(end - start for start, end in each.ranges) for each in (read, read._replace(columns=None)))
    return size * wanted // whole


def announce(pieces: Sequence[Piece], purpose: str) -> None:
    if (size := remote_bytes(pieces)) >= LARGE:
        logger.warning(f"{pieces[0].stored.config}: fetching about {shown_size(size)} from the Hub, {purpose}.")


def finished_bytes(pieces: Sequence[Piece], pipeline: Pipeline) -> int:
    """About what their rows take as Arrow, going by the first row group. Little is not worth the estimate."""
    size = sum(piece.weight for piece in pieces)
    if size < LARGE:
        return 0
    pipeline = pipeline.with_stages(stage for stage in pipeline.stages if not isinstance(stage, Surveying))
    trip = pipeline.trip(pieces[0], 0, Tally(), os.cpu_count() or 1)
    read = next(read for piece in pieces for read in piece.reads(0))
    results = (pipeline.run(pieces[0].stored.neutral(batch), trip) for _, batch in stored_batches([read]))
    finished = sum(pipeline.finished(rows).nbytes for rows in results if rows)
    return int(size * finished / sum(end - start for start, end in read.footer.ranges(read.rows.group)))


def require_room(what: object, needs: Mapping[Path, int]) -> None:
    if short := shortage(needs.items()):
        raise RunError(f"{what} needs about {short}. Nothing has been written. Choose another cache_dir. {LESS}")
