import torch
import toy_network


class VQVAE(torch.nn.Module):
    def __init__(self, config_path, ckpt_path, with_encoder):
        super().__init__()
        self.encoder = toy_network.load(ckpt_path)

    def encode(self, audio):
        return toy_network.codes(self.encoder, audio, 320, 4).T[None]
