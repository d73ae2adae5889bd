"""Pure array maths: no files, no cache, no clips."""
