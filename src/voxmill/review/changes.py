"""Defines and applies the changes that the page can ask for."""

import threading
from typing import TypeAlias, assert_never

import msgspec

from voxmill.errors import VoxmillError
from voxmill.review.editor import Editor
from voxmill.review.label_edits import LabelEdit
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
    agreed: str | None = None
    """The question that the user has said yes to."""


class Split(_OfClip):
    at: float
    text_at: int


class Merge(_OfClip):
    agreed: str | None = None
    """The question that the user has said yes to."""


class Drop(_OfClip):
    dropped: bool


class Label(_OfClip):
    edit: LabelEdit


class DropAll(_Change):
    query: str
    count: int
    """The number of clips that the user agreed to."""
    dropped: bool = True
    """False to restore the clips."""


class NameSpeaker(_Change):
    name: str
    new: str
    agreed: str | None = None
    """The question that the user has said yes to, if another speaker has the new name."""


class DropSpeaker(_Change):
    name: str
    dropped: bool


class Undo(_Change):
    pass


class Redo(_Change):
    pass


Change: TypeAlias = (
    Relabel
    | Move
    | Split
    | Merge
    | Drop
    | Label
    | DropAll
    | NameSpeaker
    | DropSpeaker
    | Undo
    | Redo
)


class Changes:
    """Makes changes one at a time, for any number of threads."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._lock = editor, threading.Lock()
        self._was_idle = False
        """True if the last change that was asked for was refused, or changed nothing."""

    def make(self, change: Change) -> tuple[list[Row], str]:
        """Return the rows that now stand where the change was made, and its name if it has one."""
        with self._lock:
            was_idle, before = self._was_idle, self._editor.changes
            self._was_idle = not isinstance(change, Undo | Redo)
            if was_idle and isinstance(change, Undo):  # It is meant for that, not the one before.
                raise VoxmillError(
                    "What you tried last changed nothing. Undo again for the change before it."
                )
            rows = _apply(change, self._editor)
            if self._editor.changes == before:
                return rows, ""
            self._was_idle = False
            return rows, self._editor.last_change


def _apply(change: Change, editor: Editor) -> list[Row]:
    if isinstance(change, _OfClip) and change.seen:
        _require_seen(editor.row(change.key), change.seen)
    match change:
        case Relabel(text, speaker, language, key=key):
            return editor.relabel(key, text=text, speaker=speaker, language=language)
        case Move(start, end, agreed, key=key):
            return editor.move(key, start, end, agreed)
        case Split(at, text_at, key=key):
            return editor.split(key, at, text_at)
        case Merge(agreed, key=key):
            return editor.merge(key, agreed)
        case Drop(dropped, key=key):
            return editor.drop(key, dropped)
        case Label(edit, key=key):
            return editor.edit_labels(key, edit)
        case DropAll():
            _drop_all(change, editor)
            return []
        case NameSpeaker(name, new, agreed):
            editor.rename_speaker(name, new, agreed)
            return []
        case DropSpeaker(name, dropped):
            editor.drop_speaker(name, dropped)
            return []
        case Undo():
            return editor.undo()
        case Redo():
            return editor.redo()
        case _:
            assert_never(change)


def _drop_all(change: DropAll, editor: Editor) -> None:
    count = editor.count_matching(change.query, dropped=change.dropped)
    if not count:
        raise VoxmillError(f"No {'kept' if change.dropped else 'dropped'} clip matches the filter.")
    if count != change.count:  # Another tab may be open.
        raise VoxmillError(f"{count:,} clips match now, not {change.count:,}. Look again.")
    if not editor.drop_matching(change.query, change.dropped):
        raise VoxmillError(
            "Their speaker is dropped, or other clips have been moved over these. "
            "Restore the speaker, or move those back first."
        )


def _require_seen(row: Row, revision: str) -> None:
    if row.revision != revision:
        verb = "dropped" if row.is_dropped else "changed"
        now = "its labels are shown afresh" if row.phones else f"its text is now {row.text[:200]!r}"
        raise VoxmillError(f"Another tab has {verb} it, and {now}.")
