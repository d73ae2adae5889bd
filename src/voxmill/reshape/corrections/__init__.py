"""From a corrections file to corrected clips."""
