"""The offline part: files become face tracks, voice turns and clips, and those are stored."""
