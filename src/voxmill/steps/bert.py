"""BERT's view of a Mandarin text, which GPT-SoVITS adds to each phone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from voxmill.errors import ClipError
from voxmill.models.files import Model
from voxmill.steps.base import Arrays, Inputs, Step
from voxmill.steps.model import ModelStep, Precision, require_torch

_BATCH_CHARACTERS = 1500


@dataclass(frozen=True)
class BertRows(ModelStep):
    """The `rows` of the normalized text that `phones` gives, one for each character."""

    name = "bert"

    phones: Step
    weights: Model
    precision: Precision

    @classmethod
    def of(cls, phones: Step, name: str, precision: Precision) -> Self:
        require_torch("BERT", "transformers")
        weights = Model.folder("--bert", name, ("tokenizer.json", "vocab.txt"))
        weights.config("--bert", "BERT", {"model_type": "bert"})
        return cls(phones, weights, precision)

    def load(self) -> object:
        from voxmill.models.networks.bert import Bert
        from voxmill.models.networks.runtime import Batched

        folder = self.weights.unchanged()[0].parent
        return Batched(lambda dtype: Bert(folder, dtype), self.precision, _BATCH_CHARACTERS)

    def compute_batch(self, batch: Sequence[Inputs]) -> list[Arrays | ClipError]:
        phones = [each.results["phones"] for each in batch]
        results: list[Arrays | ClipError] = []
        for own, rows in zip(phones, self.model([str(p["text"]) for p in phones]), strict=True):
            if not isinstance(rows, ClipError) and len(rows) != len(own["word2ph"]):
                message = (
                    f"BERT reads {str(own['text'])[:60]!r} as {len(rows)} tokens, and s1 "
                    f"needs one for each of {len(own['word2ph'])} characters. Check --bert."
                )
                rows = ClipError("model-failed", message)
            results.append(rows if isinstance(rows, ClipError) else {"rows": rows})
        return results
