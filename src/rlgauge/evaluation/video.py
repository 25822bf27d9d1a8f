"""Write an episode as a GIF or an MP4, a picture at a time, so that memory stays flat."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.evaluation.task_env import Pixels, Viewer
from rlgauge.model.errors import InputError, require_extra
from rlgauge.model.options import option
from rlgauge.storage.files import PathLike, atomic_path, check_suffix, check_target

_SHORTEST_GIF_DELAY_MS = 20  # browsers slow anything shorter down to 100
_SMALLEST_MP4_ROWS = 400


def check_video(path: PathLike) -> None:
    """Raise now if the file could not be written after the episodes."""
    check_suffix(path, (".gif", ".mp4"), option("video"))
    check_target(path)
    if Path(path).suffix.lower() == ".mp4":
        require_extra("atari", "An MP4 video", "cv2")


@contextmanager
def open_video(path: PathLike) -> Iterator[Viewer]:
    """Yield the viewer that writes the file."""
    with atomic_path(path) as scratch:
        writer = _gif if scratch.suffix.lower() == ".gif" else _mp4
        with writer(scratch) as viewer:
            yield viewer


@contextmanager
def _gif(path: Path) -> Iterator[Viewer]:
    from PIL import GifImagePlugin, Image

    owed_ms = 0.0

    def add(picture: Pixels, seconds: float) -> None:
        nonlocal owed_ms
        owed_ms += 1000 * seconds
        if owed_ms < _SHORTEST_GIF_DELAY_MS and file.tell():
            return
        delay_ms = max(_SHORTEST_GIF_DELAY_MS, 10 * round(owed_ms / 10))
        owed_ms -= delay_ms
        image = Image.fromarray(picture).quantize(256, Image.Quantize.MAXCOVERAGE)
        if not file.tell():
            file.writelines(GifImagePlugin.getheader(image.copy(), info={"loop": 0})[0])
        file.writelines(GifImagePlugin.getdata(image, duration=delay_ms, include_color_table=True))

    with path.open("wb") as file:
        yield add
        file.write(b";")


@contextmanager
def _mp4(path: Path) -> Iterator[Viewer]:
    import cv2

    writer: Any = None
    seconds_each = owed_seconds = 0.0

    def add(picture: Pixels, seconds: float) -> None:
        nonlocal writer, seconds_each, owed_seconds
        # MP4 halves the resolution of colour, which would smear small sprites.
        if len(picture) < _SMALLEST_MP4_ROWS:
            picture = picture.repeat(2, axis=0).repeat(2, axis=1)
        if writer is None:
            seconds_each = max(seconds, 1 / 60)
            size = picture.shape[1], picture.shape[0]
            writer = cv2.VideoWriter(
                str(path), cv2.VideoWriter.fourcc(*"mp4v"), 1 / seconds_each, size
            )
            if not writer.isOpened():
                raise InputError("this OpenCV cannot write MP4", "Ask for a .gif.")
        owed_seconds += seconds
        while owed_seconds > seconds_each / 2:
            writer.write(np.ascontiguousarray(picture[..., ::-1]))
            owed_seconds -= seconds_each

    logging: Any = cv2.utils.logging
    level = logging.setLogLevel(0)  # it would print a line for each picture that found no room
    try:
        yield add
    finally:
        logging.setLogLevel(level)
        if writer is not None:
            writer.release()
    if not _is_whole_mp4(path):
        # OpenCV does not report a failed write.
        raise OSError("the video was cut short, as on a full disk")


def _is_whole_mp4(path: Path) -> bool:
    """Whether its boxes, each led by its size, end where the file does, with the index last."""
    end, kind = 0, b""
    with path.open("rb") as file:
        while len(head := file.read(16)) >= 8:
            size, kind = int.from_bytes(head[:4]), head[4:8]
            size = int.from_bytes(head[8:]) if size == 1 else size
            if size < 8:
                return False
            end = file.seek(end + size)
    return kind == b"moov" and end == path.stat().st_size
