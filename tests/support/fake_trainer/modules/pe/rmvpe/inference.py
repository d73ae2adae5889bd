import numpy as np
import toy_network


class RMVPE:
    def __init__(self, model_path):
        self.model = self.mel_extractor = toy_network.load(model_path, "model")

    def infer_from_audio(self, audio, sample_rate):
        """Unvoiced for 0.2 s, and then steady."""
        f0 = np.full(len(audio) * 100 // sample_rate + 1, 440 * self.model.weight.item())
        f0[:20] = 0
        return f0
