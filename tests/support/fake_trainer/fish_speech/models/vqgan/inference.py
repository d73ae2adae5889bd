import toy_network


def load_model(config_name, checkpoint_path, device):
    model = toy_network.load(checkpoint_path)
    model.encode = lambda audio, lengths: (
        toy_network.codes(model, audio, 2048, 8)[None],
        lengths // 2048,
    )
    return model
