"""Groups the corrections that affect each other, and so must be fitted together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from voxmill.corpus.clip import Clip
from voxmill.formats.corrections import Correction
from voxmill.reshape.corrections.clip_edits import CorrectionRules
from voxmill.reshape.corrections.fitting import Fitting, plainly_dropped
from voxmill.reshape.corrections.pieces import Piece
from voxmill.reshape.corrections.whole_speakers import WholeSpeakers


@dataclass(frozen=True, eq=False, slots=True)
class Patch:
    rows: tuple[int, ...]
    corrections: tuple[Correction, ...]


@dataclass
class Plan:
    """Describes what some rows would become."""

    speakers: WholeSpeakers
    rows: list[int] = field(default_factory=list)
    patches: list[Patch] = field(default_factory=list)
    pieces: dict[int, Sequence[Piece]] = field(default_factory=dict)
    """The pieces of the rows that would differ from the source."""
    stale: dict[Correction, str] = field(default_factory=dict)
    """The corrections that do not fit, and why. One that is in a patch too fits in part."""

    def fit(
        self, clips: Mapping[int, Clip], lines: Iterable[Correction], rules: CorrectionRules
    ) -> None:
        """Fit corrections to rows of one recording, and add the result to the plan."""
        self.rows += clips
        if not (distinct := list(dict.fromkeys(lines))):
            return
        if len(clips) == len(distinct) == 1:
            [(row, clip)], [line] = clips.items(), distinct
            if piece := plainly_dropped(row, clip, line):
                self.patches.append(Patch((row,), (line,)))
                self.pieces[row] = [piece]
                return
        fitting = Fitting(clips, distinct, rules)
        self.patches += _patches_of(fitting)
        self.pieces.update(fitting.pieces)
        self.stale.update(fitting.stale)

    def refused(self) -> Iterator[tuple[Correction, str]]:
        """Yield the corrections that would have no effect at all."""
        applied = {c for patch in self.patches for c in patch.corrections} if self.stale else ()
        return ((line, reason) for line, reason in self.stale.items() if line not in applied)


def _patches_of(fitting: Fitting) -> Iterable[Patch]:
    patches: dict[int, Patch] = {}
    for correction, rows in fitting.applied:
        joined = dict.fromkeys(patches[row] for row in rows if row in patches)
        patch = Patch(
            tuple(sorted({*rows, *(row for old in joined for row in old.rows)})),
            (*(each for old in joined for each in old.corrections), correction),
        )
        patches.update(dict.fromkeys(patch.rows, patch))
    return dict.fromkeys(patches.values())
