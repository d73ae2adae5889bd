"""Neural networks: finding their weights, and running them here or in a trainer's own Python."""
