"""From what several sources read to one corpus, with tidy fields and no id twice."""

import os
from collections.abc import Iterable, Iterator, Sequence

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
    if len(sources) == 1:
        return reject_repeats(clips)
    return reject_repeats(_across_sources(Corpus.of(clips), sources))


def reject_repeats(clips: Iterable[Clip]) -> Iterator[Clip]:
    first_seen: dict[str, str] = {}
    for clip in clips:
        if clip.id in first_seen and not (clip.faults and clip.faults[0].code == "repeated-name"):
            message = f"It repeats {first_seen[clip.id]}. Delete or rename one of them."
            clip = replace(clip, faults=(Fault("repeated-name", message), *clip.faults))
        elif not (clip.faults and any(fault.rejects for fault in clip.faults)):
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


def _across_sources(corpus: Corpus, sources: Sequence[Source]) -> Iterator[Clip]:
    """Reject a sound that an earlier source has, and qualify the ids that are still shared."""
    first: dict[object, tuple[int, str]] = {}
    users: dict[str, set[int]] = {}
    for clip in corpus:
        if first.setdefault(_sound(clip), (clip.dataset, clip.source))[0] == clip.dataset:
            users.setdefault(clip.id, set()).add(clip.dataset)
    names = distinct_names([source.path for source in sources])
    for clip in corpus:
        dataset, source = first[_sound(clip)]
        if dataset != clip.dataset:
            message = f"It is the same sound as {source}. Name only one of the two sources."
            yield replace(clip, faults=(Fault("repeated-name", message), *clip.faults))
        elif len(users[clip.id]) > 1:
            yield replace(clip, id=names[clip.dataset] + QUALIFIER + clip.id)
        else:
            yield clip


def _sound(clip: Clip) -> object:
    if span := clip.audio:
        return os.path.realpath(span.path), span.start, span.channel
    return os.path.realpath(clip.codes) if clip.codes else clip.source
