"""The vectors that a search uses, built in or the user's own, and the clips that they describe."""
