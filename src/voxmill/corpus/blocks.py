"""Divides a stream of clips into blocks."""

from collections.abc import Iterable, Iterator
from zlib import crc32

from voxmill.corpus.clip import Clip

_USUAL_CLIPS, _MOST_CLIPS, _BURST = 256, 1024, 128


def in_blocks(clips: Iterable[Clip]) -> Iterator[list[Clip]]:
    """Yield the clips in lists that stay the same when a clip is added elsewhere."""
    block = []
    for clip in clips:
        block.append(clip)
        is_last = not crc32(clip.id.encode("utf-8", "replace")) % _USUAL_CLIPS
        if is_last or _is_bulky(clip) or len(block) == _MOST_CLIPS:
            yield block
            block = []
    if block:
        yield block


def in_bursts(clips: Iterable[Clip]) -> Iterator[list[Clip]]:
    """Yield the clips in short lists, to break up a long chain of generators.

    Each part of the chain then stays in the processor's caches, which saves a tenth of the time.
    """
    burst = []
    for clip in clips:
        burst.append(clip)
        if len(burst) == _BURST or _is_bulky(clip):
            yield burst
            burst = []
    if burst:
        yield burst


def _is_bulky(clip: Clip) -> bool:
    return bool(clip.cues or clip.heard or clip.turns or clip.curves or clip.song)
