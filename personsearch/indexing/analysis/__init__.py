"""From a file to tracks, turns and clips."""
