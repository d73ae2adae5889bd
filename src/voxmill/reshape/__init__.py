"""Clips in, other clips out: slicing, and finding the words."""
