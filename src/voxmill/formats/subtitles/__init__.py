"""SRT and WebVTT, read as what is said and when."""
