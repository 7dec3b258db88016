"""What is handed to the user: appearances, speaker turns, exports, and the look of a result in a notebook."""
