"""Locates spans of recordings, and decodes and resamples them."""

DECODING_VERSION = 1
"""Part of every cache key that involves audio. Raise it when any file would decode differently."""

DECODER_REVISION = 1
"""Stored with each cached `bad-audio`. Raise it when files that were refused come to decode."""
