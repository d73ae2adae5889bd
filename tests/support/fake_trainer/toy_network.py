import torch


def load(checkpoint, key=None):
    """As carelessly as the trainers do it. The network multiplies by its one weight."""
    network = torch.nn.Linear(1, 1, bias=False)
    state = torch.load(checkpoint, weights_only=False)
    network.load_state_dict(state[key] if key else state, strict=False)
    return network


def codes(network, audio, hop, rows):
    """`[rows, frames]`, from the level of each frame."""
    frames = audio.flatten().unfold(0, hop, hop)
    return (
        network(frames.abs().mean(1, keepdim=True)).T * 1000 + torch.arange(rows)[:, None]
    ).long()
