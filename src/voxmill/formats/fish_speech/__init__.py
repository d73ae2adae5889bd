"""fish-speech's `.protos` shards."""
