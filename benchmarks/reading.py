"""Reading speed and memory: event files against TensorBoard's own reader, and large folders."""

import multiprocessing
import os
import resource
import struct
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import google_crc32c
import numpy as np
from harness import peak_megabytes, report, seconds

from rlgauge import read

TAGS = ("eval/mean_reward", "rollout/ep_rew_mean", "train/loss", "train/entropy", "time/fps")


def framed(message: bytes) -> bytes:
    def checked(data: bytes) -> bytes:
        crc = google_crc32c.value(data)
        return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

    return checked(struct.pack("<Q", len(message))) + checked(message)


def write_events(folder: Path, scalars: int, tags=TAGS, image_megabytes: int = 0) -> Path:
    from tensorboard.compat.proto.event_pb2 import Event

    folder.mkdir(parents=True)
    values = np.random.default_rng(len(str(folder))).normal(size=scalars).tolist()
    event, picture = Event(wall_time=1.7e9), Event(wall_time=1.7e9)
    value = event.summary.value.add()
    picture.summary.value.add(tag="frame").image.encoded_image_string = os.urandom(250_000)
    with (folder / "events.out.tfevents.1.host").open("wb") as file:
        for index, number in enumerate(values):
            event.step = 1000 * (index // len(tags) + 1)
            event.wall_time += 0.01
            value.tag, value.simple_value = tags[index % len(tags)], number
            file.write(framed(event.SerializeToString()))
        for _ in range(4 * image_megabytes):
            file.write(framed(picture.SerializeToString()))
    return folder


def accumulate(folder: Path) -> None:
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    events = EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload()
    assert sum(len(events.Scalars(tag)) for tag in events.Tags()["scalars"]) == 1_000_000


def cpu(work, repeats: int = 3) -> float:
    return seconds(work, repeats, time.process_time)


def allocated_megabytes(folder: Path) -> float:
    tracemalloc.start()
    read(folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def event_files(scratch: Path) -> None:
    small, large = (write_events(scratch / str(n), n) for n in (100_000, 1_000_000))
    single = write_events(scratch / "single", 1_000_000, TAGS[:1])
    images = write_events(scratch / "images", 100_000, image_megabytes=400)
    ours = cpu(lambda: read(large))
    report("A million scalars in 5 tags, checksums verified, CPU seconds", ours)
    report("Ten times the scalars, times the time", ours / cpu(lambda: read(small)), at_most=12)
    report("Memory for 100,000 scalars, MB allocated", allocated_megabytes(small))
    report("Memory for the same among 400 MB of images, MB allocated", allocated_megabytes(images))
    kept = cpu(lambda: read(single))
    report("Peak memory of the process, MB", peak_megabytes())
    theirs = cpu(lambda: accumulate(large), repeats=1)
    report("A million scalars, times faster than EventAccumulator", theirs / ours, at_least=30)
    report("The same when all million are the return, and kept", theirs / kept, at_least=30)


def folders(scratch: Path) -> None:
    """Ten algorithms on 57 games with 5 seeds, 200 checkpoints each."""
    from rlgauge.suites.atari import ATARI

    rng = np.random.default_rng(0)
    for algorithm in range(10):
        for game in ATARI.tasks:
            for seed in range(5):
                run = scratch / "runs" / f"agent{algorithm}" / game / f"seed{seed}"
                run.mkdir(parents=True)
                rows = (f"{i * 10**6},{y:.3f},0.5\n" for i, y in enumerate(rng.normal(size=200)))
                (run / "progress.csv").write_text("frames,eval_return,loss\n" + "".join(rows))
    tenth = seconds(lambda: read(scratch / "runs" / "agent0"))
    whole = seconds(lambda: read(scratch / "runs"), repeats=2)
    report(f"A folder of 2,850 runs on {multiprocessing.cpu_count()} cores, seconds", whole)
    report("Ten times the runs, times the time", whole / tenth, at_most=12)
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    report("The same folder on one core, seconds", seconds(lambda: read(scratch / "runs"), 2))


def process_seconds(*command: str) -> float:
    """The least CPU time of three runs of Python with these arguments."""

    def clock() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    run = [sys.executable, *command]
    return seconds(lambda: subprocess.run(run, check=True, capture_output=True), 3, clock)


def long_table(path: Path, rows: int, points: int = 10_000) -> Path:
    """Ten seeds of each algorithm on each of five tasks."""
    import polars as pl

    run, point = np.divmod(np.arange(rows), points)
    tasks = np.array(["Hopper-v4", "Ant-v4", "Walker2d-v4", "HalfCheetah-v4", "Humanoid-v4"])
    score = 5000 * point / points + np.random.default_rng(0).normal(0, 100, rows)
    columns = {"algorithm": run // 50, "task": tasks[run // 10 % 5], "seed": run % 10}
    frame = pl.DataFrame(columns | {"frames": 100 * (point + 1), "score": score})
    frame.with_columns(algorithm=pl.format("agent{}", "algorithm")).write_csv(path)
    return path


def tables(scratch: Path) -> None:
    large = long_table(scratch / "large.csv", 2_000_000)
    theirs = process_seconds("-c", f"import polars; polars.read_csv({str(large)!r})")
    ours = process_seconds("-m", "rlgauge", "measure", str(large), "--score", "3000")
    report("measure on two million rows, times polars.read_csv", ours / theirs, at_most=6)
    # Linux counts a parent's memory towards its child's peak, so this is an upper bound.
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    report("Its peak memory, MB", peak, at_most=1000)
    for name, points in (("points", (200, 2000)), ("runs", (200, 200))):
        sizes = zip((40_000, 400_000), points, strict=True)
        small, more = (long_table(scratch / f"{rows}.csv", rows, n) for rows, n in sizes)
        ratio = cpu(partial(read, more)) / cpu(partial(read, small))
        report(f"Ten times a table's {name}, times the time", ratio, at_most=12)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        tables(Path(name))
        event_files(Path(name))
        folders(Path(name))
