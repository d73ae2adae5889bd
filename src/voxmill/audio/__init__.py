"""Spans of recordings, and their samples."""

DECODING_VERSION = 1
"""Part of every cache key that involves audio. Raise it when any file would decode differently."""
