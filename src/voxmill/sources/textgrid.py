"""Praat TextGrids: a tier per speaker, and a clip per labelled interval."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip, Fault
from voxmill.formats.text import EncodingError, FileError, read_bytes, read_text
from voxmill.options import ReadOptions
from voxmill.sources.records import bad_line, span_name

# An aligner's tiers hold the words of one utterance, not the utterances of a speaker.
_ALIGNED = re.compile(r"(?:(.*) - )?(words?|phones?|phonemes?)", re.IGNORECASE)
_PAUSES = {"sil", "sp", "<eps>", "<sil>"}


def textgrid_clips(grid: str, audio: str, name: str, options: ReadOptions) -> Iterator[Clip]:
    from voxmill.audio.decode import count_channels

    try:
        tiers = _read(Path(grid), options.encoding)
    except FileError as error:
        code = "bad-encoding" if isinstance(error, EncodingError) else "bad-textgrid"
        yield bad_line(grid, name, (code, str(error)))
        return
    if aligned := {tier: match for tier in tiers if (match := _ALIGNED.fullmatch(tier))}:
        words = [tier for tier, match in aligned.items() if match[2].lower().startswith("w")]
        if (
            aligned.keys() >= {tier for tier in tiers if tiers[tier]}
            and len(words) == 1
            and tiers[words[0]]
        ):
            text = " ".join(label for _, _, label in tiers[words[0]] if label not in _PAUSES)
            speaker = aligned[words[0]][1] or ""
            yield Clip(id=name, source=grid, speaker=speaker, audio=Span.of(audio), texts=(text,))
            return
        tiers = {tier: entries for tier, entries in tiers.items() if tier not in aligned}
    if not any(tiers.values()):
        message = (
            "No tier holds utterances; an aligner's words will do only for one speaker. "
            "Name a tier after each speaker, and label its intervals."
        )
        yield Clip(id=name, source=grid, faults=(Fault("bad-textgrid", message),))
    has_own_channel = len(tiers) > 1 and count_channels(audio) == len(tiers)
    for number, (speaker, intervals) in enumerate(tiers.items()):
        for start, end, text in intervals:
            channel = number if has_own_channel else None
            yield Clip(
                id=span_name(f"{name}_{speaker}", start, end - start, None),
                source=f"{grid} ({speaker}, {start:.2f} s)",
                speaker=speaker,
                audio=Span.of(audio, start=max(start, 0), duration=end - start, channel=channel),
                texts=(text,),
            )


def _require_whole(path: Path) -> None:
    """praatio takes a file that stops between two entries for a shorter one."""
    content = read_bytes(path).replace(b"\0", b"")  # The keywords are ASCII in any encoding.
    tiers = re.search(rb"<exists>\s*(?:size\s*=\s*)?(\d+)", content)
    intervals = sum(map(int, re.findall(rb"intervals: size\s*=\s*(\d+)", content)))
    has_tiers = not tiers or len(re.findall(rb'"(Interval|Text)Tier"', content)) >= int(tiers[1])
    if not has_tiers or len(re.findall(rb"intervals\s*\[", content)) < intervals:
        raise FileError(f"{path} is cut short. Save it again.")


def _read(path: Path, encoding: str) -> dict[str, list[tuple[float, float, str]]]:
    """The labelled intervals of each interval tier."""
    from praatio import textgrid
    from praatio.utilities import textgrid_io

    _require_whole(path)
    tiers: list[tuple[str, Any]]
    try:
        if encoding == ReadOptions.encoding:  # Praat writes UTF-8 or UTF-16; praatio reads both.
            grid = textgrid.openTextgrid(str(path), False, "silence", "rename")
            tiers = [(t.name, t.entries) for t in grid.tiers if t.tierType == "IntervalTier"]
        else:
            parsed = textgrid_io.parseTextgridStr(read_text(path, encoding), False)["tiers"]
            tiers = [(t["name"], t["entries"]) for t in parsed if t["class"] == "IntervalTier"]
        return {
            name.strip(): [(float(a), float(b), text) for a, b, text in entries if text.strip()]
            for name, entries in tiers
        }
    except FileError:
        raise
    except UnicodeError as error:
        raise EncodingError(path, encoding, error) from None
    except Exception as error:  # praatio lets out whatever its parsing trips over.
        raise FileError(f"{path} is not a whole TextGrid ({error}). Save it again.") from None
