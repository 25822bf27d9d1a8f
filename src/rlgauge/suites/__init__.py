"""Benchmarks, as data: a TOML file each in `data/`. No other package names one.

`benchmark` says what a benchmark holds and `benchmark_file` reads it. `tasks` gives each task one
spelling, `suites` looks a benchmark up, and `references` a table of reference scores.
"""
