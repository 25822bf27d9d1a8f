"""Reading speed and memory: event files against TensorBoard's own reader, and large folders."""

import multiprocessing
import os
import struct
import tempfile
import time
import tracemalloc
from pathlib import Path

import google_crc32c
import numpy as np
from harness import peak_megabytes, report, seconds

from rlgauge.readers.load import load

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
    load(folder)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def event_files(scratch: Path) -> None:
    small, large = (write_events(scratch / str(n), n) for n in (100_000, 1_000_000))
    single = write_events(scratch / "single", 1_000_000, TAGS[:1])
    images = write_events(scratch / "images", 100_000, image_megabytes=400)
    ours = cpu(lambda: load(large))
    report("A million scalars in 5 tags, checksums verified, CPU seconds", ours)
    report("Ten times the scalars, times the time", ours / cpu(lambda: load(small)), at_most=12)
    report("Memory for 100,000 scalars, MB allocated", allocated_megabytes(small))
    report("Memory for the same among 400 MB of images, MB allocated", allocated_megabytes(images))
    kept = cpu(lambda: load(single))
    report("Peak memory of the process, MB", peak_megabytes())
    theirs = cpu(lambda: accumulate(large), repeats=1)
    report("A million scalars, times faster than EventAccumulator", theirs / ours, at_least=30)
    report("The same when all million are the return, and kept", theirs / kept, at_least=30)


def folders(scratch: Path) -> None:
    """Ten algorithms on 57 games with 5 seeds, 200 checkpoints each."""
    from rlgauge.suites.tasks import ATARI_57

    rng = np.random.default_rng(0)
    for algorithm in range(10):
        for game in ATARI_57:
            for seed in range(5):
                run = scratch / "runs" / f"agent{algorithm}" / game / f"seed{seed}"
                run.mkdir(parents=True)
                rows = (f"{i * 10**6},{y:.3f},0.5\n" for i, y in enumerate(rng.normal(size=200)))
                (run / "progress.csv").write_text("frames,eval_return,loss\n" + "".join(rows))
    tenth = seconds(lambda: load(scratch / "runs" / "agent0"))
    whole = seconds(lambda: load(scratch / "runs"), repeats=2)
    report(f"A folder of 2,850 runs on {multiprocessing.cpu_count()} cores, seconds", whole)
    report("Ten times the runs, times the time", whole / tenth, at_most=12)
    os.environ["LOKY_MAX_CPU_COUNT"] = "1"
    report("The same folder on one core, seconds", seconds(lambda: load(scratch / "runs"), 2))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        event_files(Path(name))
        folders(Path(name))
