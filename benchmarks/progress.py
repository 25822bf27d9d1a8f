"""The whole report, as a user runs it: time, memory and the size of the page."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import peak_megabytes, report, seconds

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "progress.html"
        command = [sys.executable, "-m", "rlgauge", "progress", "--out", str(page)]
        took = seconds(lambda: subprocess.run(command, check=True, capture_output=True), repeats=2)
        report("progress: seconds", took, at_most=15)
        report("progress: peak memory (MB)", peak_megabytes(resource.RUSAGE_CHILDREN), at_most=1000)
        report("progress: size of the page (MB)", page.stat().st_size / 1e6, at_most=5)
