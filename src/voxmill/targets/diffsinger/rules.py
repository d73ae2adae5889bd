"""Says which clips DiffSinger would drop, crash on, or silently pad and cut."""

import difflib
from collections.abc import Iterator

import msgspec
import numpy as np

from voxmill.corpus.clip import Clip, Fault
from voxmill.dsp.pitch import to_midi
from voxmill.formats.diffsinger.labels import note_name
from voxmill.formats.diffsinger.tokens import TokenTable
from voxmill.targets.diffsinger.analysis import Analysis

_ROUNDING_FRAMES = 3  # Labels on a 10 ms grid, and cuts on whole samples, differ this much anyway.
_VERY_LONG = 30.0  # Seconds: twice the usual longest clip.


class Rules(msgspec.Struct, frozen=True):
    analysis: Analysis
    tokens: TokenTable
    tolerance: float
    can_slice: bool
    """False for a command that has no --slice."""

    def __call__(self, clip: Clip) -> Iterator[Fault]:
        yield from self._symbols(clip)
        yield from self._lengths(clip)
        yield from list(self._frames(clip)) or [*self._long(clip), *self._beyond_range(clip)]

    def _beyond_range(self, clip: Clip) -> Iterator[Fault]:
        config, notes = self.analysis.config, [note for note in clip.notes if note is not None]
        is_tracked = "first_voiced" in clip.measured and "f0" not in clip.curves
        if not (notes and is_tracked) or config.pe == "rmvpe":
            return
        lowest, highest = to_midi(np.array([config.f0_min, config.f0_max])).tolist()
        if max(notes) > highest:
            note, limit, fix = max(notes), f"above f0_max, {config.f0_max:g}", "Raise f0_max"
        elif min(notes) < lowest:
            note, limit, fix = min(notes), f"below f0_min, {config.f0_min:g}", "Lower f0_min"
        else:
            return
        yield Fault(
            "pitch-out-of-range",
            f"Its note {note_name(round(note))} is {limit} Hz, so the trainer gets a wrong pitch "
            f"there. {fix} in the config, or correct the note if it is not the one sung.",
            rejects=False,
        )

    def _long(self, clip: Clip) -> Iterator[Fault]:
        seconds = sum(clip.phoneme_seconds)
        if seconds > _VERY_LONG and self.can_slice and not _was_cut(clip):
            message = f"It lasts {seconds:.0f} s, and the trainer's tools advise 5 to 15 s."
            yield Fault("long-clip", f"{message} {self._how_to_cut(clip)}", rejects=False)

    def _how_to_cut(self, clip: Clip) -> str:
        if not self.can_slice:
            return "Cut it into phrases."
        return "Lower --max-seconds." if _was_cut(clip) else "Add --slice, to cut it in its pauses."

    def _symbols(self, clip: Clip) -> Iterator[Fault]:
        labels = dict.fromkeys(clip.phonemes)
        if unknown := [label for label in labels if not self.tokens.token(label, clip.language)]:
            yield Fault(
                "unknown-phoneme",
                f"ph_seq holds {', '.join(map(self._with_hint, unknown))}, which no dictionary "
                "has. Correct the label, or add the phoneme to the dictionary.",
            )
        glides = ("none", *self.analysis.config.glide_types)
        if unknown := [glide for glide in dict.fromkeys(clip.glides) if glide not in glides]:
            yield Fault(
                "unknown-glide",
                f"note_glide holds {', '.join(map(repr, unknown))}. Use {', '.join(glides)}, "
                "or add it to glide_types.",
            )
        if clip.notes and set(clip.notes) == {None}:
            yield Fault("all-rests", "Every note is a rest. Label the notes, or delete the row.")
        if clip.note_seconds and not any(clip.note_seconds):
            yield Fault("too-short", "Every note_dur is 0. Write the notes' lengths in seconds.")

    def _with_hint(self, label: str) -> str:
        known = {s.rpartition("/")[2] for group in self.tokens.members for s in group} - {label}
        alike = sorted(phoneme for phoneme in known if phoneme.casefold() == label.casefold())
        alike = alike or difflib.get_close_matches(label[:40], sorted(known), n=1, cutoff=0.75)
        return repr(label[:40]) + (f" (did you mean {alike[0]!r}?)" if alike else "")

    def _lengths(self, clip: Clip) -> Iterator[Fault]:
        if not clip.phoneme_seconds:
            return
        labelled = sum(clip.phoneme_seconds)
        # Each length, and by how much it is uncertain.
        others = {
            f"the {name} curve": (len(curve.values) * curve.step, curve.step)
            for name, curve in clip.curves.items()
        }
        if "seconds" in clip.measured:
            others["the audio"] = clip.measured["seconds"], 0.0
        if clip.note_seconds:
            others["note_dur"] = sum(clip.note_seconds), 0.0
        for name, (seconds, slack) in others.items():
            gap = round(abs(labelled - seconds) - slack, 4)
            found = f"ph_dur adds up to {labelled:.3f} s, but {name} lasts {seconds:.3f} s."
            if gap > self.tolerance:
                yield Fault(
                    "length-mismatch", f"{found} Correct one of them, or raise --length-tolerance."
                )
            elif gap > _ROUNDING_FRAMES * self.analysis.config.step:
                yield Fault("length-adjusted", f"{found} The end is padded or cut.", rejects=False)

    def _frames(self, clip: Clip) -> Iterator[Fault]:
        config = self.analysis.config
        if not clip.phoneme_seconds or (config.kind == "acoustic" and "rate" not in clip.measured):
            return
        frames = self.analysis.frames(clip)
        if not frames or not any(clip.phoneme_seconds):
            yield Fault("too-short", "The clip lasts less than one frame. Delete the row.")
        elif frames > config.longest_item:
            yield Fault(
                "too-long",
                f"The clip has {frames} frames, and a batch holds {config.longest_item} "
                f"(max_batch_frames). {self._how_to_cut(clip)}",
            )
        # Silence has its own message: then `seconds` is missing though the clip has audio.
        elif clip.measured.get("first_voiced", 0) >= frames and (
            "seconds" in clip.measured or "f0" in clip.curves
        ):
            if config.pe == "rmvpe":  # It has no range to widen.
                where, remedy = "according to RMVPE", "try another `pe`"
            else:
                where = f"between {config.f0_min:g} and {config.f0_max:g} Hz"
                remedy = "widen f0_min and f0_max"
            yield Fault(
                "no-pitch",
                f"No frame is voiced {where}, so the trainer has no pitch to learn. Delete the "
                f"row, or {remedy}.",
            )


def _was_cut(clip: Clip) -> bool:
    return bool(clip.audio and clip.audio.duration)
