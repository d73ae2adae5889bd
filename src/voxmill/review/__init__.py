"""Listening to clips and correcting them, in a browser."""
