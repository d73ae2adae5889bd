from .inference import RMVPE as RMVPE
