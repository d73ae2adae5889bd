"""The targets, by their names on the command line."""

from typing import TYPE_CHECKING

from voxmill.registry import Registry

if TYPE_CHECKING:
    from voxmill.targets.base import Target

TARGETS: "Registry[Target]" = Registry(
    "target",
    {
        "diffsinger": "voxmill.targets.diffsinger.target:DiffSinger",
        "fish-speech": "voxmill.targets.fish_speech:FishSpeech",
        "gpt-sovits": "voxmill.targets.gpt_sovits.target:GptSovits",
        "manifest": "voxmill.targets.manifest:Manifest",
        "packed": "voxmill.targets.packed:PackedTarget",
        "soundstorm": "voxmill.targets.soundstorm.target:SoundStorm",
        "vall-e": "voxmill.targets.vall_e:VallE",
    },
)
