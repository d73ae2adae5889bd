"""The bridge: a trainer's own code, run in a child process in the trainer's own environment."""
