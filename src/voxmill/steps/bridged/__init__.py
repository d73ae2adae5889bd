"""Steps that run a trainer's own code. Each `of` checks that the checkout and weights are there."""

from voxmill.steps.bridged.diffsinger import Rmvpe, VrHarmonic
from voxmill.steps.bridged.fish_speech import FishCodes
from voxmill.steps.bridged.gpt_sovits import SpeakerVector, TrainerPhones
from voxmill.steps.bridged.hifi_codec import HifiCodes

__all__ = ["FishCodes", "HifiCodes", "Rmvpe", "SpeakerVector", "TrainerPhones", "VrHarmonic"]
