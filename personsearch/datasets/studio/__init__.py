"""Draws, voices and films the synthetic cast. Nothing here is made from a real person.

people -> portrait (with hair, features and props, on a canvas) and speech -> rooms -> filming.
"""
