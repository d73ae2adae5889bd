"""Training sets for openvpi/DiffSinger's variance and acoustic models."""
