"""Totals what a run has found, for its verdict."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import msgspec

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import ASKED_FOR
from voxmill.corpus.table import Corpus
from voxmill.pipeline.call import Call
from voxmill.pipeline.options import Options
from voxmill.report.verdict import Amount

_USUAL_SECONDS, _NOTHING = 5.0, msgspec.Raw()
_NOT_FOR_TRAINING = {"no-speech", "not-speech", "overlapped-speech", "unsure-voice"}


class _Values(msgspec.Struct, frozen=True, gc=False):
    seconds: float = math.nan
    frames: float = 0
    codebooks: float = 0
    peak: float | None = None
    text_score: float | None = None


class _Fault(msgspec.Struct, frozen=True, gc=False):
    code: str


class _Row(msgspec.Struct, gc=False):
    """Holds the few fields of a clip that are counted. The decoder skips the others."""

    id: str
    audio: msgspec.Raw = _NOTHING
    codes: str | None = None
    codes_offset: int | None = None
    texts: msgspec.Raw = _NOTHING
    phonemes: msgspec.Raw = _NOTHING
    is_transcribed: bool = False
    measured: _Values = _Values()
    faults: tuple[_Fault, ...] = ()


@dataclass
class Findings:
    call: Call
    options: Options
    measured: Corpus
    """Every clip, the rejected ones too."""
    failure: str
    kept: Amount = field(default_factory=Amount)
    rejected: dict[str, Amount] = field(default_factory=dict)
    """The rejected clips, by their first code."""
    warned: defaultdict[str, Amount] = field(default_factory=lambda: defaultdict(Amount))
    """The kept clips, by each of their warnings."""
    unchecked: Counter[str] = field(default_factory=Counter)
    """The number of kept clips for each `Unchecked.what`."""
    untimed: int = 0
    """The number of kept clips of unknown length."""
    _last_codes: tuple[str | None, int] = (None, 0)
    _rate: float | None = None

    def count(self, kept: Corpus) -> None:
        ledger = self.call.target.ledger
        for code, clips in ledger.rejected.counts.items():
            self.rejected[code] = Amount(clips, round(ledger.rejected_seconds[code], 2))
        failed = ledger.rejected.ids() if ledger.kept < len(kept) else ()
        for row in kept.rows(_Row):
            if row.id not in failed:
                self._add(row)
        self.kept = Amount(ledger.kept, round(self.kept.seconds, 2))

    @property
    def can_be_written(self) -> bool:
        """Tell whether the clips would let `prepare` write its output."""
        ledger = self.call.target.ledger
        is_refused = self.options.running.strict and ledger.losses()
        return bool(ledger.kept) and "cannot-train" not in ledger.warnings.counts and not is_refused

    def total(self, *, asked_for: bool) -> Amount:
        parts = [part for code, part in self.rejected.items() if (code in ASKED_FOR) == asked_for]
        return Amount(sum(part.clips for part in parts), round(sum(p.seconds for p in parts), 2))

    def mendable(self) -> dict[str, Amount]:
        """Return the rejections that the user neither asked for, nor is better off with."""
        is_wanted = self.options.curation.rejects
        return {
            code: amount
            for code, amount in self.rejected.items()
            if not (code in ASKED_FOR or code in _NOT_FOR_TRAINING or is_wanted(code))
        }

    def weight(self, amount: Amount) -> float:
        """Return an amount's seconds, or an estimate where files were missing or unreadable."""
        usual = self.kept.seconds / self.kept.clips if self.kept.seconds else _USUAL_SECONDS
        return amount.seconds or amount.clips * usual

    def _add(self, row: _Row) -> None:
        if math.isnan(seconds := row.measured.seconds) and row.measured.codebooks:
            seconds = self._seconds_of_codes(row)
        if not 0 <= seconds < math.inf:
            seconds = 0.0
            self.untimed += 1
        self.kept.add(seconds)
        for fault in row.faults and set(row.faults):
            self.warned[fault.code].add(seconds)
        if not row.audio:
            self.unchecked["codes"] += 1
            return
        self.unchecked["speakers"] += 1
        self.unchecked["quality"] += row.measured.peak is None
        if row.is_transcribed:
            self.unchecked["whisper"] += 1
        elif row.texts and row.measured.text_score is None:
            self.unchecked["texts"] += 1
        elif not (row.texts or row.phonemes):
            self.unchecked["no-text"] += 1

    def _seconds_of_codes(self, row: _Row) -> float:
        codebooks = int(row.measured.codebooks)
        if (kind := (row.codes, codebooks)) != self._last_codes:  # A shard has many clips.
            clip = Clip(id=row.id, codes=row.codes, codes_offset=row.codes_offset)
            self._last_codes, self._rate = kind, self.call.target.frame_rate(clip, codebooks)
        return row.measured.frames / self._rate if self._rate else math.nan
