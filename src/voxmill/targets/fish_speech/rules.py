"""Says what fish-speech's shards need of a clip, and cleans a text as its builder does."""

import re
from collections.abc import Iterator

from voxmill.corpus.clip import Clip, Fault, has_no_faults
from voxmill.formats.fish_speech.writing import encode_rows
from voxmill.steps.base import Arrays
from voxmill.steps.codes import CheckCodes, EncodedCodes
from voxmill.targets.digits import digit_faults
from voxmill.targets.faults import MISSING_TEXT
from voxmill.text.numbers import has_digit

CHECK, CODES = {"check": CheckCodes()}, {"codes": EncodedCodes()}
_MARKUP = (re.compile(r"\{.*?\}"), re.compile(r"<.*?>"))


def clean(text: str) -> str:
    """Remove what is in `{}` and `<>`, and collapse spaces. Like the builder, it trims nothing."""
    if "{" in text or "<" in text:
        for markup in _MARKUP:
            text = markup.sub(" ", text)
    if "  " not in text and text.isprintable():  # No other white space is printable.
        return text
    words = " ".join(text.split())
    start = " " if text[:1].isspace() else ""
    return start + words + (" " if words and text[-1].isspace() else "")


def rows_of(codes: Arrays) -> tuple[bytes, int]:
    """Return a sentence's encoded rows and its frames, from the result for stored or new codes."""
    if "rows" in codes:
        return codes["rows"].tobytes(), codes["frames"].item()
    return encode_rows(codes["codes"]), codes["codes"].shape[1]


def input_faults(clip: Clip, *, has_codes: bool) -> Iterator[Fault]:
    """Yield the faults of a clip that lacks codes or text, or whose text has markup."""
    if not has_no_faults(clip):
        return
    if not has_codes:
        yield Fault(
            "missing-codes",
            "It has no .npy of codes beside it. `voxmill prepare fish-speech` encodes audio "
            "if it is given --trainer-dir.",
        )
    if not clip.texts:
        yield MISSING_TEXT
    for text in clip.texts:
        if ("{" in text or "<" in text) and (cleaned := clean(text)).split() != text.split():
            found = f"Without what is in {{}} and <>, {text[:200]!r} is {cleaned[:200]!r}."
            if cleaned.strip():
                yield Fault("markup-removed", found, rejects=False)
            else:
                yield Fault("empty-text", f"{found} Write what is said.")


def number_faults(clip: Clip) -> list[Fault]:
    """Return a warning if any of a clip's texts has digits outside its markup."""
    if not (any(map(has_digit, clip.texts)) and has_no_faults(clip)):
        return []
    return digit_faults(clip, " ".join(map(clean, clip.texts)), "fish-speech does not spell out")
