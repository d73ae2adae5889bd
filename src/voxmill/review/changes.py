"""The changes that the page can ask for."""

from typing import TypeAlias, assert_never

import msgspec

from voxmill.errors import VoxmillError
from voxmill.review.editor import Editor
from voxmill.review.rows import Row


class _Change(msgspec.Struct, tag_field="do", tag=str.lower, forbid_unknown_fields=True):
    pass


class _OfClip(_Change, kw_only=True):
    key: str
    seen: str | None = None
    """The row's `revision` on the page."""


class Relabel(_OfClip):
    text: str | None = None
    speaker: str | None = None
    language: str | None = None


class Move(_OfClip):
    start: float
    end: float


class Split(_OfClip):
    at: float
    text_at: int


class Merge(_OfClip):
    pass


class Drop(_OfClip):
    dropped: bool


class DropAll(_Change):
    query: str
    count: int
    """How many matches the user agreed to."""


class Undo(_Change):
    pass


Change: TypeAlias = Relabel | Move | Split | Merge | Drop | DropAll | Undo


def apply(change: Change, editor: Editor) -> list[Row]:
    """The rows that now stand where the change was made."""
    if isinstance(change, _OfClip) and change.seen:
        _require_seen(editor.row(change.key), change.seen)
    match change:
        case Relabel(text, speaker, language, key=key):
            return editor.relabel(key, text=text, speaker=speaker, language=language)
        case Move(start, end, key=key):
            return editor.move(key, start, end)
        case Split(at, text_at, key=key):
            return editor.split(key, at, text_at)
        case Merge(key=key):
            return editor.merge(key)
        case Drop(dropped, key=key):
            return editor.drop(key, dropped)
        case DropAll(query, agreed):
            if (count := editor.find(query, 0, 0)[0]) != agreed:  # Another tab may be open.
                raise VoxmillError(f"{count:,} clips match now, not {agreed:,}. Look again.")
            editor.drop_matching(query)
            return []
        case Undo():
            return editor.undo()
        case _:
            assert_never(change)


def _require_seen(row: Row, revision: str) -> None:
    if row.revision != revision:
        deed = "dropped" if row.is_dropped else "changed"
        raise VoxmillError(f"Another tab has {deed} it, and its text is now {row.text[:200]!r}.")
