"""The account of a run: every clip that came in is kept or rejected."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from voxmill.corpus.clip import Clip, Fault

ASKED_FOR = frozenset({"not-selected", "duplicate"})
"""The codes of rejections that come of the user's own selection."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A rejection or a warning. `id` is empty where it concerns no one clip."""

    id: str
    code: str
    message: str
    source: str
    also: tuple[str, ...] = ()
    """The codes of a rejected clip's further faults, which `message` describes too."""


@dataclass
class Ledger:
    clips_in: int = 0
    rejected: list[Entry] = field(default_factory=list)
    warnings: list[Entry] = field(default_factory=list)
    strict_warnings: list[Entry] = field(default_factory=list)
    """Those of `warnings` that fail a strict run."""

    @property
    def kept(self) -> int:
        return self.clips_in - len(self.rejected)

    def losses(self) -> list[Entry]:
        """What fails a strict run. A clip that the user's own selection left out does not."""
        unasked = (entry for entry in self.rejected if entry.code not in ASKED_FOR)
        return [*unasked, *self.strict_warnings]

    def judge(self, clip: Clip, faults: Sequence[Fault]) -> bool:
        """Record the clip's faults, and say whether it stays. It is rejected once, for them all."""
        if not faults:
            return True
        grave = []
        for fault in dict.fromkeys(faults):
            if fault.rejects:
                grave.append(fault)
            else:
                self.warnings.append(Entry(clip.id, fault.code, fault.message, clip.source))
        if grave:
            code, *also = dict.fromkeys(fault.code for fault in grave)
            message = " Also: ".join(fault.message for fault in grave)
            self.rejected.append(Entry(clip.id, code, message, clip.source, tuple(also)))
        return not grave

    def warn(self, code: str, message: str, source: object = "", *, strict: bool = False) -> None:
        """Warn of something that concerns no one clip."""
        self.warnings.append(Entry("", code, message, str(source)))
        if strict:
            self.strict_warnings.append(self.warnings[-1])
