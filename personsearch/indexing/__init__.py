"""From folders to an index: files become face tracks, voice turns and clips, and those are stored."""
