option = dict(default="checkpoints/toy-1.5/codec.pth")  # noqa: C408
