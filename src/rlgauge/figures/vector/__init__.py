"""Find text, marks and lines among paths."""
