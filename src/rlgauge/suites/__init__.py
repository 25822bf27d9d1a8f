"""Task names, suites and reference scores."""
