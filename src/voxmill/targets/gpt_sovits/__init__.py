"""RVC-Boss/GPT-SoVITS."""
