import toy_network

sv_path = "elsewhere"


class SV:
    def __init__(self, device, is_half):
        self.network = toy_network.load(sv_path)

    def compute_embedding3(self, wav):
        return self.network(wav.amax(1, keepdim=True)).repeat(1, 20480)
