"""Showing clips: the grid, the player, the picker and the map."""
