"""Pages that take one method apart: face detection, speaker turns and verification."""
