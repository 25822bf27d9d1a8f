"""Layouts of final scores. Finding, naming and selecting them is done as for any log."""
