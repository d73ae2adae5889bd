"""Chooses one channel of a recording whose channels would cancel in the mix."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

from msgspec.structs import replace

from voxmill.audio.span import Span, Stamp
from voxmill.cache.digests import are_mono, may_have_channels
from voxmill.corpus.blocks import in_blocks
from voxmill.corpus.clip import Clip, Fault, has_no_faults, with_faults
from voxmill.corpus.ledger import Ledger
from voxmill.corpus.table import Corpus
from voxmill.stages.base import Context, Stage
from voxmill.steps.base import Step
from voxmill.steps.polarity import Polarity

_OF_CLIP = {"polarity": Polarity(in_blocks=False)}
_OF_RECORDING = {"polarity": Polarity(in_blocks=True)}


@dataclass
class ChooseChannels(Stage):
    """Gives each such clip its channel and a warning. A mono corpus streams straight through."""

    slices: bool
    keeps_codes: bool
    """Stored codes are trained on in place of the audio beside them."""

    def run(self, clips: Iterable[Clip], context: Context) -> Iterator[Clip]:
        @lru_cache(64)
        def has_several(path: str, stamp: Stamp) -> bool:
            return may_have_channels(Span(path, stamp), context.cache)

        def steps(clip: Clip) -> Mapping[str, Step]:
            span = clip.audio
            if not (span and self._is_mixed(clip) and has_several(span.path, span.stamp)):
                return {}
            return _OF_RECORDING if self.slices or clip.cues else _OF_CLIP

        def compared(corpus: Corpus) -> Iterator[Clip]:
            # A clip that fails here is left as it is, to fail again when it is measured.
            for outcome in context.passes.run(corpus, steps, "Comparing channels"):
                if found := outcome.results.get("polarity"):
                    yield self._in_channel(outcome.clip, int(found["channel"]), context.ledger)
                else:
                    yield outcome.clip

        for clip in (rest := iter(clips)):
            if clip.audio:
                rest = chain([clip], rest)
                break
            yield clip
        for block in (blocks := in_blocks(rest)):
            spans = [clip.audio for clip in block if clip.audio and self._is_mixed(clip)]
            if are_mono(spans, context.cache):
                yield from block
            else:
                yield from compared(Corpus.of(chain(block, chain.from_iterable(blocks))))

    def _is_mixed(self, clip: Clip) -> bool:
        """Say whether a clip's audio will be used, with whatever channels it has averaged."""
        if not clip.audio or clip.audio.channel is not None:
            return False
        return has_no_faults(clip) and not (self.keeps_codes and clip.codes)

    def _in_channel(self, clip: Clip, channel: int, ledger: Ledger) -> Clip:
        assert clip.audio
        clip = replace(clip, audio=replace(clip.audio, channel=channel))
        message = (
            "Its channels are of opposite polarity and cancel when mixed, so only channel "
            f"{channel} (counting from 0) is used. Check the microphone's wiring."
        )
        warning = Fault("out-of-phase", message, rejects=False)
        if not (self.slices or clip.cues):
            return with_faults(clip, warning)
        ledger.judge(clip, [warning])  # Once for the recording: its pieces start with no faults.
        return clip
