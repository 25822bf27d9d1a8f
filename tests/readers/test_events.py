"""TensorBoard event files."""

import tracemalloc

import numpy as np
import pytest
from sample_logs import events, message, points, put, record, said

from rlgauge import RlgaugeError, read
from rlgauge.readers.formats import event_records

NAME = "events.out.tfevents.1.host"
SERIES = [(step * 100, float(step)) for step in range(1, 41)]
FILE = events({"eval/mean_reward": SERIES})
SIZE = len(record(message("eval/mean_reward", 4000, 0.0)))


@pytest.mark.parametrize("chunk", [300, 2**22])
def test_files_written_by_tensorboard_read_back_exactly(tmp_path, need, monkeypatch, chunk):
    writer = need("tensorboard.summary.writer.event_file_writer").EventFileWriter(str(tmp_path))
    event = need("tensorboard.compat.proto.event_pb2").Event
    make_tensor = need("tensorboard.util.tensor_util").make_tensor_proto
    rng = np.random.default_rng(0)
    steps = np.unique((2 ** rng.uniform(0, 45, 60)).astype(np.int64)) - 1
    kinds = {"plain": "f4", "f4": "f4", "f8": "f8", "f2": "f2", "i4": "i4", "i8": "i8", "raw": "f8"}
    written = {tag: (1000 * rng.normal(size=len(steps))).astype(t) for tag, t in kinds.items()}
    for index, step in enumerate(steps.tolist()):
        for tags in (["plain"], ["f4", "f8"], ["f2"], ["i4", "i8", "raw"]):
            item = event(wall_time=1e9 + index, step=step)
            for tag in tags:
                value, number = item.summary.value.add(tag=tag), written[tag][index]
                if tag == "plain":
                    value.simple_value = number
                elif tag == "raw":
                    value.tensor.dtype, value.tensor.tensor_content = 2, number.tobytes()
                else:
                    value.tensor.CopyFrom(make_tensor(number))
            writer.add_event(item)
        other = event(step=step)
        other.summary.value.add(tag="vector").tensor.CopyFrom(make_tensor([1.0, 2.0]))
        other.summary.value.add(tag="text").tensor.CopyFrom(make_tensor("x" * 10 * index))
        writer.add_event(other)
    writer.close()
    monkeypatch.setattr(event_records, "_CHUNK_BYTES", chunk)
    for tag, values in written.items():
        assert points(read(tmp_path, y=tag)) == [
            list(zip(steps.tolist(), values.tolist(), strict=True))
        ]
    with pytest.raises(RlgaugeError, match="unknown metric 'vector'"):
        read(tmp_path, y="vector")


def test_every_point_is_read_whatever_the_name(tmp_path):
    series = [(step * 10, float(step % 977)) for step in range(1, 12_001)]
    assert points(read(put(tmp_path / "run.bin", events({"eval/return": series})))) == [series]


def test_any_changed_bit_is_found_with_its_offset(tmp_path):
    start = len(FILE) - 3 * SIZE
    for offset in range(start, start + SIZE):
        damaged = bytearray(FILE)
        damaged[offset] ^= 1 << offset % 8
        with pytest.raises(RlgaugeError, match=f"byte offset {start}\\b"):
            read(put(tmp_path / NAME, bytes(damaged)))


@pytest.mark.parametrize("tail", [b"", bytes(5000)])
@pytest.mark.parametrize("lost", [1, 4, 5, SIZE - 12, SIZE - 3])
def test_a_file_still_being_written_gives_what_is_whole(tmp_path, lost, tail):
    curves = read(put(tmp_path / NAME, FILE[:-lost] + tail))
    assert points(curves) == [SERIES[:-1]]
    assert said(curves.warnings, "cut short")


def test_memory_does_not_follow_the_images(tmp_path, monkeypatch):
    monkeypatch.setattr(event_records, "_CHUNK_BYTES", 2**16)
    pictures = [(0, b"\1" * size) for size in [20_000] * 200 + [4_000_000]]
    path = put(tmp_path / NAME, events({"video": pictures}) + FILE)
    read(path)
    tracemalloc.start()
    curves = read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert points(curves) == [SERIES]
    assert peak < path.stat().st_size / 8


def test_a_loss_is_never_the_score(tmp_path):
    path = put(tmp_path / NAME, events({"train/loss": SERIES, "losses/reward_loss": SERIES}))
    with pytest.raises(RlgaugeError, match="holds no return: its metrics are train/loss"):
        read(path)


def test_a_step_that_is_the_episodes_number(tmp_path):
    returns, lengths = [(0, 1.0), (1, 2.0), (2, 3.0)], [(0, 10.0), (1, 30.0), (2, 20.0)]
    path = put(tmp_path / NAME, events({"episode_reward": returns, "episode_length": lengths}))
    assert points(read(path, episode_window=1)) == [[(10, 1), (40, 2), (60, 3)]]
    alone = read(put(path, events({"episode_reward": returns})))
    assert alone.curves[0].unit == "steps as logged"
    assert said(alone.warnings, "not samples")
    assert points(read(path, unit="episodes", episode_length=200, episode_window=1)) == [
        [(200, 1), (400, 2), (600, 3)]
    ]


def test_a_tag_that_counts_samples_beats_a_step_that_counts_iterations(tmp_path):
    series = {"eval/return": [(1, 5.0), (2, 6.0)], "global_step": [(1, 2048.0), (2, 4096.0)]}
    path = put(tmp_path / NAME, events(series))
    assert points(read(path)) == [[(2048, 5), (4096, 6)]]
    assert points(read(path, x="step")) == [[(1, 5), (2, 6)]]
