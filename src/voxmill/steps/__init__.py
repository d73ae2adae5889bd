"""Cached computations on clips."""
