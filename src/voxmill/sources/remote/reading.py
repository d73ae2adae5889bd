"""Runs the readers on a mirror, and gives what they yield its URLs back."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from msgspec.structs import replace

from voxmill.audio.span import Span, Stamp
from voxmill.corpus.blocks import in_bursts
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.song import Song
from voxmill.errors import VoxmillError
from voxmill.options import ReadOptions
from voxmill.storage.urls import STORES, protocol_of, root_of, url_of, without_secrets

if TYPE_CHECKING:
    from voxmill.sources.remote.mirror import Mirror

T = TypeVar("T")

current = ContextVar["Remotes | None"]("remotes", default=None)
"""Is set while a reader runs, so that it need not be handed through every reader."""


def stored_span(span: Span) -> Span:
    """Return a span that can be opened: that of the object, if the file only stands for one."""
    remotes = current.get()
    return remotes.stored_span(span) if remotes else span


def downloaded(paths: Sequence[Path], cache: Path | None, ledger: Ledger) -> list[Path]:
    """Download the sources that are URLs, audio and all, for a trainer that opens them itself."""
    if not any(urls := list(map(url_of, paths))):
        return list(paths)
    from voxmill.sources.remote.mirror import Mirror
    from voxmill.sources.remote.needs import of_everything

    mirror = Mirror(cache, ["whole", *filter(None, urls)], ledger)
    mirror.add_sources(filter(None, urls), of_everything)
    return [mirror.path_of(url) if url else path for url, path in zip(urls, paths, strict=True)]


class Remotes:
    """Serves one reading of sources. It costs nothing until a URL is met."""

    def __init__(
        self, paths: Sequence[Path], options: ReadOptions, ledger: Ledger, cache: Path | None
    ) -> None:
        self._ledger, self._cache = ledger, cache
        self._named = [url_of(path) for path in (*paths, options.audio_dir or "")]
        self._identity = [url_of(p) or ascii(p.absolute()) for p in paths] + [str(self._named[-1])]
        self._context = copy_context()
        self._context.run(current.set, self)
        self.opened: Mirror | None = None
        self.paths, self.options = list(paths), options
        """The sources and options to read by, in which places of the mirror stand for URLs."""
        *urls, audio_dir = self._named
        if any(urls):
            self.mirror.add_sources(filter(None, urls))
            pairs = zip(urls, paths, strict=True)
            self.paths = [self.mirror.path_of(url) if url else path for url, path in pairs]
        if audio_dir:
            place = self.mirror.add_audio_dir(audio_dir)
            self.options = dataclasses.replace(options, audio_dir=place)

    @property
    def mirror(self) -> "Mirror":
        if not self.opened:
            from voxmill.sources.remote.mirror import Mirror

            self.opened = Mirror(self._cache, self._identity, self._ledger)
            self._ledger.shown = self.opened.places.shown
        return self.opened

    def allows(self, url: str) -> bool:
        """Tell whether a list may name a URL. One that the user has named may be of any kind."""
        return protocol_of(url) in STORES or root_of(url) in map(root_of, filter(None, self._named))

    def run(self, function: Callable[[], T]) -> T:
        """Call a function that makes readers."""
        with self._errors_shown():
            return self._context.run(function)

    def clips(self, read: Iterator[Clip]) -> Iterator[Clip]:
        """Yield the readers' clips, as those of the remote files."""
        with self._errors_shown():
            for burst in iter(partial(self._context.run, next, in_bursts(read), None), None):
                yield from map(self._with_urls, burst) if self.opened else burst
        for change in self._ledger.reading.changes.values():
            change.source = self._ledger.shown(change.source)

    def stored_span(self, span: Span) -> Span:
        if not (found := self.opened and self.opened.object_at(span.path)):
            return span
        return replace(span, path=found.url, stamp=Stamp(found.size, 0, 0, version=found.version))

    def _with_urls(self, clip: Clip) -> Clip:
        shown = self._ledger.shown

        def faults(found: Sequence[Fault]) -> tuple[Fault, ...]:
            return tuple(replace(fault, message=shown(fault.message)) for fault in found)

        cues = (replace(c, source=shown(c.source), faults=faults(c.faults)) for c in clip.cues)
        return replace(
            clip,
            source=shown(clip.source),
            audio=clip.audio and self.stored_span(clip.audio),
            cues=tuple(cues),
            song=clip.song and _song_with_urls(clip.song, shown),
            faults=faults(clip.faults),
        )

    @contextmanager
    def _errors_shown(self) -> Iterator[None]:
        try:
            yield
        except VoxmillError as error:
            error.args = tuple(
                without_secrets(self._ledger.shown(part)) if isinstance(part, str) else part
                for part in error.args
            )
            raise


def _song_with_urls(song: Song, shown: Callable[[str], str]) -> Song:
    return replace(
        song,
        scores=tuple(replace(score, source=shown(score.source)) for score in song.scores),
        lyrics_source=shown(song.lyrics_source),
        findings=tuple(replace(found, message=shown(found.message)) for found in song.findings),
    )
