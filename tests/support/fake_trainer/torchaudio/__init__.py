"""Stands in for the real package, which the tests do not install."""
