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
        "manifest": "voxmill.targets.manifest:Manifest",
    },
)
