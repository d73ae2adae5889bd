"""Takes the markup out of a source's clips, and gives them the speakers and languages it names."""

import itertools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from voxmill.corpus.blocks import in_bursts
from voxmill.corpus.clip import Clip, Fault, with_faults
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.sources.base import Source, speaker_of
from voxmill.text.languages import normalise_language
from voxmill.text.markup.draft import Replacements
from voxmill.text.markup.names import NUMBERED
from voxmill.text.markup.transcripts import Transcripts, may_hold_markup
from voxmill.text.scripts import bare_language

_SAMPLE = 100
"""The number of first clips that decide whether `Word:` is a label in a source."""


def without_markup(source: Source, ledger: Ledger) -> Iterator[Clip]:
    """Read a source's clips, with only what is said left in their texts and cues."""
    clips = itertools.chain.from_iterable(in_bursts(source.clips(ledger)))
    first = list(itertools.islice(clips, _SAMPLE))
    cleaner = _Cleaner(source, ledger, [clip.texts[0] for clip in first if clip.texts])
    has_replacements = bool(source.options.replace)
    for clip in itertools.chain(first, clips):
        for text in clip.texts:
            if has_replacements or may_hold_markup(text):
                clip = cleaner.clean_texts(clip)
                break
        yield cleaner.clean_cues(clip) if clip.cues else clip
    cleaner.warn_of_merged_speakers()


def with_numbered_speakers_apart(clips: Iterable[Clip]) -> Iterator[Clip]:
    """Put its recording's id before a name such as SPEAKER_00, if several recordings have one.

    A diarizer numbers the voices of each recording afresh.
    """
    clips = iter(clips)
    for clip in clips:
        if not (clip.cues and _has_numbered_speakers(clip)):
            yield clip
            continue
        rest = Corpus.of(itertools.chain([clip], clips))
        are_several = sum(map(_has_numbered_speakers, rest)) > 1
        yield from map(_with_id_in_speakers, rest) if are_several else rest


def _has_numbered_speakers(clip: Clip) -> bool:
    return any(re.fullmatch(NUMBERED, cue.speaker) for cue in clip.cues)


def _with_id_in_speakers(clip: Clip) -> Clip:
    prefix = re.sub("[/:]+", "-", clip.id)
    cues = (
        replace(cue, speaker=f"{prefix}-{cue.speaker}")
        if re.fullmatch(NUMBERED, cue.speaker)
        else cue
        for cue in clip.cues
    )
    return replace(clip, cues=tuple(cues))


class _Cleaner:
    def __init__(self, source: Source, ledger: Ledger, sample: list[str]) -> None:
        self._source, self._options, self._ledger = source, source.options, ledger
        self._replacements = Replacements(source.options.replace)
        directions = source.options.directions or "remove"
        self._transcripts = Transcripts(self._replacements, directions, sample)
        self._overruled: dict[str, None] = {}
        """The first few speakers' names that --speaker replaced."""

    def clean_texts(self, clip: Clip) -> Clip:
        if self._options.keep_markup:
            drafts = [self._replacements.apply(text) for text in clip.texts]
        else:
            drafts = [self._transcripts.clean(text, self._language(clip)) for text in clip.texts]
        if not any(draft.changes or draft.faults for draft in drafts):
            return clip
        for draft in drafts:
            draft.count(self._ledger.reading, clip.source)
        faults = dict.fromkeys(fault for draft in drafts for fault in draft.faults)
        texts = tuple(draft.text for draft in drafts if draft.text)
        pronunciation = "" if drafts[0].is_reworded else clip.pronunciation
        clip = replace(
            clip, texts=texts, pronunciation=pronunciation, faults=(*clip.faults, *faults)
        )
        return _with_language(self._with_speaker(clip, drafts[0].names), drafts[0].languages)

    def clean_cues(self, clip: Clip) -> Clip:
        from voxmill.text.markup.subtitles import spoken_cues

        cues, languages = spoken_cues(
            clip.cues,
            self._replacements,
            self._language(clip),
            self._ledger.reading,
            keeps_directions=self._options.directions == "keep",
        )
        # The recording's own warnings do not reach the clips that are cut from it.
        tagged = _with_language(replace(clip, faults=()), languages)
        for fault in tagged.faults:
            self._ledger.warn(fault.code, fault.message, clip.source)
        return replace(clip, cues=cues, language=tagged.language)

    def warn_of_merged_speakers(self) -> None:
        if len(self._overruled) > 1:
            message = (
                f"Its texts name several speakers ({', '.join(self._overruled)}), and --speaker "
                f"makes them all {self._options.speaker}. If they are several people, leave it out."
            )
            self._ledger.warn("markup-removed", message, self._source.path)

    def _language(self, clip: Clip) -> str:
        return normalise_language(clip.language.strip() or self._options.language or "")

    def _with_speaker(self, clip: Clip, names: list[str]) -> Clip:
        names = list(dict.fromkeys(names))
        if len(names) > 1:
            message = (
                f"The labels of several speakers were left out: {', '.join(names[:5])}. "
                "If several people speak, give each a clip of their own."
            )
            return with_faults(clip, Fault("markup-removed", message, rejects=False))
        if not names or self._states_speaker(clip):
            return clip
        if not self._options.speaker:
            return replace(clip, speaker=names[0])
        if len(self._overruled) < 5:
            self._overruled[names[0]] = None
        return clip

    def _states_speaker(self, clip: Clip) -> bool:
        """Tell a speaker that a list or a tier gives from one that is only a folder's name."""
        from voxmill.sources.folder import Folder

        if not isinstance(self._source, Folder):
            return bool(clip.speaker.strip())
        return clip.speaker not in ("", self._source.speaker, speaker_of(Path(clip.source).parent))


def _with_language(clip: Clip, tags: list[str]) -> Clip:
    """Give a clip the language of its tags, unless they disagree or its source states another."""
    tags = list(dict.fromkeys(tags))
    stated = clip.language.strip()
    if len(tags) == 1 and not stated:
        return replace(clip, language=tags[0])
    if len(tags) > 1:
        message = (
            f"Its tags name several languages ({', '.join(tags)}), and a clip has only one. "
            "Check that the trainer reads them all in the one that it is given."
        )
    elif tags and bare_language(stated) != bare_language(tags[0]):
        message = f"Its tags say {tags[0]}, and its source {stated}, which is used. Correct one."
    else:
        return clip
    return with_faults(clip, Fault("mixed-languages", message, rejects=False))
