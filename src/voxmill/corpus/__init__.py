"""Clips, and the account of what became of them."""
