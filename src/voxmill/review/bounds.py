"""Where a clip's start and end may go."""

from voxmill.audio.decode import declared_seconds
from voxmill.errors import VoxmillError
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.stretches import SAME
from voxmill.review.draft import Draft

SHORTEST = 0.05


def within_file(draft: Draft, piece: Piece, start: float, end: float) -> tuple[float, float]:
    assert piece.clip.audio
    seconds = draft.recordings.end(piece.home)
    if end > seconds and (source := draft.clip(piece.home).audio) and source.duration:
        seconds = max(seconds, declared_seconds(source.path))
    if not (start >= 0 and start + SHORTEST <= min(end, seconds) and end < seconds + SHORTEST):
        raise VoxmillError(
            f"A clip cannot run from {start:.2f} to {end:.2f} s. It must lie within its "
            f"recording, and last {SHORTEST} s or more."
        )
    return round(start, 6), round(min(end, float(seconds)), 6)


def require_free(draft: Draft, piece: Piece, *stretches: tuple[float, float]) -> None:
    for start, end in stretches:
        for other in draft.pieces_of(draft.near(piece.home, start, end)):
            first, last = draft.times(other)
            if min(last, end) - max(first, start) > SAME and not other.is_dropped:
                raise VoxmillError(
                    f"It would overlap {other.clip.id}, at {first:.2f} to {last:.2f} s. "
                    "Move or drop that clip first, or merge the two."
                )
