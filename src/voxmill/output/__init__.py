"""The output folder, which changes only once everything is ready."""
