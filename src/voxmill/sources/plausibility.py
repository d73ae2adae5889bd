# ruff: noqa: RUF001
"""Judges whether the columns of a list or table hold what they are taken for.

A sentence is no speaker or language, and a number or a tag is no transcript.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum, StrEnum
from functools import lru_cache
from typing import NamedTuple

from voxmill.patterns import compiled_on_use
from voxmill.sources.listing import AUDIO
from voxmill.storage.urls import is_url


class Kind(StrEnum):
    """Classifies a cell by its look. The values are words for messages."""

    EMPTY = "nothing"
    AUDIO = "names of recordings"
    FILE = "file names"
    INTEGER = "whole numbers"
    DECIMAL = "decimal numbers"
    NUMBERS = "rows of numbers"
    LANGUAGE = "language tags"
    MOOD = "moods"
    TAG = "tags"
    PHONES = "phones"
    WORDS = "a word or two"
    SENTENCE = "sentences"


# Only those that are seldom a person's name. Any tag will do where a layout has a place for one.
_CODES = (
    "en zh ja jp ko kr yue cn de fr es it pt ru nl pl tr ar hi vi th uk cs sv fi hu ro el fa ca"
)
_LANGUAGES = (
    "eng jpn kor zho cmn english chinese japanese korean cantonese mandarin german french spanish "
    "中文 英文 日文 韩文 粤语 日本語 英語 中国語 한국어"
)
_MOODS = (
    "neutral normal default other calm happy happiness joy sad sadness angry anger fear fearful "
    "disgust disgusted surprise surprised excited amused sleepy whisper whispering "
    "中立 生气 快乐 开心 伤心 难过 惊喜 惊讶 害怕 厌恶 通常 喜び 怒り 悲しみ 驚き"
)
_FILES = "npy npz pt pth pkl txt lab json textgrid csv spec f0 ark"
_PHONE = r"(?:[A-Z]|[A-Z]{2}[012]?|[a-zü:]{1,7}[1-5]|sp|sil|spn|rr|[^\w\s]+)"
_PATTERNS = {
    Kind.EMPTY: r"[\W_]*",
    Kind.INTEGER: r"-?\d+(?:\.0)?",
    Kind.DECIMAL: r"-?\d*[.,]\d+(?:e[-+]?\d+)?|\d+(?::\d\d){1,2}(?:[.,]\d+)?",
    Kind.NUMBERS: r"-?[\d.]+(?: +-?[\d.]+)+",
    Kind.FILE: rf"(?i:.+\.(?:{_FILES.replace(' ', '|')}))",
    Kind.LANGUAGE: (
        rf"(?:all_)?(?:{_CODES.replace(' ', '|')}|{_CODES.upper().replace(' ', '|')})"
        rf"(?i:[-_](?:[a-z]{{2}}|han[st]))?|(?i:{_LANGUAGES.replace(' ', '|')})"
    ),
    Kind.MOOD: rf"(?i:{_MOODS.replace(' ', '|')})",
    Kind.PHONES: rf"\{{[^{{}}]+ [^{{}}]+\}}|(?=.*[^\W\d][0-5]){_PHONE}(?: +{_PHONE})+",
    Kind.TAG: r"(?a:(?=.*[\d_])[\w#@/\\-]+(?:\.[\w-]+)*)|\[\w+\]|<\w+>",
}
_SHAPE = compiled_on_use("|".join(f"(?P<{kind.name}>{regex})" for kind, regex in _PATTERNS.items()))
_STOP = compiled_on_use(
    "[,\u3001\u3002\uff0c\uff01\uff1f\u0964\u061f]\\W*\\w\\w|[!?\u2026\u3001\u3002\uff01\uff1f\u0964\u061f]"
    r"|(?<!\b[A-Z])(?<!\b[JS]r)[.,][\"'\u201d\u2019)]*$"
)
_UNSPACED = compiled_on_use("[\u0e00-\u0eff\u3041-\u30fa\u30fc\u3400-\u9fff]{8}")
_MOST_NAME_WORDS = 4
_WITHIN_NAMES = compiled_on_use(r"(?: (?:of|the|and|de|del|la|van|von|der))+(?= [A-Z])")
# Names have commas, brackets and many kana too, but seldom any of these.
_SURELY_PROSE = compiled_on_use(
    r"[、。，！？…।؟]|\b[^\W\d_A-Z]\w*,? [^\W\d_A-Z]|\s[^\W\d_A-Z]\w*[.!?]|(?:\S+\s+){4}\S|\S{16}"
)


@lru_cache(4096)
def kind_of(cell: str) -> Kind:
    cell = cell.strip()
    if is_url(cell):
        cell = cell.partition("?")[0]
    if cell.strip("\"'\u201c\u201d\u202c").lower().endswith(AUDIO):
        return Kind.AUDIO
    if shape := _SHAPE.fullmatch(cell if len(cell) < 1000 else cell[:1000] + cell[-1]):
        return Kind[str(shape.lastgroup)]
    words = len(cell.split())
    is_long = words > _MOST_NAME_WORDS or (words > 2 and not cell.istitle())
    return Kind.SENTENCE if is_long or _STOP.search(cell) or _UNSPACED.search(cell) else Kind.WORDS


def could_be_name(cell: str) -> bool:
    """Tell whether a cell may be a name, as `Smith, John` may, though it looks like a sentence."""
    if kind_of(cell) not in (Kind.SENTENCE, Kind.PHONES):
        return True
    return not _SURELY_PROSE.search(_WITHIN_NAMES.sub("", cell[:200]))


class Column:
    """Describes a column from its cells in the first rows."""

    def __init__(self, cells: Iterable[str]) -> None:
        self.cells = [cell.strip() for cell in cells]
        self.kinds = Counter(map(kind_of, self.cells))
        self.values = [cell for cell in self.cells if kind_of(cell) != Kind.EMPTY]
        self.kind = self._prevailing_kind()

    @property
    def repeats(self) -> bool:
        """True if its values come at least twice on average, as speakers do."""
        return 2 * len(set(self.values)) <= len(self.values)

    @property
    def is_prose(self) -> bool:
        return self.kind in (Kind.SENTENCE, Kind.PHONES)

    @property
    def could_be_names(self) -> bool:
        return 3 * sum(map(could_be_name, self.values)) > 2 * len(self.values)

    def is_usual(self, cell: str) -> bool:
        return self.cells.count(cell.strip()) >= min(2, len(self.cells))

    def _prevailing_kind(self) -> Kind:
        filled = Counter(map(kind_of, self.values))
        if not filled:
            return Kind.EMPTY
        if 3 * filled[Kind.SENTENCE] >= filled.total():  # Among them are always some short ones.
            return Kind.SENTENCE
        if filled[Kind.DECIMAL]:
            filled[Kind.DECIMAL] += filled.pop(Kind.INTEGER, 0)
        return filled.most_common(1)[0][0]


class Doubt(IntEnum):
    ODD = 1
    """Accepted, with a warning unless a header or --columns names the column."""
    UNLIKELY = 2
    """Accepted only if a header or --columns names the column, and with a warning."""
    WRONG = 3


class Objection(NamedTuple):
    doubt: Doubt
    reason: str


def worst_objection(fields: Mapping[str, Column], others: Iterable[Column]) -> Objection | None:
    """Judge the columns that were taken for `fields`, given the `others` that were not."""
    return max(_objections(fields, list(others)), default=None, key=lambda found: found.doubt)


def _objections(fields: Mapping[str, Column], others: list[Column]) -> Iterator[Objection]:
    path, text, speaker, language = (
        fields.get(name) or Column(()) for name in ("path", "text", "speaker", "language")
    )
    names_files = language.kind in (Kind.AUDIO, Kind.FILE)
    if names_files or (language.is_prose and not language.could_be_names):
        yield Objection(Doubt.WRONG, f"its languages would be {language.kind}")
    elif language.is_prose or language.kind in (Kind.INTEGER, Kind.DECIMAL, Kind.MOOD):
        yield Objection(Doubt.UNLIKELY, f"its languages would be {language.kind}")
    # A language between two other fields leaves little doubt about which is which.
    is_anchored = language.kind == Kind.LANGUAGE and bool(speaker.values)
    if doubt := _doubt_speaker(speaker, text, is_anchored=is_anchored):
        yield Objection(doubt, f"its speakers would be {speaker.kind}, and its texts {text.kind}")
    if doubt := _doubt_text(text, path, has_speakers=bool(speaker.values)):
        if is_anchored and doubt == Doubt.UNLIKELY:
            doubt = Doubt.ODD
        yield Objection(doubt, f"its texts would be {text.kind}")
    if text.values and not text.is_prose and any(col.kind == Kind.SENTENCE for col in others):
        yield Objection(
            Doubt.UNLIKELY, f"its texts would be {text.kind}, though another column has sentences"
        )


def _doubt_speaker(speaker: Column, text: Column, *, is_anchored: bool) -> Doubt | None:
    if speaker.is_prose:
        if text.values and not text.is_prose:
            if speaker.could_be_names:
                is_likely = is_anchored and (speaker.repeats or len(speaker.values) == 1)
                return Doubt.ODD if is_likely else Doubt.UNLIKELY
            # A folder's name may be anything, and becomes a speaker's.
            is_folder = len(speaker.values) == 1 or (speaker.repeats and not text.repeats)
            return Doubt.UNLIKELY if is_folder else Doubt.WRONG
        return None if speaker.repeats or speaker.could_be_names else Doubt.UNLIKELY
    if is_anchored:
        return None
    if speaker.kind in (Kind.DECIMAL, Kind.NUMBERS, Kind.AUDIO, Kind.FILE):
        # Slices are often named after the recording that they were cut from.
        return None if speaker.repeats and speaker.kind == Kind.AUDIO else Doubt.UNLIKELY
    is_swapped = speaker.kind == Kind.WORDS and text.repeats and not speaker.repeats
    are_names = text.values and all(" " not in cell or cell.istitle() for cell in text.values)
    return Doubt.UNLIKELY if is_swapped and are_names and not text.is_prose else None


def _doubt_text(text: Column, path: Column, *, has_speakers: bool) -> Doubt | None:
    if text.kind in (Kind.AUDIO, Kind.FILE):  # A sentence may end with a file's name.
        return Doubt.ODD if all(" " in value for value in text.values) else Doubt.WRONG
    numbers = (value for value in text.values if kind_of(value) == Kind.INTEGER)
    if text.kind == Kind.INTEGER and max(map(len, numbers)) <= 2:
        # There are corpora of spoken digits, sorted by the digit that their names start with.
        names = (name.replace("\\", "/").rpartition("/")[2] for name in path.cells)
        is_named = all(map(str.startswith, names, text.cells))
        return Doubt.ODD if is_named or len(set(text.values)) > 1 else Doubt.UNLIKELY
    if text.kind in (Kind.INTEGER, Kind.DECIMAL, Kind.NUMBERS, Kind.TAG):
        return Doubt.UNLIKELY
    are_names = text.kind == Kind.WORDS and text.repeats and not has_speakers
    return Doubt.ODD if are_names or text.kind in (Kind.LANGUAGE, Kind.MOOD) else None


def misplaced_field(record: Mapping[str, str], fields: Mapping[str, Column]) -> str | None:
    """Name the field of one row that is implausible, though its column as a whole is not."""
    language, speaker = record.get("language"), record.get("speaker")
    if language and (kind := kind_of(language)) != Kind.LANGUAGE:
        is_usual = "language" in fields and kind == fields["language"].kind
        if kind in (Kind.SENTENCE, Kind.INTEGER, Kind.DECIMAL) and not is_usual:
            return "language"
    if speaker and not could_be_name(speaker):
        is_usual = "speaker" in fields and fields["speaker"].is_usual(speaker)
        if not is_usual and "text" in record and kind_of(record["text"]) != Kind.SENTENCE:
            return "speaker"
    return None
