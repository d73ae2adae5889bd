import toy_network


def load_sep_model(model_path, device):
    model = toy_network.load(model_path)
    model.is_mono = False
    model.predict_from_audio = lambda audio: audio * model.weight
    return model
