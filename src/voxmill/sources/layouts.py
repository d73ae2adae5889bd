"""Names the columns of the known layouts of lists with no header."""

from collections.abc import Sequence

import msgspec

from voxmill.formats.bars import trimmed
from voxmill.sources.columns import SKIP
from voxmill.sources.plausibility import Kind, kind_of


class Layout(msgspec.Struct, frozen=True):
    """Names the columns of a list. The text may hold the delimiter."""

    names: Sequence[str]
    has_text_twice: bool = False
    """True for LJSpeech, which repeats the text with its numbers spelled out."""

    def cells(self, fields: list[str], delimiter: str) -> dict[str, str] | None:
        """Name a line's fields. Return None if there are too few, or no telling which is which."""
        if self.has_text_twice:
            name, *texts = trimmed(fields)
            if len(texts) == 3 and not texts[1]:  # The bar between them was typed twice.
                del texts[1]
            half, is_odd = divmod(len(texts), 2)
            if not texts or (half and is_odd):
                return None
            first, second = delimiter.join(texts[:half]), delimiter.join(texts[half:])
            return {"path": name, SKIP: first, "text": second}
        extra = len(fields) - len(self.names)
        # A bar at the very end of a text may be Hindi's full stop.
        if extra > 0 and (self.names[-1] != "text" or len(self.names) < 4 or delimiter != "|"):
            fields = trimmed(fields)
            extra = len(fields) - len(self.names)
        if extra < 0 or (extra and "text" not in self.names):
            return None
        if extra:
            start = self.names.index("text")
            end = start + extra + 1
            if Kind.SENTENCE in map(kind_of, fields[end:]):
                return None
            fields = [*fields[:start], delimiter.join(fields[start:end]), *fields[end:]]
        return dict(zip(self.names, fields, strict=True))

    def __str__(self) -> str:
        return ",".join(self.names)


GPT_SOVITS = Layout(("path", "speaker", "language", "text"))
BERT_VITS2 = Layout((*GPT_SOVITS.names, "pronunciation", "tones", "word2ph"))
PATHS = Layout(("path",))
ONE_SPEAKER = Layout(("path", "text"))
LJSPEECH = Layout(("path", SKIP, "text"), has_text_twice=True)
PIPER = Layout(("path", "speaker", "text"))
