"""A class study: one search for everybody, and how real users compare with the simulated one."""
