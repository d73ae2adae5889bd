"""The changes that the page can ask for."""

from typing import TypeAlias, assert_never

import msgspec

from voxmill.errors import VoxmillError
from voxmill.review.editor import Editor, Row


class _Change(msgspec.Struct, tag_field="do", tag=str.lower, forbid_unknown_fields=True):
    pass


class Relabel(_Change):
    key: str
    text: str | None = None
    speaker: str | None = None
    language: str | None = None


class Move(_Change):
    key: str
    start: float
    end: float


class Split(_Change):
    key: str
    at: float
    text_at: int


class Merge(_Change):
    key: str


class Drop(_Change):
    key: str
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
    match change:
        case Relabel(key, text, speaker, language):
            return editor.relabel(key, text=text, speaker=speaker, language=language)
        case Move(key, start, end):
            return editor.move(key, start, end)
        case Split(key, at, text_at):
            return editor.split(key, at, text_at)
        case Merge(key):
            return editor.merge(key)
        case Drop(key, dropped):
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
