"""A results section: its prose, figures and tables, as LaTeX and as a page."""
