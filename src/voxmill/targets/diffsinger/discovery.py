"""Working out from the raw folders what a config would otherwise say."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from voxmill.corpus.ledger import Ledger
from voxmill.errors import UsageError
from voxmill.formats.diffsinger.config import DEFAULT_LANGUAGE, Config, Kind
from voxmill.formats.diffsinger.inheritance import TRAINER_BASES, Settings
from voxmill.formats.diffsinger.labels import CURVES
from voxmill.options import ReadOptions
from voxmill.sources.base import distinct_names, speaker_of
from voxmill.sources.diffsinger import DiffSingerRaw, Needs

# Stated in the config, since the trainer's own defaults for them differ between its releases.
_ANALYSIS_KEYS = ("audio_sample_rate", "hop_size", "win_size", "fft_size", "pe", "f0_min", "f0_max")
_MEL_KEYS = ("audio_num_mel_bins", "fmin", "fmax", "mel_base")


def default_settings(
    kind: Kind, folders: Sequence[Path], reading: ReadOptions, ledger: Ledger
) -> Settings:
    """The trainer's defaults, with every prediction that the labels allow."""
    base = f"configs/{kind}.yaml"
    settings = {"base_config": [base]} | TRAINER_BASES[base]
    defaults = Config(binarizer_cls="")
    keys = (*_ANALYSIS_KEYS, *(_MEL_KEYS if kind == "acoustic" else ["midi_smooth_width"]))
    settings |= {key: getattr(defaults, key) for key in keys} | {"hnsep": "world"}
    settings |= {f"{curve}_smooth_width": defaults.smooth_width(curve) for curve in CURVES}
    return settings | (_predictions(folders, reading, ledger) if kind == "variance" else {})


def _predictions(folders: Sequence[Path], reading: ReadOptions, ledger: Ledger) -> Settings:
    with_ds = [folder for folder in folders if any((folder / "ds").glob("*.[dD][sS]"))]
    for folder in with_ds:
        message = "The labels and curves in these .ds files come before the table and the audio."
        ledger.warn("prefer-ds", message, folder / "ds")
    needs = Needs(curves=["f0"] if with_ds else [])
    filled = {folder: DiffSingerRaw(folder, reading, needs).filled_columns() for folder in folders}
    settings: Settings = {"binarization_args": {"prefer_ds": bool(with_ds)}}
    for flag, column in (("predict_dur", "ph_num"), ("predict_pitch", "note_seq")):
        lacking = [folder for folder in folders if column not in filled[folder]]
        settings[flag] = not lacking
        for folder in lacking:
            message = f"No clip here has {column}, so {flag} is off. Add that column to turn it on."
            ledger.warn("prediction-off", message, folder)
    has_glides = any("note_glide" in columns for columns in filled.values())
    return settings | {"use_glide_embed": settings["predict_pitch"] and has_glides}


def named_dictionaries(given: Sequence[str], language: str | None) -> dict[str, list[Path]]:
    """The files of `--dictionary`, by language."""
    found: dict[str, list[Path]] = {}
    for text in given:
        tag, equals, file = text.partition("=")
        if not equals or Path(text).exists():
            tag, file = language or _language_of(Path(text)) or DEFAULT_LANGUAGE, text
        found.setdefault(tag, []).append(Path(file))
    return found


def nearby_dictionaries(folder: Path, language: str | None) -> dict[str, list[Path]]:
    """The dictionaries in a raw folder or else beside it, by language."""
    for place in (folder, folder.resolve().parent):
        files = [
            path
            for path in sorted(place.iterdir())
            if "dict" in path.stem.lower() and path.suffix.lower() == ".txt"
            if not path.name.startswith(".")
        ]
        if (place / ".voxmill").is_dir():  # An output folder, with voxmill's own copies in it.
            files = [path for path in files if not _language_of(path)] or files
        plain = [path for path in files if path.stem.lower() == "dictionary"]
        if len(plain) == 1 or len(files) == 1:
            path = (plain or files)[0]
            return {_language_of(path) or language or DEFAULT_LANGUAGE: [path]}
        if files and all(map(_language_of, files)):
            return {str(_language_of(path)): [path] for path in files}
        if files:
            names = ", ".join(path.name for path in files)
            raise UsageError(f"{place} has several dictionaries: {names}. Use --dictionary FILE.")
    raise UsageError(
        f"There is no dictionary.txt in {folder} or beside it. Name one with --dictionary FILE."
    )


def describe_datasets(
    folders: Sequence[Path],
    languages: Sequence[Sequence[str]],
    reading: ReadOptions,
    ledger: Ledger,
) -> Settings:
    """`languages` holds, for each folder, those that it has a dictionary for."""
    speakers = [reading.speaker] * len(folders) if reading.speaker else _speakers(folders, ledger)
    ids = {speaker: number for number, speaker in enumerate(dict.fromkeys(speakers))}
    datasets = []
    for folder, speaker, choices in zip(folders, speakers, languages, strict=True):
        language = choices[0] if len(choices) == 1 else reading.language
        if language not in choices:
            raise UsageError(
                f"{folder} has dictionaries for {' and '.join(choices)}. Put into each raw folder "
                "the one for its language, or, if all are in one language, name it with --language."
            )
        entry = {"raw_data_dir": folder.resolve().as_posix(), "speaker": speaker}
        datasets.append(entry | {"spk_id": ids[speaker], "language": language})
    return {"datasets": datasets, "num_spk": len(ids), "use_spk_id": len(ids) > 1}


def _speakers(folders: Sequence[Path], ledger: Ledger) -> list[str]:
    speakers = [speaker_of(folder) for folder in folders]
    for name in [name for name, count in Counter(speakers).items() if count > 1]:
        rows = [row for row, speaker in enumerate(speakers) if speaker == name]
        longer = [path.replace("/", "-") for path in distinct_names([folders[r] for r in rows])]
        for row, speaker in zip(rows, longer, strict=True):
            speakers[row] = speaker
        message = (
            f"Several folders are called {name!r}, and became the speakers {', '.join(longer)}. "
            "If they are one singer, say so with --speaker or a config."
        )
        ledger.warn("speakers-renamed", message)
    return speakers


def _language_of(dictionary: Path) -> str | None:
    """The trainer names its copies `dictionary-<language>.txt`."""
    prefix, _, language = dictionary.stem.partition("-")
    return language if prefix.lower() == "dictionary" and language else None
