"""The course as pages and slides that need neither Python nor a network."""
