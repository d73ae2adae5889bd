"""GPT-SoVITS's phones for English, Japanese and Mandarin, and the mending of its input."""
