"""fishaudio/fish-speech."""
