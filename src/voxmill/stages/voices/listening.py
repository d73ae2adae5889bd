"""Takes recordings through the models that find their turns, many at a time and in chunks."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from voxmill.corpus.clip import Clip, Fault, has_no_faults, with_faults
from voxmill.corpus.table import Corpus
from voxmill.engine.passes import Passes
from voxmill.reshape.corrections.clip_edits import without_text
from voxmill.stages.load_models import SpeechModels
from voxmill.steps.base import Arrays, Step
from voxmill.steps.speech import Speech, gaps_of
from voxmill.voices.activity import read_activity
from voxmill.voices.diarization import Diarization
from voxmill.voices.turns import Turns

_SPEECH = {"speech": Speech()}
_BATCH_SECONDS, _BATCH_CLIPS = 10 * 3600, 10_000  # Their results are held in memory together.
_Results = dict[int, list[Arrays]]


@dataclass
class _Recording:
    clip: Clip
    seconds: float
    """0 if it is not to be heard."""
    faults: list[Fault] = field(default_factory=list)


def listen(
    corpus: Corpus,
    models: SpeechModels,
    passes: Passes,
    is_wanted: Callable[[Clip, float], bool] | None = None,
) -> Iterator[tuple[Clip, Turns | None]]:
    """Yield each clip with its turns: none if it has no speech, has faults, or is not wanted.

    `is_wanted` is given a clip and its seconds, and must hold of a longer clip too. Without it, a
    clip whose faults are all of its text is heard too, since a correction may mend those.
    """

    def steps(clip: Clip) -> Mapping[str, Step]:
        is_heard = clip.audio and has_no_faults(clip if is_wanted else without_text(clip))
        return _SPEECH if is_heard and (not is_wanted or is_wanted(clip, math.inf)) else {}

    lengths, faults = np.zeros(len(corpus)), dict[int, list[Fault]]()
    for row, outcome in enumerate(passes.run(corpus, steps, "Finding speech")):
        if outcome.faults:
            faults[row] = outcome.faults
        elif speech := outcome.results.get("speech"):
            seconds = float(speech["seconds"])
            lengths[row] = seconds * (not is_wanted or is_wanted(outcome.clip, seconds))
    batch, total = list[_Recording](), 0.0
    for row, clip in enumerate(corpus):
        batch.append(_Recording(clip, float(lengths[row]), faults.pop(row, [])))
        total += lengths[row]
        if total >= _BATCH_SECONDS or len(batch) == _BATCH_CLIPS or row == len(corpus) - 1:
            yield from _heard(batch, models, passes)
            batch, total = [], 0.0


def _heard(
    batch: list[_Recording], models: SpeechModels, passes: Passes
) -> Iterator[tuple[Clip, Turns | None]]:
    def compute(step: Step, title: str, parts: Mapping[int, Iterable[Clip]]) -> _Results:
        """Return the results of each recording's parts, or else give the recording their faults."""
        rows = [(row, part) for row, each in parts.items() for part in each]
        found: _Results = {}
        results = passes.compute(Corpus.of(part for _, part in rows), step, title) if rows else ()
        for (row, _), (result, faults) in zip(rows, results, strict=True):
            batch[row].faults += faults
            found.setdefault(row, []).append(result or {})
        return {row: each for row, each in found.items() if not batch[row].faults}

    wanted = {row: [each.clip] for row, each in enumerate(batch) if each.seconds}
    speech = compute(Speech(), "Finding speech", wanted)
    gaps = {row: found for row, (each,) in speech.items() if len(found := gaps_of(each))}
    chunks = {
        row: dict(models.segmentation.chunks(batch[row].clip, batch[row].seconds)) for row in gaps
    }
    parts = {row: each.values() for row, each in chunks.items()}
    drafts = {
        row: Diarization(gaps[row], read_activity(_joined(chunks[row], results), gaps[row]))
        for row, results in compute(models.segmentation, "Finding turns", parts).items()
    }
    for title in ("Hearing voices", "Hearing changes of voice"):
        stretches = {
            row: models.voiceprints.chunks(batch[row].clip, draft.wanted())
            for row, draft in drafts.items()
            if not batch[row].faults
        }
        for row, results in compute(models.voiceprints, title, stretches).items():
            drafts[row].take(np.concatenate([each["prints"] for each in results]))
    for row, each in enumerate(batch):
        turns = drafts[row].turns() if row in drafts and not each.faults else None
        yield with_faults(each.clip, *each.faults[:1]), turns


def _joined(starts: Iterable[float], chunks: list[Arrays]) -> Arrays:
    """Make one recording's activity of its chunks', which start at these seconds."""
    windows = [start + chunk["starts"] for start, chunk in zip(starts, chunks, strict=True)]
    chances = np.concatenate([chunk["chances"] for chunk in chunks])
    return {"chances": chances, "starts": np.concatenate(windows)}
