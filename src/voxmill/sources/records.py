"""From a record of named fields to a clip. Lists, tables and manifests all come through here."""

import math
from collections.abc import Mapping

from voxmill.audio.span import Span
from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.split import named_split
from voxmill.errors import ClipError
from voxmill.sources.locate import Found, Locator

# What each field is called in the wild, the preferred name first.
ALIASES = {
    "audio": (
        *("path", "audio_filepath", "audio_path", "audio_file", "audio", "wav_path", "wav"),
        *("wav_filename", "file_path", "filepath", "file_name", "filename", "file"),
    ),
    "codes": ("codes_filepath",),
    "codes_offset": ("codes_offset",),
    "text": ("normalized_text", "text", "sentence", "transcript", "transcription"),
    "speaker": ("speaker", "speaker_name", "speaker_id", "spk", "client_id"),
    "language": ("language", "lang", "locale"),
    "id": ("id", "utt_id", "utterance_id"),
    "start": ("offset", "start", "start_time"),
    "end": ("end", "end_time"),
    "duration": ("duration",),
    "channel": ("channel",),
    "split": ("split",),
}


def canonical(fields: Mapping[str, str]) -> dict[str, str]:
    """The fields that voxmill knows, under its own names. Of two aliases, a filled one wins."""
    record = {}
    for name, aliases in ALIASES.items():
        if values := [fields[alias] for alias in aliases if alias in fields]:
            record[name] = next(filter(str.strip, values), "")
    return record


def bad_line(source: str, name: str, problem: tuple[str, str]) -> Clip:
    return Clip(id=name.strip()[:100], source=source, faults=(Fault(*problem),))


def blank_faults(texts: tuple[str, ...], where: str = "The text") -> list[Fault]:
    if all(map(str.strip, texts)):
        return []
    return [Fault("empty-text", f"{where} is empty. Write what is said, or leave the clip out.")]


def clip_of(record: Mapping[str, str], source: str, locator: Locator) -> Clip:
    """Without a `text`, the clip has not been transcribed. An empty one is a fault."""
    found = _files(record, locator)
    texts = (record["text"],) if "text" in record else ()
    faults = [*found.faults, *blank_faults(texts)]
    name, audio, listed = record.get("id", "").strip(), None, None
    try:
        start, duration, channel = _extent(record)
        if start is None:
            listed, duration = duration, None
        if found.audio:
            audio = Span.of(found.audio, start=start or 0, duration=duration, channel=channel)
        name = name or span_name(found.name, start, duration, channel)
    except ClipError as error:
        faults.append(Fault(error.code, error.message))
    offset = record.get("codes_offset", "").strip()
    # Codes beside a recording are those of the whole of it.
    is_whole = "codes" in record or not (audio and (audio.start or audio.duration))
    return Clip(
        id=name or found.name,
        source=source,
        speaker=record.get("speaker", ""),
        language=record.get("language", ""),
        split=named_split(record.get("split", "")),
        audio=audio,
        listed_seconds=listed,
        codes=found.codes if is_whole else None,
        codes_offset=int(offset) if offset.isdecimal() else None,
        texts=texts,
        faults=tuple(faults),
    )


def span_name(name: str, start: float | None, duration: float | None, channel: int | None) -> str:
    if channel is not None:
        name += f"_ch{channel}"
    if start is not None:
        name += f"_{round(start * 1000):07d}"
        name += f"-{round((start + duration) * 1000):07d}" if duration else ""
    return name


def _files(record: Mapping[str, str], locator: Locator) -> Found:
    audio, codes = (record.get(name, "").strip() for name in ("audio", "codes"))
    if not (audio or codes):
        if "no_audio" in record:
            return Found("")
        return Found("", faults=(Fault("bad-row", "The row names no audio file. Add its path."),))
    found = locator.find(audio or codes)
    if audio and codes:
        return Found(found.name, found.audio, locator.find(codes).codes, found.faults)
    return found


def _extent(record: Mapping[str, str]) -> tuple[float | None, float | None, int | None]:
    start, end, duration, channel = (
        _number(name, record.get(name, "")) for name in ("start", "end", "duration", "channel")
    )
    if end is not None:
        start = start or 0.0
        duration = end - start
    if start is not None and duration is not None and duration <= 0:
        raise ClipError("bad-number", f"The clip lasts {duration:g} s. Correct its times.")
    return start, duration, None if channel is None else int(channel)


def _number(name: str, text: str) -> float | None:
    """Seconds may also be written as on a clock: 1:02:03.5."""
    if not text.strip():
        return None
    try:
        parts = [float(part) for part in text.replace(",", ".").split(":")]
    except ValueError:
        parts = [math.nan]
    value = sum(part * 60**place for place, part in enumerate(parts[:-4:-1]))
    if len(parts) > 3 or not 0 <= value < 1e7 or (name == "channel" and value % 1):
        unit = "a whole number, from 0" if name == "channel" else "seconds, such as 1.25"
        raise ClipError("bad-number", f"The {name} is {text[:40]!r}. Write it as {unit}.")
    return value
