"""A module for each kind of file, which opens it as a `Page`."""
