"""The version of the package, which experiments and handed-over files record."""

__version__ = "0.2.0.dev0"
