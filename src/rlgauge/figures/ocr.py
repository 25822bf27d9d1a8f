"""Read one line of text from a small picture, with the recogniser that rapidocr ships.

Only its recognition network runs. Lines are located from their ink, which is faster than its
detector and does not lose lone digits or merge neighbouring tick labels.
"""

import string
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from rlgauge.figures.page import Pixels
from rlgauge.model.errors import MissingExtraError, require_extra

_HEIGHT = 48
_INK_HEIGHT = 32
_WIDEST = 1600
_ALPHABET = frozenset(
    string.ascii_letters + string.digits + string.punctuation + " ×·−–⁰¹²³⁴⁵⁶⁷⁸⁹αβγδεζηθλμξπρστφψω±"
)


@cache
def _network() -> tuple[Any, list[int], list[str]]:
    require_extra("figures", "reading text from a picture", "rapidocr", "onnxruntime")
    import onnxruntime

    spec = find_spec("rapidocr")
    models = sorted(Path(str(spec and spec.origin)).parent.glob("models/*_rec_*.onnx"))
    if not models:
        remedy = 'Run: pip install --upgrade "rapidocr>=3.10"'
        raise MissingExtraError("this rapidocr holds no recognition model", remedy)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(models[0], options, ["CPUExecutionProvider"])
    characters = ["", *session.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]
    allowed = [i for i, char in enumerate(characters) if not char or char in _ALPHABET]
    return session, allowed, [characters[i] for i in allowed]


def recognise(grey: Pixels) -> tuple[str, float]:
    """The text in a tight crop of dark ink on white, and its least certain character's chance."""
    import cv2

    scale = min(_INK_HEIGHT / grey.shape[0], _WIDEST / grey.shape[1])
    width, height = (max(1, round(side * scale)) for side in grey.shape[::-1])
    how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    line = np.full((_HEIGHT, max(width + 24, _HEIGHT)), 255, np.uint8)
    top, left = (_HEIGHT - height) // 2, (line.shape[1] - width) // 2
    line[top : top + height, left : left + width] = cv2.resize(
        grey, (width, height), interpolation=how
    )
    return _decode(line.tobytes())


@lru_cache(maxsize=1024)
def _decode(line: bytes) -> tuple[str, float]:
    session, allowed, characters = _network()
    grey = np.frombuffer(line, np.uint8).reshape(_HEIGHT, -1).astype(np.float32) / 127.5 - 1
    chances = session.run(None, {session.get_inputs()[0].name: np.stack([grey] * 3)[None]})[0]
    chances = chances[0][:, allowed]
    best = chances.argmax(axis=1)
    kept = np.flatnonzero((best != 0) & (np.diff(best, prepend=0) != 0))
    read = "".join(characters[i] for i in best[kept])
    sure = [float(chances[i, best[i]]) for i in kept if characters[best[i]] != " "]
    return " ".join(read.split()), min(sure, default=0.0)
