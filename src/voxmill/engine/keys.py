"""Makes cache keys, which hash everything that a step's result depends on, and nothing else."""

from collections.abc import Callable
from functools import lru_cache, partial

from voxmill.audio import DECODING_VERSION
from voxmill.audio.span import Span, Stamp
from voxmill.cache.digests import sound_digest
from voxmill.cache.store import Store
from voxmill.corpus.clip import MISSING_AUDIO, Clip
from voxmill.errors import ClipError
from voxmill.hashing import digest
from voxmill.steps.base import Step, dependencies, settings
from voxmill.steps.source_code import code_digest, value_digest


class Keys:
    """Makes the keys of one run."""

    def __init__(self, cache: Store) -> None:
        code_of: Callable[[type], bytes | None] = lru_cache(None)(code_digest)
        self.identity = lru_cache(4096)(lambda step: _identity(step, code_of(type(step))))
        self._plan = lru_cache(4096)(
            lambda step: (self.identity(step), bool(step.audio_format()), dependencies(step))
        )
        self._content = lru_cache(4096)(partial(_content, cache))

    def of(self, step: Step, clip: Clip) -> bytes:
        """Return a result's key. Raise `ClipError` if audio is missing, `OSError` if unreadable."""
        identity, reads_audio, needed = self._plan(step)
        audio = None
        if reads_audio:
            if (span := clip.audio) is None:
                raise ClipError(MISSING_AUDIO.code, MISSING_AUDIO.message)
            gain = [] if span.gain == 1 else [span.gain]
            if isinstance(content := self._content(span.path, span.stamp), OSError):
                raise content.with_traceback(None)
            audio = content, span.start, span.duration, span.channel, *gain
        earlier = {name: self.of(other, clip) for name, other in needed.items()} if needed else {}
        return digest(identity, audio, step.labels(clip), earlier)


def _content(cache: Store, path: str, stamp: Stamp) -> bytes | OSError:
    """Return a file's hash, or why it is unreadable, so that its other steps do not try again."""
    try:
        return sound_digest(Span(path, stamp), cache)
    except OSError as error:
        return error


def _identity(step: Step, code: bytes | None) -> bytes:
    """Hash a step apart from any clip. A built-in step's `version` stands for its `code`."""
    form = step.audio_format()
    decoding = form and (type(form).__name__, form, DECODING_VERSION)
    if code is None:
        return digest(step.name, step.version, settings(step), decoding, step.environment())
    # A user's setting may be a function or a model, and a format may have code of its own.
    own = value_digest([{name: getattr(step, name) for name in settings(step)}, form])
    return digest(step.name, step.version, own, decoding, step.environment(), code)
