"""Find text, marks and lines in pixels."""
