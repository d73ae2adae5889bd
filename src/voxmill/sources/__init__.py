"""Readers, one per input layout."""
