"""Checks that two clips can be merged, and asks before a change that may be a slip."""

from collections.abc import Sequence

from voxmill.errors import VoxmillError
from voxmill.reshape.corrections.pieces import Piece


class Question(VoxmillError):  # noqa: N818 - nothing is wrong
    """Asks the user to confirm a change, by requesting it again with this message."""


def require_agreement(concerns: Sequence[str], agreed: str | None) -> None:
    if concerns and (question := " ".join(concerns)) != agreed:
        raise Question(question)


def require_mergeable(first: Piece, second: Piece) -> None:
    one, other = first.clip, second.clip
    for piece in (first, second):
        if piece.is_dropped:
            raise VoxmillError(f"{piece.clip.id} is dropped. To merge it, restore it first.")
        if not piece.clip.texts and (one.texts or other.texts):
            raise VoxmillError(
                f"{piece.clip.id} has no text, so the merged clip would lack its words. "
                "Write them first."
            )


def differences(first: Piece, second: Piece) -> list[str]:
    one, other = first.clip, second.clip
    labels = ("speaker", one.speaker, other.speaker), ("language", one.language, other.language)
    found = [
        f"The {name} of {one.id} is {_quoted(mine)}, and that of {other.id} is {_quoted(theirs)}."
        for name, mine, theirs in labels
        if mine != theirs
    ]
    return [*found, "The merged clip keeps the first one's."] if found else []


def _quoted(label: str) -> str:
    return f"“{label}”" if label else "not given"
