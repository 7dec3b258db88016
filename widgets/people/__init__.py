"""The named people of a collection."""
