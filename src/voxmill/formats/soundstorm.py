"""SoundStorm's dump folder, and the symbols that its first stage knows."""

import string
from dataclasses import dataclass

FRAME_RATE = 50
_SYMBOLS = frozenset(
    string.ascii_letters
    + '_;:,.!?¡¿—…"«»“” '
    + "ɑɐɒæɓʙβɔɕçɗɖðʤəɘɚɛɜɝɞɟʄɡɠɢʛɦɧħɥʜɨɪʝɭɬɫɮʟɱɯɰŋɳɲɴøɵɸθœɶʘɹ"
    + "ɺɾɻʀʁɽʂʃʈʧʉʊʋⱱʌɣɤʍχʎʏʑʐʒʔʡʕʢǀǁǂǃˈˌːˑʼʴʰʱʲʷˠˤ˞↓↑→↗↘'̩ᵻ"
)


def count_ids(phonemes: str) -> int:
    """The trainer takes a character at a time, and skips those that it does not know."""
    return sum(map(_SYMBOLS.__contains__, phonemes))


@dataclass(frozen=True, order=True)
class Shard:
    """The names of files that belong together. The trainer pairs them by these very paths."""

    split: str
    subset: str = ""
    """Empty in the unsharded layout, like `suffix`."""
    suffix: str = ""
    """`_R_N`"""

    def table(self, kind: str) -> str:
        return self._path(f"{kind}{self.suffix}.npy")

    @property
    def acoustic(self) -> str:
        return self._path(f"acoustic_token/hificodec{self.suffix}.pth")

    def _path(self, name: str) -> str:
        return f"{self.subset}/{self.split}/{name}".lstrip("/")
