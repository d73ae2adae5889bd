"""Defines the command line. It imports the pipeline only to run it, so that --help is instant."""
