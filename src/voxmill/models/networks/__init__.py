"""The networks that voxmill runs itself. They import torch, so only a worker imports them."""
