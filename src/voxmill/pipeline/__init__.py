"""The one way from sources to an output folder."""
