"""Describes a recording's sound tracks: how many there are, which is read, and when it starts."""

from contextlib import suppress
from typing import NamedTuple

from voxmill.audio.opening import open_recording
from voxmill.audio.span import Span

_MARKING_DEFAULT = (".mp4", ".m4v", ".mov", ".mkv", ".mka", ".webm")
_OF_ONE_TRACK = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".aac", ".aiff")
_PRIMING_SECONDS = 0.05  # An encoder's delay, which some containers count and others do not.


class Tracks(NamedTuple):
    total: int = 1
    chosen: int = 0
    """The track that is decoded, counting from 0."""
    delay: float = 0.0
    """The time that a player shows at its first sample, in seconds."""


def may_mark_default(path: str) -> bool:
    """Tell whether a track other than the first may be chosen.

    It goes by the name, or every clip of a corpus would have to be opened for its cache key.
    """
    return path.lower().endswith(_MARKING_DEFAULT)


def may_have_tracks(path: str) -> bool:
    return not path.lower().endswith(_OF_ONE_TRACK)


def read_tracks(span: Span) -> Tracks:
    """Describe the tracks, as one plain track if none decodes. Raise `OSError` if unreadable."""
    from voxmill.audio import container

    with (
        suppress(container.UndecodableError),
        container.decoding_errors(),
        open_recording(span) as file,
        container.open_container(file) as opened,
    ):
        delay = container.start_delay(opened, chosen := container.choose_track(opened, span.path))
        return Tracks(len(opened.streams.audio), chosen, delay if delay > _PRIMING_SECONDS else 0.0)
    return Tracks()
