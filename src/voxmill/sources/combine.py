"""From what several sources read to one corpus, with tidy fields and no id twice."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.split import QUALIFIER
from voxmill.corpus.table import Corpus
from voxmill.sources.base import Source, distinct_names
from voxmill.text.languages import normalise_language


def combine(sources: Sequence[Source], ledger: Ledger) -> Iterator[Clip]:
    """An id that two sources use gets each one's name in front: `studio::001`."""
    clips = (
        _tidy(clip, source, number)
        for number, source in enumerate(sources)
        for clip in source.clips(ledger)
    )
    return reject_repeats(_qualified(Corpus.of(clips), sources) if len(sources) > 1 else clips)


def reject_repeats(clips: Iterable[Clip]) -> Iterator[Clip]:
    first_seen: dict[str, str] = {}
    for clip in clips:
        if clip.id in first_seen:
            message = f"It repeats {first_seen[clip.id]}. Delete or rename one of them."
            clip = replace(clip, faults=(Fault("repeated-name", message), *clip.faults))
        elif not any(fault.rejects for fault in clip.faults):
            first_seen[clip.id] = clip.source
        yield clip


def _tidy(clip: Clip, source: Source, number: int) -> Clip:
    return replace(
        clip,
        dataset=number,
        speaker=clip.speaker.strip() or source.speaker,
        language=normalise_language(clip.language.strip() or source.options.language or ""),
        texts=tuple([" ".join(text.split()) for text in clip.texts]),
    )


def _qualified(corpus: Corpus, sources: Sequence[Source]) -> Iterator[Clip]:
    """The same id for the same sound is left alone, to be rejected as a repeat."""
    sounds: dict[str, set[object]] = {}
    uses = Counter(
        name for name, _ in set(zip(*map(corpus.column, ("id", "dataset")), strict=True))
    )
    for clip in corpus:
        if uses[clip.id] > 1:
            sounds.setdefault(clip.id, set()).add(_sound(clip))
    names = distinct_names([source.path for source in sources])
    for clip in corpus:
        is_shared = len(sounds.get(clip.id, ())) > 1
        yield replace(clip, id=names[clip.dataset] + QUALIFIER + clip.id) if is_shared else clip


def _sound(clip: Clip) -> object:
    if span := clip.audio:
        return Path(span.path).resolve(), span.start, span.channel
    return Path(clip.codes).resolve() if clip.codes else clip.source
