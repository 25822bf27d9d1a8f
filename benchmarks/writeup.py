"""A whole write-up of 50 tasks and 4 algorithms, as a user runs it: time and memory."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import peak_megabytes, report, seconds

from rlgauge.suites.suites import BENCHMARKS

SEEDS, FRAMES = 5, np.arange(0, 2_000_001, 20_000)


def made_up_runs() -> pl.DataFrame:
    generator, runs = np.random.default_rng(0), []
    for task in BENCHMARKS["meta-world"].tasks:
        pace = generator.lognormal(12.5, 0.7)
        for index, algorithm in enumerate("ABCD"):
            for seed in range(SEEDS):
                rise = 1 - np.exp(-FRAMES / (pace * 1.4**index * generator.lognormal(0, 0.3)))
                success = generator.binomial(20, rise) / 20
                names = {"algorithm": algorithm, "task": task, "seed": seed}
                runs.append(pl.DataFrame({**names, "frames": FRAMES, "success": success}))
    return pl.concat(runs)


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        made_up_runs().write_csv(Path(folder) / "runs.csv")
        for words in ("writeup runs.csv --algorithm A --out results", "plot runs.csv --out a.pdf"):
            command = [sys.executable, "-m", "rlgauge", *words.split()]

            def work(command=command):
                subprocess.run(command, check=True, capture_output=True, cwd=folder)

            took = seconds(work, repeats=2, clock=cpu_seconds)
            report(f"{command[3]}: 50 tasks x 4 algorithms, CPU seconds", took, at_most=20)
        report("writeup: peak memory (MB)", peak_megabytes(resource.RUSAGE_CHILDREN), at_most=1000)
