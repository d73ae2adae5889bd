import torch


class Resample(torch.nn.AvgPool1d):
    def __init__(self, rate, new_rate):
        super().__init__(rate // new_rate)
