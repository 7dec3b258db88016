"""Widgets that belong to one lesson each."""
