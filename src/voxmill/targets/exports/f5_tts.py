"""The list that F5-TTS's `prepare_csv_wavs.py` reads."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from voxmill.corpus.clip import Clip, Fault
from voxmill.corpus.ledger import Ledger
from voxmill.errors import UsageError
from voxmill.formats.text import FileError, read_text
from voxmill.targets.base import Request
from voxmill.targets.exports.base import Exported, ExportOptions
from voxmill.targets.exports.wav_list import WavList

_SHORTEST, _LONGEST, _FRAME_RATE = 0.3, 30, 24_000 / 256
# By the trainer: into pinyin, a comma and plain quotes.
_REWRITTEN = re.compile("[\u3100-\u9fff;\u2018\u2019\u201c\u201d]")


@dataclass(frozen=True)
class F5Options(ExportOptions):
    vocab: Annotated[Path | None, "The model's vocab.txt, to find characters that it lacks."] = None


class F5Tts(WavList):
    """Transcribed speech in, metadata.csv and wavs/ for F5-TTS out."""

    options_type = F5Options
    rate = 24_000
    header = "audio_file|text\n"

    def __init__(self, request: Request, options: F5Options, ledger: Ledger) -> None:
        super().__init__(request, options, ledger)
        self._known = _read_vocab(options.vocab) if options.vocab else None

    def limits(self, clip: Clip) -> Iterator[Fault]:
        text, seconds = clip.texts[0], clip.measured["seconds"]
        yield from self.length_faults(clip, _SHORTEST, _LONGEST)
        if len(text) > seconds * _FRAME_RATE:
            message = (
                f"F5-TTS would cut {len(text)} characters short to fit {seconds:.2f} s. "
                "Check that the text is this clip's."
            )
            yield Fault("phoneme-rate", message)
        if self._known and (unknown := set(_REWRITTEN.sub("", text)) - self._known):
            message = (
                f"F5-TTS will read {''.join(sorted(unknown))!r} as spaces. Rewrite the text, or "
                "extend the vocabulary."
            )
            yield Fault("dropped-characters", message, rejects=False)

    def lines(self, each: Exported) -> Mapping[str, str]:
        line = io.StringIO()
        csv.writer(line, delimiter="|").writerow([self.wav_path(each), each.text])
        return {"metadata.csv": line.getvalue().removesuffix("\r\n")}


def _read_vocab(path: Path) -> set[str]:
    try:
        tokens = [line.removesuffix("\r") for line in read_text(path).split("\n")]
    except FileError as error:
        raise UsageError(f"--vocab: {error}") from None
    if tokens[0] != " ":
        raise UsageError(f"--vocab: the first line of {path} is not a space. Name a vocab.txt.")
    return set(tokens)
