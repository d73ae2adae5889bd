"""Lets the user vouch for a clip's voice, and says when an edit would take in someone else's."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from voxmill.corpus.clip import Clip
from voxmill.errors import VoxmillError
from voxmill.formats.corrections import Correction
from voxmill.report.voices import UNKNOWN
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.stretches import MARGIN, SAME, Interval, overlap
from voxmill.reshape.corrections.voices import ADVICE, voice_fault
from voxmill.review.draft import Draft


def confirm(draft: Draft, line: Correction, clip: Clip) -> Correction:
    """Record that only its speaker speaks in a clip, if that is in doubt."""
    if not voice_fault(clip):
        return line
    if clip.speaker == UNKNOWN:
        raise VoxmillError("Its speaker is unknown. Give it a speaker first.")
    return replace(line, one_voice=draft.rules.voice_mark)


def after_move(draft: Draft, line: Correction, piece: Piece, span: Interval) -> Correction:
    """Take back the user's word for a clip's voice, if the clip grows into another."""
    for other in draft.pieces_of(draft.near(piece.home, *span)):
        before, now = (overlap(each, draft.times(other)) for each in (draft.times(piece), span))
        if now > max(MARGIN, before + SAME):
            return replace(line, one_voice=None)
    return line


def after_merge(line: Correction, first: Piece, second: Piece) -> Correction:
    """Keep what the user said of two clips' voices, as far as it holds of both."""
    one, other = first.clip, second.clip
    if one.speaker != other.speaker or voice_fault(one) or voice_fault(other):
        return replace(line, one_voice=None)
    said = second.correction or line
    speaker, one_voice = line.speaker or said.speaker, line.one_voice or said.one_voice
    return replace(line, speaker=speaker, one_voice=one_voice)


def intrusions(old: Sequence[Piece], new: Iterable[Piece]) -> list[str]:
    """Say what is wrong with the new pieces' voices, where that is worse than in an old piece."""
    best = min(_gravity(piece.clip) for piece in old)
    faults = (voice_fault(piece.clip) for piece in new if _gravity(piece.clip) > best)
    return [
        f"The clip will be {'rejected' if fault.rejects else 'flagged'}. "
        f"{fault.message.removesuffix(ADVICE).strip()}"
        for fault in filter(None, faults)
    ]


def _gravity(clip: Clip) -> int:
    return 1 + fault.rejects if (fault := voice_fault(clip)) else 0
