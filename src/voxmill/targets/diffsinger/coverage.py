"""How often each phoneme, note and glide occurs in what was written."""

from collections import Counter

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.formats.diffsinger.config import Config
from voxmill.formats.diffsinger.labels import note_name
from voxmill.formats.diffsinger.tokens import TokenTable
from voxmill.output.folder import OutputFolder
from voxmill.report.chart import bar_chart

# For each count: its chart's file, its title, and the fix for a gap, if a gap is a fault.
_KINDS = {
    "phonemes": (
        "phoneme",
        "Phonemes",
        "Add clips that use them, or take them out of the dictionary.",
    ),
    "notes": ("midi", "Notes", None),
    "glides": ("glide", "Glides", "Label some, or take them out of glide_types."),
}


class Coverage:
    def __init__(self, config: Config, tokens: TokenTable) -> None:
        self._config = config
        self._tokens = tokens
        self._phonemes: Counter[int | None] = Counter()
        self._notes: Counter[int] = Counter()
        self._glides: Counter[str] = Counter()

    def add(self, clip: Clip) -> None:
        self._phonemes.update(self._tokens.token(label, clip.language) for label in clip.phonemes)
        self._notes.update(round(note) for note in clip.notes if note is not None)
        self._glides.update(clip.glides or ["none"] * len(clip.notes))

    def publish(self, folder: OutputFolder, ledger: Ledger) -> dict[str, dict[str, int]]:
        """Draw the charts, warn of gaps, and return the counts."""
        found = self._counts()
        for kind, counts in found.items():
            stem, title, fix = _KINDS[kind]
            chart = bar_chart(f"{title}: times used", counts, zero_is_gap=bool(fix))
            folder.write(f"{stem}_distribution.jpg", chart)
            if fix and (gaps := [name for name, count in counts.items() if not count]):
                message = (
                    f"No kept clip uses these {kind}, so the model will not learn them: "
                    f"{', '.join(gaps)}. {fix}"
                )
                ledger.warn("coverage-gap", message, strict=True)
        return found

    def _counts(self) -> dict[str, dict[str, int]]:
        members = enumerate(self._tokens.members, 1)
        counts = {"phonemes": {"=".join(group): self._phonemes[token] for token, group in members}}
        if self._notes:
            keys = range(min(self._notes), max(self._notes) + 1)
            counts["notes"] = {note_name(key): self._notes[key] for key in keys}
            if self._config.use_glide_embed:
                types = ("none", *self._config.glide_types)
                counts["glides"] = {glide: self._glides[glide] for glide in types}
        return counts
