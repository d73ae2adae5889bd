"""What would hurt training, though no trainer would drop it; and choosing clips by that."""
