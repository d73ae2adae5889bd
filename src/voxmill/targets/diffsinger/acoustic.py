"""Computes the attributes of an acoustic item, and of its augmented copies."""

from collections.abc import Mapping

import msgspec
import numpy as np

from voxmill.corpus.clip import Clip
from voxmill.dsp.arrays import Array
from voxmill.dsp.curves import hold_or_cut, regrid
from voxmill.dsp.timing import expand, frame_counts
from voxmill.steps.base import Arrays, Step
from voxmill.steps.mel import Mel
from voxmill.steps.pitch import fitted
from voxmill.targets.diffsinger.analysis import Analysis
from voxmill.targets.diffsinger.augment import Copy


class Rendition(msgspec.Struct, frozen=True):
    """Renders a clip as it is, or as one of its copies. Stretching reads it with another hop."""

    analysis: Analysis
    clip: Clip
    copy: Copy

    @property
    def hop(self) -> int:
        return max(1, round(self.analysis.config.hop_size * self.copy.speed))

    @property
    def _mel(self) -> str:
        return f"mel {self.hop} {self.copy.shift}"

    @property
    def _pitch(self) -> str:
        return f"pitch {self.hop}"

    def steps(self) -> dict[str, Step]:
        config = self.analysis.config
        mel = Mel(
            rate=config.audio_sample_rate,
            hop=self.hop,
            window=config.win_size,
            fft_size=config.fft_size,
            bins=config.audio_num_mel_bins,
            low=config.fmin,
            high=config.fmax,
            shift=self.copy.shift,
        )
        return {self._mel: mel, self._pitch: self.analysis.pitch(self.clip, self.hop)}

    def attributes(self, results: Mapping[str, Arrays]) -> dict[str, Array | float] | None:
        """Return the item, or None if stretching has left it without pitch, or too long."""
        config, copy = self.analysis.config, self.copy
        mel = results[self._mel]["mel"]
        frames, speed = len(mel), self.hop / config.hop_size
        f0, uv = fitted(results[self._pitch], frames)
        if uv.all() or frames > config.longest_item:
            return None
        seconds = np.array(self.clip.phoneme_seconds, np.float32) / np.float32(speed)
        item: dict[str, Array | float] = {
            "mel": mel,
            "mel2ph": expand(frame_counts(seconds, config.step), frames),
            "f0": f0 * np.float32(2 ** (copy.shift / 12)),
        }
        for name, curve in self.analysis.curves(self.clip, results).items():
            if speed == 1:
                item[name] = hold_or_cut(curve, frames)
            else:
                item[name] = regrid(curve, config.step, config.step * speed, frames)
        if config.use_key_shift_embed:
            item["key_shift"] = 0.0 if copy.voice else copy.shift
        if config.use_speed_embed:
            item["speed"] = speed
        return item
