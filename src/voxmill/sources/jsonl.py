"""JSON Lines manifests: NeMo's, Hugging Face's `metadata.jsonl`, and voxmill's own."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from voxmill.corpus.clip import Clip
from voxmill.corpus.ledger import Ledger
from voxmill.formats.corrections import is_corrections
from voxmill.formats.text import read_lines
from voxmill.options import ReadOptions
from voxmill.sources.base import Source
from voxmill.sources.locate import Locator
from voxmill.sources.records import Row, bad_line, canonical, clip_of, clip_of_row

MANIFEST = "clips.jsonl"
_FIELDS = msgspec.json.Decoder(dict[str, Any])


class JsonLines(Source):
    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(_manifest_in(path) or path, options)

    @classmethod
    def recognises(cls, path: Path, options: ReadOptions) -> bool:
        if path.is_dir():
            return _manifest_in(path) is not None
        return path.suffix.lower() in (".jsonl", ".json", ".ndjson")

    def clips(self, ledger: Ledger) -> Iterator[Clip]:
        locator = Locator(self.path.parent, self.options.audio_dir)
        decode, path = msgspec.json.Decoder(Row).decode, str(self.path)
        for number, line, problem in read_lines(self.path, self.options.encoding):
            if not (text := line.strip()):
                continue
            source = f"{path}:{number}"
            if problem:
                yield bad_line(source, "", problem)
                continue
            try:
                row = decode(text)
            except (msgspec.DecodeError, RecursionError):  # Other names, or something to mend.
                yield _clip(text, source, locator)
                continue
            if not (row.text and row.text.strip()):  # NeMo's way to say that there is none.
                row.text = None
            yield clip_of_row(row, source, locator)


def _clip(line: str, source: str, locator: Locator) -> Clip:
    try:
        fields = _FIELDS.decode(line)
    except (msgspec.DecodeError, RecursionError) as error:
        fix = "Write one object per line, with each backslash doubled."
        return bad_line(source, "", ("bad-row", f"The line is not usable: {error}. {fix}"))
    if not "".join(fields).islower():
        fields = {key.lower(): value for key, value in fields.items()}
    if isinstance(audio := fields.get("audio"), dict):  # Hugging Face's form.
        fields["audio"] = audio.get("path")
    record = canonical(fields)
    if fields.get("audio_filepath", "") is None and "id" in record:  # As the manifest writes it.
        record["no_audio"] = ""
    if record.get("text") == "":
        del record["text"]
    clip = clip_of(record, source, locator)
    if isinstance(others := fields.get("other_texts"), list):
        return msgspec.structs.replace(clip, texts=(*clip.texts, *map(str, others)))
    return clip


def _manifest_in(folder: Path) -> Path | None:
    if (folder / "metadata.jsonl").is_file():
        return folder / "metadata.jsonl"
    if not (folder / MANIFEST).is_file():
        return None
    # Written into a corpus's own folder, it is an output, and the corpus is still the source.
    others = (e for e in os.scandir(folder) if not e.name.startswith((".", "voxmill-", MANIFEST)))
    return None if any(not is_corrections(entry.path) for entry in others) else folder / MANIFEST
